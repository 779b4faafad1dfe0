"""--memory and --map, and assembly texts that hold IBs and data. Dwords are spelled out from Mesa's sid.h."""

import re

import pytest

from support.program import ROOT, records, run, write_dwords

FLUSH = [0xC0004600, 0x407]
DISPATCH = [0xC0031502, 64, 1, 1, 1]
HEAD = ".gpu navi21\n"
CAPTURES = [ROOT / "tests/viewer/chained.pm4cap", ROOT / "tests/mapping/render_to_texture.pm4cap",
            ROOT / "samples/captures/vector_add.pm4cap"]


def call(address, size, more=""):
    return f"INDIRECT_BUFFER ib_base={address:#x} ib_size={size} {more}\n"


def dispatch(x):
    return f"DISPATCH_DIRECT dim_x={x}\n"


def grids(text, *options):
    """The submission and the size of each dispatch."""
    packets = records("decode", "-", *options, kind="packet", input=HEAD + text)
    return [(p["submission"], p["fields"]["dim_x"]) for p in packets if p["name"] == "DISPATCH_DIRECT"]


def registers(text, *options):
    rows = records("state", "-", "--at", "end", *options, kind="register", input=HEAD + text)
    return {row["name"]: row["value"] for row in rows}


def rules(text, *options):
    found = records("check", "-", *options, kind="finding", input=HEAD + text, status=None)
    return [finding["rule"] for finding in found]


@pytest.mark.parametrize("command", ["decode", "check", "stats", "barriers", "shaders", "state", "find"])
def test_every_command_follows_an_ib_in_a_file(tmp_path, command):
    ib = write_dwords(tmp_path / "a,b=c.bin", DISPATCH + FLUSH + [0xFFFF1000])
    words = [command, "-", *(["dispatch"] if command == "find" else [])]
    text = HEAD + call(0x300000, 8, "vmid=3")
    given = run(*words, "--memory", f"0x300000={ib}", input=text).stdout
    assert given != run(*words, input=text, status=None).stdout


def test_files_join_and_the_later_wins(tmp_path):
    first = write_dwords(tmp_path / "first.bin", DISPATCH[:3])
    second = write_dwords(tmp_path / "second.bin", DISPATCH[3:])
    patch = write_dwords(tmp_path / "patch.bin", [7])
    options = ["--memory", f"0xffff800000001000={first}", "--memory", f"0x80000000100c={second}"]
    assert grids(call(0x800000001000, 5), *options) == [(0, 64)]
    assert grids(call(0x800000001000, 5), *options, "--memory", f"0x800000001004={patch}") == [(0, 7)]


def test_a_map_is_zero_where_nothing_fills_it(tmp_path):
    load = ".data 0x1004 [5]\nLOAD_SH_REG_INDEX mem_addr=0x1000 reg_offset=COMPUTE_USER_DATA_0 num_dwords=4\n"
    (tmp_path / "byte.bin").write_bytes(b"\x09")
    given = ["--memory", f"0x1008={tmp_path / 'byte.bin'}"]

    def loaded(*options):
        return [registers(load, *options)[f"COMPUTE_USER_DATA_{i}"] for i in range(4)]
    assert loaded() == loaded(*given) == [None, 5, None, None]
    assert loaded("--map", "0x1000+12", *given) == [0, 5, 9, None]
    assert loaded("--map", "0+0x1000000000000") == [0, 5, 0, 0]


def test_only_a_map_makes_addresses_unmapped(tmp_path):
    ib = write_dwords(tmp_path / "ib.bin", [0xFFFF1000] * 8)
    text = "WRITE_DATA dst_mem_addr=0x1ffc [1 2]\n" + call(0x8000, 8) + call(0x9000, 8)
    text += ".ib 0x9000\nNOP\n.pad\n"
    given = ["--memory", f"0x8000={ib}"]
    assert rules(text, *given) == rules(text, *given, "--map", "0x1000+4100") == []
    assert rules(text, *given, "--map", "0x1000+4096") == ["unmapped-address"]
    assert rules(".map 0x1000+4096\n" + text, *given) == ["unmapped-address"]
    assert rules(".map 0x1000+4096\n" + text, *given, "--map", "0x2000+4") == []


def test_memory_lies_over_a_capture(tmp_path):
    capture = CAPTURES[2]
    packet = next(p for p in records("decode", capture, kind="packet") if p["name"] == "DISPATCH_DIRECT")
    patch = write_dwords(tmp_path / "patch.bin", [12345])
    options = ["--memory", f"{int(packet['va'], 16) + 4:#x}={patch}", "--map", "0x1000+16"]
    assert "12345 x" in run("decode", capture, "--brief", *options).stdout
    assert run("check", capture, *options).stdout == run("check", capture).stdout


@pytest.mark.parametrize("option, word, message", [
    ("--memory", "0x1000", "is not ADDRESS=FILE"),
    ("--memory", "0x1002=/dev/null", "multiple of 4"),
    ("--memory", "7f00=/dev/null", "after 0x"),
    ("--memory", "0x1000=/no/such/file", "/no/such/file"),
    ("--map", "0x1000", "is not ADDRESS+BYTES"),
    ("--map", "00001000+4", "after 0x"),
    ("--map", "0x1000+0", "has no bytes"),
    ("--map", "0xfffffffffff0+32", "past the last address"),
    ("--map", "0x1234000000000000+4", "has 48 bits"),
])
def test_a_bad_option_is_refused(option, word, message):
    error = run("decode", "-", option, word, input=HEAD + "NOP", status=2).stderr
    assert option in error and message in error


@pytest.mark.parametrize("text, expected", [
    (call(0x1000, 5) + ".ib 0x1000\n" + dispatch(1), [(0, 1)]),
    (".ib 0x1000\n" + dispatch(1) + ".ib\n" + call(0x1000, 5) * 2, [(0, 1), (0, 1)]),
    # Two IBs in one section, and one IB in two.
    (call(0x1014, 5) + call(0x1000, 5) + ".ib 0x1000\n" + dispatch(1) + dispatch(2), [(0, 2), (0, 1)]),
    (call(0x1000, 10) + ".ib 0x1000\n" + dispatch(1) + ".ib 0x1014\n" + dispatch(2), [(0, 1), (0, 2)]),
    (call(0x1000, 5) + ".queue compute\n" + call(0x2000, 5) + ".ib 0x1000\n" + dispatch(1) + ".ib 0x2000\n" +
     dispatch(2), [(0, 1), (1, 2)]),
    # An address is used again.
    (call(0x1000, 5) + ".ib 0x1000\n" + dispatch(1) + ".ib\n" + call(0x1000, 5) + ".ib\n" + call(0x1000, 5) +
     ".ib 0x1000\n" + dispatch(2), [(0, 1), (1, 1), (2, 2)]),
    (".ib 0x1000\n" + dispatch(1) + ".ib 0x1000\n" + dispatch(2), [(0, 1), (1, 2)]),
    (".ib 0x1000\n" + dispatch(1) + call(0x2000, 9, "chain=1") + ".ib 0x2000\n" + dispatch(2) +
     call(0x1000, 9, "chain=1"), [(0, 1), (0, 2)]),
    (call(0x1000, 5) + ".data 0x1000 [0xc0031502 3\n 1*3]\n" + dispatch(4), [(0, 3), (0, 4)]),
    (".submission\n.ib 0x1000 preamble\n" + dispatch(1) + ".ib 0x2000\n" + dispatch(2) + ".submission\n" +
     dispatch(3), [(0, 1), (0, 2), (1, 3)]),
])
def test_what_a_text_calls_runs_where_it_is_called(text, expected):
    assert grids(text) == expected


def test_a_call_that_is_too_short_is_noted():
    text = call(0x1000, 5) + ".ib 0x1000\n" + dispatch(1) + dispatch(2)
    assert grids(text) == [(0, 1)]
    assert "has 10 dwords, but only 5" in run("decode", "-", input=HEAD + text).stderr


def test_queues_of_one_engine_wait_for_each_other():
    text = ".queue compute\nWAIT_REG_MEM mem_poll_addr=0x1000 reference=1\n"
    write = "WRITE_DATA dst_mem_addr=0x1000 [1]\n"
    assert rules(text + ".queue compute 1\n" + write) == []
    assert rules(text + write) != []


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.stem)
def test_the_text_of_a_capture_reads_back(capture):
    def walk(*args, **options):
        packets = records("decode", *args, kind="packet", **options)
        return [(packet["submission"], packet["va"], packet["raw"]) for packet in packets]
    text = run("decode", capture, "--format", "asm").stdout
    original = walk(capture)
    assert walk("-", input=text) == original
    assert run("decode", "-", "--format", "asm", input=text).stdout == text
    # As the first release wrote it.
    old = re.sub(r"(?m)^\.submission.*\n| preamble$", "", text)
    assert [packet[1:] for packet in walk("-", input=old)] == [packet[1:] for packet in original]


def test_frames_select_submissions():
    text = "".join(f".submission frame={frame}\n{dispatch(x)}" for x, frame in enumerate([3, 4, 4, 5]))
    assert grids(text, "--frames", "4") == [(1, 1), (2, 2)]
    assert grids(text, "--frames", "4-", "--submissions", "2-") == [(2, 2), (3, 3)]
    assert "frames from 3 to 5" in run("stats", "-", "--frames", "6", input=HEAD + text, status=2).stderr
    assert "no frames" in run("stats", "-", "--frames", "0", input=HEAD + "NOP", status=2).stderr
