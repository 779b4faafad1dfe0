"""What draws and dispatches read and write, from RADV's code for each generation and from code by hand."""

import json
import random

import pytest

from support.capture import SAMPLES, TEST_PROGRAMS, each_driver, needs_virtual_device, run_capture
from support.kernels import Kernel, capture_kernels, compile_kernels
from support.program import records, write_dwords
from support.shaders import compute_shader, dispatch_direct

each_chip = pytest.mark.parametrize("chip", ["pitcairn", "polaris10", "vega10", "navi21", "navi31"])
BUFFER = 4 << 20
# Each has 1,024 invocations. With it is the offset, size and wholeness of what it writes.
KERNELS = {
    "all": (Kernel("c[i + n] = a[i];", constants=(100, 0)), [(400, 4096, True)]),
    "guarded": (Kernel("if (i < n) c[i] = a[i];", constants=(1000, 0)), [(0, 4000, True)]),
    "rows": (Kernel("if (i < n && j < m) c[j * n + i] = 1;", (8, 8), (4, 4), (30, 20)), [(0, 2400, True)]),
    "gaps": (Kernel("c[2 * i] = a[i];"), [(0, 8188, False)]),
    "some": (Kernel("if (a[i] > 0) c[i] = 1;"), [(0, 4096, False)]),
    "scatter": (Kernel("c[uint(a[i])] = 1;"), [(0, BUFFER, False)]),
    "loop": (Kernel("for (uint k = i; k < n; k += m) c[k] = 1;", constants=(8, 1)), [(0, BUFFER, False)]),
    "never": (Kernel("if (n == 7) c[i] = a[i];"), []),
    # Earlier work may have changed a uniform buffer since the submit.
    "uniform": (Kernel("if (uniform_n == 7) c[i + uniform_m] = a[i];"), [(0, BUFFER, False)]),
}


def accesses(*arguments):
    found = records("shaders", *arguments)
    return ([each for each in found if each["kind"] == "work_access"],
            {each["access"]: each["reasons"] for each in found if each["kind"] == "unbounded_access"})


def writes(found):
    return [(int(each["va"], 16) - int(each["base"], 16), each["bytes"], each["whole"])
            for each in found if each["access"] == "write"]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    kernels = {name: kernel for name, (kernel, _) in KERNELS.items()}
    return compile_kernels(tmp_path_factory.mktemp("accesses"), kernels)


@needs_virtual_device
@each_driver
@each_chip
def test_a_write_is_as_tight_as_the_ids_allow(tmp_path, compiled, chip, driver):
    path = capture_kernels(tmp_path / "kernels.pm4cap", compiled, chip, driver)
    for number, (name, (_, expected)) in enumerate(KERNELS.items()):
        found, unbounded = accesses(path, "--at", f"dispatch:{number}")
        assert (writes(found), unbounded) == (expected, {}), name


@needs_virtual_device
@each_driver
@each_chip
def test_every_stage_is_followed_to_its_end(tmp_path, chip, driver):
    """With tessellation, a geometry shader and scratch, whose rings are no accesses of the program's."""
    path = tmp_path / "known.pm4cap"
    done = run_capture(path, TEST_PROGRAMS / "known_shaders", chip=chip, driver=driver)
    sizes = {json.loads(line)["Code size"] for line in done.stdout.splitlines() if line[:1] == "{"}
    for point in "dispatch:1", "dispatch:5", "draw:0", "draw:1":
        found, unbounded = accesses(path, "--at", point)
        assert unbounded == {}, point
        assert {each["bytes"] for each in found if each["unit"] == "code"} <= sizes
        written = {each["base"] for each in found
                   if each["access"] != "read" and each["unit"] not in ("ring", "scratch")}
        assert len(written) == 1, point


@needs_virtual_device
@each_driver
@each_chip
def test_a_target_and_its_descriptor_give_one_image(tmp_path, chip, driver):
    path = tmp_path / "texture.pm4cap"
    run_capture(path, SAMPLES / "render_to_texture", chip=chip, driver=driver)
    first, second = [each["id"] for each in records("shaders", path, "--uses", kind="draw")
                     if not each["internal"]]

    def images(draw):
        found, unbounded = accesses(path, "--at", f"draw:{draw}")
        assert unbounded == {}
        return {each["unit"]: (each["va"], each["bytes"], each["width"], each["height"])
                for each in found if "width" in each and not each["metadata"]}
    scene = images(first)["color"]
    assert images(second)["vector"] == scene != images(second)["color"]
    assert scene[2:] == (1024, 1024) and BUFFER - (64 << 10) < scene[1] <= BUFFER


CODE, PART, TABLE, FIRST, SECOND = 0x1000, 0x2000, 0x3000, 0x100000, 0x200000
TIMES_4, END = 0x34000082, 0xBF810000  # v_lshlrev_b32 v0, 2, v0; s_endpgm
STORE = [0xE0701000, 0x80020000]  # buffer_store_dword v0, v0, s[8:11], 0 offen
LOAD = [0xDC308000, 0x01000000]  # global_load_dword v1, v0, s[0:1]


def by_hand(tmp_path, code, user_data, part=(END,)):
    """The code is llvm-mc's, for gfx1030. TABLE has descriptors of FIRST and SECOND."""
    table = [FIRST, 0, 1024, 0x31016FAC, SECOND, 0, 128, 0x31016FAC]
    stream = write_dwords(tmp_path / "ib.bin", compute_shader(CODE, user_data=user_data) + dispatch_direct())
    memory = []
    for address, dwords in (CODE, code), (PART, list(part)), (TABLE, table):
        memory += ["--memory", f"{address:#x}={write_dwords(tmp_path / str(address), dwords)}"]
    found, unbounded = accesses(stream, "--gpu", "navi21", *memory, "--at", "dispatch:0")
    return [(int(each["va"], 16), each["bytes"], each["bound"])
            for each in found if each["access"] == "write"], unbounded


def test_a_descriptor_is_followed_through_a_spill_and_a_choice(tmp_path):
    code = [0xF40C0200, 0xFA000000,  # s_load_dwordx8 s[8:15], s[0:1], 0
            0xD7610005, 0x00010608,  # v_writelane_b32 v5, s8, 3
            0xBE880380,  # s_mov_b32 s8, 0
            0xD7600008, 0x00010705,  # v_readlane_b32 s8, v5, 3
            0xBF068003,  # s_cmp_eq_u32 s3, 0
            0x85880C08,  # s_cselect_b64 s[8:9], s[8:9], s[12:13]
            TIMES_4, *STORE, END]
    first, second = (FIRST, 256, "exact"), (SECOND, 256, "exact")
    assert by_hand(tmp_path, code, [TABLE, 0, 0, 0]) == ([first], {})
    assert by_hand(tmp_path, code, [TABLE, 0, 0, 1]) == ([second], {})
    assert by_hand(tmp_path, code, [TABLE, 0]) == ([first, second], {})
    assert by_hand(tmp_path, code, [0x9000, 0, 0, 0]) == ([], {"write": ["memory"]})


def test_a_jump_takes_the_registers_along(tmp_path):
    prolog = [0xBE880400, 0xBE802002]  # s_mov_b64 s[8:9], s[0:1]; s_setpc_b64 s[2:3]
    # v_mov_b32 v0, 8; global_store_dword v0, v0, s[8:9] offset:4
    part = [0x7E000288, 0xDC708004, 0x00080000, END]
    assert by_hand(tmp_path, prolog, [FIRST, 0, PART, 0], part) == ([(FIRST + 12, 4, "exact")], {})
    assert by_hand(tmp_path, prolog, [FIRST, 0, 0x9000, 0]) == ([], {"read": ["code"], "write": ["code"]})


def test_what_data_chooses_is_not_bounded(tmp_path):
    scatter = [TIMES_4, *LOAD, 0xDC708000, 0x00000001, END]  # global_store_dword v1, v0, s[0:1]
    assert by_hand(tmp_path, scatter, [FIRST, 0]) == ([(FIRST, 4, "unknown")], {"write": ["address"]})
    # v_readfirstlane_b32 s4, v1; s_load_dwordx4 s[8:11], s[0:1], s4
    bindless = [TIMES_4, *LOAD, 0x7E080501, 0xF4080200, 0x08000000, *STORE, END]
    assert by_hand(tmp_path, bindless, [TABLE, 0]) == ([], {"read": ["address"], "write": ["descriptor"]})


def test_code_without_an_end_may_do_anything(tmp_path):
    assert by_hand(tmp_path, [TIMES_4], [TABLE, 0]) == ([], {"read": ["code"], "write": ["code"]})


@pytest.mark.parametrize("gpu", ["tahiti", "vega10", "navi21", "navi48"])
def test_any_code_gets_an_answer(tmp_path, gpu):
    """Random instructions on a few registers, with branches both ways."""
    chance = random.Random(gpu)
    end, branch = (0xBFB00000, 0xBFA10000) if gpu == "navi48" else (END, 0xBF840000)

    def instruction():
        scalar, vector = chance.randrange(16), chance.randrange(4)
        source = chance.choice([scalar, 106, 126, 128 + chance.randrange(80)])
        result = chance.choice([scalar, 126])
        return chance.choice([
            0x80000000 | chance.randrange(40) << 23 | result << 16 | source << 8 | scalar,
            chance.randrange(8, 22) << 25 | vector << 17 | chance.randrange(4) << 9 | source,
            0x7D800000 | chance.randrange(32) << 17 | vector << 9 | source,
            branch | chance.randrange(6) << 16 | chance.choice([1, 2, 3, 0xFFFD])])
    code, stream = [], []
    for _ in range(60):
        stream += compute_shader(CODE + 4 * len(code), (7, 9, 1), user_data=[CODE, 0, 5]) + dispatch_direct(3)
        code += [word for _ in range(6) for word in [instruction() for _ in range(6)] + LOAD] + [end] * 16
    found = records("shaders", write_dwords(tmp_path / "ib.bin", stream), "--gpu", gpu, "--memory",
                    f"{CODE:#x}={write_dwords(tmp_path / 'code', code)}", kind="kernel_run")
    assert len(found) == 60
