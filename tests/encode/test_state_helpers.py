"""The helpers for a whole dispatch and draw set what RADV sets for the same work, and nothing else."""

import re

import pytest

from support.capture import CHIP, TEST_PROGRAMS, capture, needs_backports, needs_virtual_device
from support.helpers import GRAPHICS, helper_dwords, run_helper
from support.program import records, write_dwords

# Where the helpers differ from RADV, or leave out what it sets, and why.
TUNED_OR_OURS = "|".join([
    r".*_(BASE|BASE_EXT|CMASK|FMASK)|SPI_SHADER_PGM_(LO|HI)_.*",  # Addresses.
    r"SPI_SHADER_PGM_RSRC2_.*|COMPUTE_(PGM|NUM_THREAD|USER_DATA)_.*",  # The shaders are others.
    r"(DB|PA_SC)_VRS_OVERRIDE_CNTL",  # RADV shades a constant colour coarsely.
    r"DB_ALPHA_TO_MASK|DB_DEPTH_CONTROL|CB_(COLOR0_)?F?DCC_CONTROL",  # The details of what is off.
    r"PA_SC_BINNER_CNTL_[12]|COMPUTE_RESOURCE_LIMITS|SPI_SHADER_LATE_ALLOC_VS|GE_PC_ALLOC",  # Tuned.
])
UNUSED = "|".join([
    r"SPI_SHADER_USER_DATA_.*|TA_(CS_)?BC_BASE_ADDR.*|COMPUTE_PIPELINESTAT_ENABLE",
    r".*_(HS|LSHS_\d)|VGT_(HOS|TESS)_.*",  # Tessellation.
    r"PA_S[CU]_(LINE|POINT)_.*|PA_CL_(POINT|UCP|PROG)_.*|PA_SU_POLY_OFFSET_.*|SPI_INTERP_CONTROL_0",
    r"VGT_MULTI_PRIM_IB_RESET_INDX|DB_STENCIL_OPVAL|SX_MRT\d_BLEND_OPT|PA_SC_VRS_RATE_SIZE_XY",
    r"CB_COLOR0_(PITCH|.*SLICE)",
    r"REG_0x.*|PA_RATE_CNTL",  # RADV 26.1 clears the depth ranges of GFX12 at the offsets of GFX11.
])
# Fields that are tuned to the chip or count a shader's registers, in registers that are otherwise the same.
OTHER_FIELDS = {"VGPRS", "CU_EN", "SPI_SHADER_LATE_ALLOC_GS", "BIG_PAGE"}
ON_THIS_CHIP = {
    "vega10": "IA_MULTI_VGT_PARAM",  # Raven's value suits any number of shader engines.
    "raven": "DB_SHADER_CONTROL|SX_.*",  # Vega 10's values, without RB+, suit both.
    "gfx1150": ".*_CACHE_CONTROL|SPI_ATTRIBUTE_RING_SIZE",  # Those of Navi 31.
    "gfx1201": "SPI_PS_INPUT_(ENA|ADDR)|PA_CL_GB_.*_CLIP_ADJ|PA_SU_HARDWARE_SCREEN_OFFSET",  # Those of 25.0.
}
ON_GFX12 = CHIP == "gfx1201"
needs_radv = needs_virtual_device if ON_GFX12 else needs_backports


def registers(path, *options):
    found = records("state", path, *options, kind="register")
    return {each["name"]: each for each in found if each["evidence"] == "exact"}


def ours(tmp_path, chip, queue, words):
    path = write_dwords(tmp_path / "ours.bin", helper_dwords(chip, queue, words))
    return registers(path, "--input-format", "raw", "--gpu", chip, "--queue", queue, "--at", "end")


def radvs(tmp_path, chip, at):
    path = capture(tmp_path / "a.pm4cap", TEST_PROGRAMS / "radv_triangle", chip=chip, options=["--no-layer"],
                   driver="system" if ON_GFX12 else "backports", env={"RADV_DEBUG": "nongg,nobinning"})
    return registers(path, "--at", at)


def setting(register):
    return {name: value for name, value in register["fields"].items() if name not in OTHER_FIELDS} or (
        None if register["fields"] else register["value"])


def differences(mine, theirs, allowed):
    """RADV leaves some zeros to CLEAR_STATE, and the helpers leave others."""
    def differs(name):
        if name in mine and name in theirs:
            return setting(mine[name]) != setting(theirs[name])
        if name in mine:
            return mine[name]["value"] != 0
        is_cleared = theirs[name]["value"] == 0 and theirs[name]["space"] == "context" and not ON_GFX12
        return not is_cleared and not re.fullmatch(UNUSED, name)
    return sorted(name for name in {*mine, *theirs} if not re.fullmatch(allowed, name) and differs(name))


@needs_virtual_device
@needs_radv
@pytest.mark.parametrize("chip", [CHIP] if ON_GFX12 else ["vega10", "raven", "navi10", "navi21", "navi31",
                                                          "gfx1150"])
def test_a_draw_has_radvs_state(tmp_path, chip):
    mine, theirs = ours(tmp_path, chip, "gfx", GRAPHICS), radvs(tmp_path, chip, "draw:1")
    theirs = {name: each for name, each in theirs.items() if not re.match("COMPUTE_|CP_", name)}
    assert len(mine.keys() & theirs.keys()) > 90
    assert differences(mine, theirs, f"{TUNED_OR_OURS}|{ON_THIS_CHIP.get(chip, '')}") == []


@needs_virtual_device
@needs_radv
@pytest.mark.parametrize("chip", [CHIP] if ON_GFX12 else ["pitcairn", "bonaire", "polaris10", "vega10",
                                                          "navi10", "navi21", "navi31", "gfx1150"])
def test_a_dispatch_has_radvs_state(tmp_path, chip):
    mine, theirs = ours(tmp_path, chip, "compute", "compute"), radvs(tmp_path, chip, "dispatch:0")
    theirs = {name: each for name, each in theirs.items() if re.match("COMPUTE_|CP_", name)}
    # RADV turns off the shader engines that the chip lacks.
    masks = {name for name in theirs if re.search(r"_SE\d$", name)}
    assert masks and {mine[name]["value"] for name in masks} == {0xFFFFFFFF}
    assert differences(mine, theirs, TUNED_OR_OURS + r"|.*_SE\d") == []


# The second dword of the kernel's own fence, from gfx_v*_ring_emit_fence() in Linux 6.12.
@pytest.mark.parametrize("chip, event", [
    ("bonaire", 0x30514), ("polaris10", 0x38514), ("vega10", 0x238514), ("mi300", 0x238514),
    ("navi10", 0x6603514), ("navi21", 0x6603514), ("navi31", 0x6603514), ("navi48", 0x6600514)])
@pytest.mark.parametrize("queue", ["gfx", "compute"])
def test_a_fence_writes_caches_back_as_the_kernels_does(chip, queue, event):
    fence = "fence address=0x1000 value=7 scratch=0x2000"
    plain, flushing = helper_dwords(chip, queue, fence), helper_dwords(chip, queue, fence + " write_back")
    assert flushing != plain and flushing == [event if dword == 0x528 else dword for dword in plain]


def test_gfx6_writes_back_ahead_of_its_fence():
    flush = helper_dwords("tahiti", "gfx", "flush ps cs colour depth write_back_l2")
    assert helper_dwords("tahiti", "gfx", "fence address=0x1000 value=7 write_back") == [
        *flush, 0xC0044700, 0x514, 0x1000, 0x23000000, 7, 0]


@pytest.mark.parametrize("chip, queue, words, error", [
    ("polaris10", "gfx", GRAPHICS, "knows GFX9 to GFX12, and not gfx8"),
    ("ps5", "gfx", GRAPHICS, "and not ps5"),
    ("ps4", "compute", "compute", "knows no console"),
    ("navi21", "compute", GRAPHICS, "needs a graphics queue"),
    ("mi200", "gfx", GRAPHICS, "needs a graphics queue"),
    ("navi31", "gfx", GRAPHICS + " rings=0x1001000", "a multiple of 64 KiB"),
    ("navi21", "gfx", GRAPHICS + " target=0x3000040", "a multiple of 256"),
    ("navi21", "gfx", GRAPHICS + " width=100", "this is 100x1024"),
    ("navi21", "gfx", GRAPHICS + " height=0", "this is 1024x0"),
    ("navi21", "gfx", GRAPHICS + " vgprs=257", "at most 256 VGPRs"),
    ("navi21", "gfx", GRAPHICS + " ps=0x20010", "a multiple of 256"),
])
def test_what_is_refused(chip, queue, words, error):
    done = run_helper(chip, queue, *words.split())
    assert done.returncode == 1 and error in done.stderr
