"""`pm4 shaders` against what RADV says of the same shaders."""

import functools
import json
import re

import pytest

from support.capture import TEST_PROGRAMS, each_driver, needs_virtual_device, run_capture
from support.program import records, run
from support.shaders import needs_llvm

pytestmark = needs_virtual_device

STAGE_BITS = {"vertex": 1, "tessellation-control": 2, "tessellation-evaluation": 4, "geometry": 8,
              "fragment": 16, "compute": 32}
POINTS = [*(f"dispatch:{n}" for n in range(6)), "draw:0", "draw:1"]
WAVE32 = "cswave32,pswave32,gewave32"
each_chip = pytest.mark.parametrize("chip, perftest", [("vega10", ""), ("navi21", ""), ("navi31", ""),
                                                       ("navi21", WAVE32)])


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """The capture, RADV's statistics and RADV's log."""
    @functools.cache
    def make(chip, driver, perftest=""):
        path = tmp_path_factory.mktemp("known") / "known.pm4cap"
        done = run_capture(path, TEST_PROGRAMS / "known_shaders", chip=chip, driver=driver,
                           env={"RADV_DEBUG": "shaders", "RADV_PERFTEST": perftest})
        return path, [json.loads(line) for line in done.stdout.splitlines() if line[:1] == "{"], done.stderr
    return make


def of_kind(found, kind):
    return [record for record in found if record["kind"] == kind]


def executables(path, statistics):
    """Each shader of each pipeline, with RADV's statistics for it."""
    for point in POINTS:
        found = records("shaders", path, "--at", point)
        pipeline, = of_kind(found, "pipeline")
        theirs = [entry for entry in statistics if entry["pipeline"] == pipeline["name"]]
        assert len(theirs) == len(of_kind(found, "shader"))
        for shader in of_kind(found, "shader"):
            stages = sum(STAGE_BITS[module] for module in shader["modules"])
            entry, = [entry for entry in theirs
                      if stages == (0 if "copy" in entry["name"].lower() else entry["stages"])]
            yield shader, entry


@each_driver
@each_chip
def test_resources_and_occupancy_are_radvs(known, chip, driver, perftest):
    path, statistics, _ = known(chip, driver, perftest)
    limits = set()
    for shader, radv in executables(path, statistics):
        where = (radv["pipeline"], radv["name"])
        assert (shader["vgprs"], shader["sgprs"]) == (radv["VGPRs"], radv["SGPRs"]), where
        assert shader["wave_size"] == radv["wave_size"], where
        assert shader["lds_bytes"] == radv["LDS size"], where
        assert shader["scratch_bytes_per_wave"] >= radv["Scratch size"], where
        assert bool(shader["scratch_bytes_per_wave"]) == (radv["pipeline"] == "scratch"), where

        occupancy = shader["occupancy"]
        limits.add(occupancy["limit"])
        if radv["pipeline"] != "uneven":
            assert occupancy["waves"] == occupancy["waves_if_split"], where
        # From GFX10, RADV counts a wave of 64 as two.
        scale = 1 if chip == "vega10" else shader["wave_size"] // 32
        reported = radv["Subgroups per SIMD"] // scale
        if driver == "system" and shader["wave_size"] == 32:
            reported = min(reported, 16)  # RADV 22.3 takes a SIMD to have 32 slots for such waves.
        assert occupancy["waves_if_split"] == reported, where
    assert limits == {"wave-slots", "vgprs", "lds"}


def radv_listings(log):
    """Each shader in the log, as a list of mnemonics and their dwords."""
    for block in log.split("disasm:\n")[1:]:
        listing = []
        for line in block.split("\n\n")[0].splitlines():
            if repeat := re.search(r"then repeated (\d+) times", line):
                listing += listing[-1:] * int(repeat[1])
            elif found := re.match(r"\t(\w+).*;((?: [0-9a-f]{8})+)", line):
                listing.append((found[1], [int(word, 16) for word in found[2].split()]))
        yield [entry for entry in listing if entry[0] != "s_code_end"]


@needs_llvm
@each_driver
@each_chip
def test_instructions_are_radvs(known, chip, driver, perftest):
    path, statistics, log = known(chip, driver, perftest)
    theirs = list(radv_listings(log))
    found = records("shaders", path, "--disassemble")
    assert sorted(code["bytes"] for code in of_kind(found, "code")) == \
        sorted(entry["Code size"] for entry in statistics)
    for shader, code in zip(of_kind(found, "shader"), of_kind(found, "code")):
        ours = [(each["text"].split()[0], each["raw"]) for each in of_kind(found, "instruction")
                if each["shader"] == code["shader"]]
        # RADV does not log the shader that copies a geometry shader's output.
        assert ours in theirs or (shader["stage"], shader["pipelines"]) == ("VS", [7]), code
        assert code["end"] == "program" and code["mix"]["unknown"] == 0
        assert sum(code["mix"].values()) == len(ours)


@each_driver
@pytest.mark.parametrize("chip", ["vega10", "navi31"])
def test_user_data_is_traced_to_the_layout(known, chip, driver):
    found = records("shaders", known(chip, driver)[0], "--at", "dispatch:0")
    data = {(each["role"], each["index"]): each for each in of_kind(found, "user_data")}
    pushed = {index: each["value"] for (role, index), each in data.items() if role == "push-constant"}
    assert pushed == {0: 1234, 8: 77, 12: 0}
    assert {each["evidence"] for each in data.values() if each["role"] != "unknown"} == {"inferred"}

    results, = data["descriptor-set", 0]["descriptors"]
    scale, picture, sampler = data["descriptor-set", 1]["descriptors"]
    assert (results["fields"]["NUM_RECORDS"], scale["fields"]["NUM_RECORDS"]) == (4000, 64)
    bias, = data["push-constant-pointer", 0]["descriptors"]
    assert bias["fields"]["NUM_RECORDS"] == 32
    assert [each["binding"] for each in (scale, picture, sampler)] == [0, 1, 1]
    assert re.search(r"2D image at \w+, 1024 x 1024, 8_8_8_8_UNORM, swizzle XYZW", picture["summary"])
    assert "mag BILINEAR, min POINT, mip POINT, clamp MIRROR CLAMP_LAST_TEXEL WRAP, LOD 0 to 2.5" in \
        sampler["summary"]


def test_an_indirect_draw_names_its_registers(known):
    found = records("shaders", known("navi21", "system")[0], "--at", "draw:0", kind="user_data")
    exact = [each for each in found if each["evidence"] == "exact"]
    assert exact and all(each["role"] == "command-processor" and each["value"] is None for each in exact)


def test_pipeline_shows_both_chains(known):
    path = known("navi21", "system")[0]
    found = records("shaders", path, "--pipeline", 0, "--uses")
    pipeline, shader, _, dispatch = found
    assert pipeline["name"] == "inputs" and 0 < pipeline["duration_ns"] < pipeline["lead_ns"]
    spirv = pipeline["modules"][0]["spirv"]
    assert (spirv["execution_model"], spirv["execution_modes"]) == ("GLCompute", ["LocalSize 8 4 1"])
    variables = {each["name"]: (each["storage_class"], each["set"], each["binding"])
                 for each in spirv["variables"]}
    assert variables["picture"] == ("UniformConstant", 1, 1)
    assert variables["window"] == ("PushConstant", None, None)
    assert shader["workgroup_size"] == [8, 4, 1]
    assert (dispatch["workgroups"], dispatch["waves"]) == ([5, 6, 7], 210)
    calls = {call["id"]: call["name"] for call in records("commands", path, kind="command")}
    assert [calls[call] for call in pipeline["commands"]] == ["vkCmdDispatchBase"]
    assert "specialization constants may change" in run("shaders", path, "--pipeline", 1).stdout


def test_gfx6_has_figures_but_no_disassembly(known):
    path, statistics, _ = known("pitcairn", "system")
    assert all(shader["vgprs"] == radv["VGPRs"] for shader, radv in executables(path, statistics))
    text = run("shaders", path, "--shader", 0).stdout
    assert "waves per SIMD" in text and re.search("disassembly: LLVM .. has no disassembler for gfx601", text)


def test_without_llvm_the_rest_is_shown(known):
    path = known("navi21", "system")[0]
    text = run("shaders", path, "--shader", 0, env={"PM4_LLVM_LIBRARY": str(path.parent / "none")}).stdout
    assert "waves per SIMD" in text and re.search("no disassembly: .*LLVM", text)
