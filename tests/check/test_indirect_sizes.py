"""The bytes that packets read: capture saves them, and indirect sizes show as of the submit."""

import pytest

from support.capture import TEST_PROGRAMS, capture, each_driver, needs_virtual_device
from support.program import records, run

HEAD = ".gpu navi21\n.data 0x1000 [3 2 1 0xffffffff 0 6 1 0 0 0]\n.data 0x2000 [2]\n"
BASE = "SET_BASE base_index=PATCH_TABLE_BASE address=0x1000\n"
LOCATIONS = "start_inst_loc=SPI_SHADER_USER_DATA_GS_3"


def sizes(*args, **options):
    packets = records("decode", *args, kind="packet", **options)
    return [packet["as_of_submit"] for packet in packets if "as_of_submit" in packet]


def test_arguments_have_the_layout_of_their_packet():
    text = HEAD + BASE + f"DRAW_INDEX_INDIRECT_MULTI {LOCATIONS} count=9 stride=20 count_addr=0x2000\n"
    (work,) = sizes("-", input=text)
    assert work["count"] == 2 and work["may_be_written_by"] is None
    assert [list(each.values()) for each in work["arguments"]] == [[3, 2, 1, -1, 0], [6, 1, 0, 0, 0]]
    assert ("as of the submit: 2 draws (3 indexed vertices, 2 instances; 6 indexed vertices, 1 instance)"
            in run("decode", "-", "--brief", input=text).stdout)


@pytest.mark.parametrize("before, grid, writer", [
    ("", [3, 2, 1], None),
    ("WRITE_DATA dst_mem_addr=0x100c [1]\n", [3, 2, 1], None),
    ("WRITE_DATA dst_mem_addr=0x1008 [1]\n", None, 0),
    ("NOP\nDMA_DATA src_addr=0x8000 dst_addr=0xf00 byte_count=0x104\n", None, 1),
    # Nothing says what these write.
    ("DISPATCH_DIRECT dim_x=1\n", [3, 2, 1], 0),
    ("INDIRECT_BUFFER ib_base=0x9000 ib_size=8\n", [3, 2, 1], 0),
])
def test_what_an_earlier_packet_may_write_is_no_fact(before, grid, writer):
    text = HEAD + ".queue compute\n" + before + "DISPATCH_INDIRECT addr=0x1000\n"
    text += "WRITE_DATA dst_mem_addr=0x1000 [9]"
    (work,) = sizes("-", input=text)
    assert [list(each.values()) for each in work["arguments"]] == ([grid] if grid else [])
    assert work["may_be_written_by"] == writer
    assert records("shaders", "-", "--uses", kind="dispatch", input=text)[-1]["workgroups"] == grid


def test_the_other_member_of_a_gang_may_write_them_too():
    text = ".submission\n.queue compute\nDISPATCH_INDIRECT addr=0x1000\n.queue gfx\n"
    (work,) = sizes("-", input=HEAD + text + "WRITE_DATA dst_mem_addr=0x1000 [9]")
    assert (work["arguments"], work["may_be_written_by"]) == ([], 1)


@pytest.mark.parametrize("packet, data", [
    ("WAIT_REG_MEM64 mem_poll_addr=0x1000 reference=0", "0x1000 [0 0]"),
    ("COND_EXEC addr=0x1004 exec_count=0", "0x1004 [0]"),
    ("SET_PREDICATION pred_op=BOOL64 start_addr=0x1008", "0x1008 [0 0]"),
    ("ATOMIC_MEM atomic=ADD_32 addr=0x1000 src_data=1", "0x1000 [0]"),
    ("COPY_DATA src_addr=0x1000 dst_addr=0x2000", "0x1000 [0]"),
    ("LOAD_SH_REG base_addr=0x1000 {reg_offset=COMPUTE_PGM_LO num_dwords=2}", "0x1830 [0 0]"),
    ("LOAD_SH_REG_INDEX mem_addr=0x1000 reg_offset=COMPUTE_PGM_LO num_dwords=2", "0x1000 [0 0]"),
    (BASE + f"DRAW_INDIRECT_MULTI {LOCATIONS} count=1000000 stride=16", "0x1000 [0*16384]"),
    (".queue sdma\nPOLL_REGMEM addr=0x1000 value=0", "0x1000 [0]"),
    ("DMA_DATA src_addr=0x1000 dst_addr=0x2000 byte_count=8", None),
    ("DMA_DATA src_addr=0x1000 dst_sel=DST_NOWHERE byte_count=96", None),
    ("DRAW_INDEX_2 index_base=0x1000 index_count=3 max_size=3", None),
])
def test_only_the_bytes_that_decide_are_kept(packet, data):
    source = ".gpu navi21\n" + packet
    text = run("decode", "-", "--map", "0+0x10000000", "--format", "asm", input=source).stdout
    assert [line[6:] for line in text.splitlines() if line.startswith(".data")] == ([data] if data else [])


@needs_virtual_device
@each_driver
@pytest.mark.parametrize("chip", ["polaris10", "navi21"])
def test_a_capture_has_them(tmp_path, driver, chip):
    path = capture(tmp_path / "run.pm4cap", TEST_PROGRAMS / "indirect_counts", driver=driver, chip=chip)
    from_cpu, from_shader, from_packet, draw, counted = sizes(path)
    assert from_cpu == {"count": 1, "arguments": [{"x": 5, "y": 6, "z": 7}], "may_be_written_by": None}
    assert [each["vertex_count"] for each in draw["arguments"] + counted["arguments"]] == [32, 30, 31]
    names = {p["index"]: p["name"] for p in records("decode", path, kind="packet")}
    assert from_shader["arguments"] == from_packet["arguments"] == []
    assert names[from_shader["may_be_written_by"]] == "DISPATCH_DIRECT"
    assert names[from_packet["may_be_written_by"]] == "WRITE_DATA"
    assert "5 x 6 x 7 workgroups" in run("shaders", path, "--at", "dispatch:2").stdout
    # The event that the host has set.
    assert " [0x00000001" in run("decode", path, "--format", "asm").stdout
