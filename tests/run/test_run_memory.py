"""What packets leave in memory, and where they fault."""

import re

import pytest

from support.program import ROOT, run
from support.run import A, B, C, MAPPED, copy, release, run_text, wait, write


def test_bytes_are_known_one_by_one():
    text = write(A, 0x04030201, 0x08070605) + f"""
        DMA_DATA src_addr={A + 1} dst_addr={B} byte_count=6 cp_sync=1
        WAIT_REG_MEM mem_poll_addr={B + 4} reference=0x0706 mask=0xffff"""
    done = run_text(text, read=[(B, 2)])
    assert (done.result, done.evidence, done.memory) == ("finished", "exact", [0x05040302, None])
    assert run_text(MAPPED + "\n" + text, read=[(B, 2)]).memory == [0x05040302, 0x0706]


def test_a_gigabyte_is_filled_and_copied_without_being_stored():
    done = run_text(f"""CONSTANT_FILL dst_addr={1 << 32} src_data=7 count={1 << 30} fillsize=DWORD
                        COPY_LINEAR src_addr={1 << 32} dst_addr={2 << 32} count={1 << 30}""",
                    queue="sdma", read=[((2 << 32) + (1 << 30) - 4, 2)])
    assert done.memory == [7, None]


def test_a_clock_is_unknown_and_leaves_its_neighbours():
    done = run_text(f"{MAPPED}; RELEASE_MEM address={A} data_sel=SEND_GPU_CLOCK_COUNTER", read=[(A, 3)])
    assert (done.evidence, done.memory) == ("exact", [None, None, 0])


@pytest.mark.parametrize("text, value", [
    (f".set COMPUTE_USER_DATA_0=9; COPY_DATA src_reg_offset=COMPUTE_USER_DATA_0 dst_addr={B}", 9),
    (f"COPY_DATA src_reg_offset=COMPUTE_USER_DATA_0 dst_addr={B}", None),
    (write(A, 8) + f"""LOAD_SH_REG_INDEX mem_addr={A} reg_offset=COMPUTE_USER_DATA_1 num_dwords=1
                       COPY_DATA src_reg_offset=COMPUTE_USER_DATA_1 dst_addr={B}""", 8),
    (write(A, 5) + f"""ATOMIC_MEM atomic=ADD_RTN_32 addr={A} src_data=3
                       COPY_DATA src_sel=ATOMIC_RETURN_DATA dst_addr={B}""", 5),
    (f"WRITE_DATA dst_sel=GDS dst_gds_addr=8 [3 4]; COPY_DATA src_sel=GDS src_gds_addr=12 dst_addr={B}", 4),
    (f"""DMA_DATA data=6 dst_sel=GDS dst_gds_addr=0 byte_count=16 cp_sync=1
         DMA_DATA src_sel=GDS src_gds_addr=4 dst_addr={B} byte_count=4""", 6),
    (f"WRITE_DATA dst_mem_addr={B} addr_incr=NO_INCREMENT [1 2 3]", 3),
    (write(A, 2) + f"""COND_WRITE function=GREATER poll_space=MEMORY poll_address={A} reference=1 mask=0xff
                       write_space=MEMORY write_address={B} write_data=7""", 7),
    (write(A, 0x100) + f"""COND_WRITE function=GREATER poll_space=MEMORY poll_address={A} reference=1
                           mask=0xff write_space=MEMORY write_address={B} write_data=7""", 0),
])
def test_sources(text, value):
    assert run_text(f"{MAPPED}\n{text}", read=[B]).memory == [value]


def test_sdma_copies_a_box():
    rows = " ".join(map(str, range(16)))
    done = run_text(f"""{MAPPED}; WRITE_UNTILED dst_addr={A} [{rows}]
        COPY_LINEAR_SUBWIN elementsize=BYTES_4 src_addr={A} src_x=1 src_y=2 src_pitch=4 src_slice_pitch=16
          dst_addr={B} dst_x=0 dst_y=0 dst_pitch=3 dst_slice_pitch=6 rect_x=2 rect_y=2 rect_z=1""",
                    queue="sdma", read=[(B, 6)])
    assert done.memory == [9, 10, 0, 13, 14, 0]


def test_an_overlapping_copy_is_unknown():
    text = write(A, 1, 2, 3) + f"DMA_DATA src_addr={A} dst_addr={A + 4} byte_count=8"
    assert run_text(text, read=[(A, 3)]).memory == [1, None, None]


END = A + 4096


@pytest.mark.parametrize("queue, text, packet, address", [
    ("compute", write(END - 4, 1, 2), "WRITE_DATA", END),
    ("compute", release(END + 8, 1), "RELEASE_MEM", END + 8),
    ("compute", wait(END, 1), "WAIT_REG_MEM", END),
    ("compute", copy(END, A), "COPY_DATA", END),
    ("compute", f"DMA_DATA data=0 dst_addr={A} byte_count=8192", "DMA_DATA", END),
    ("compute", f"ATOMIC_MEM atomic=ADD_32 addr={END}", "ATOMIC_MEM", END),
    ("compute", f"DISPATCH_INDIRECT addr={END - 8}", "DISPATCH_INDIRECT", END),
    ("gfx", f"COND_EXEC addr={END} exec_count=0", "COND_EXEC", END),
    ("gfx", f"INDIRECT_BUFFER ib_base={END - 32} ib_size=16", "INDIRECT_BUFFER", END),
    ("gfx", f"SET_PREDICATION pred_op=BOOL64 start_addr={END}", "SET_PREDICATION", END),
    ("gfx", f"LOAD_SH_REG base_addr={END} {{reg_offset=2 num_dwords=1}}", "LOAD_SH_REG", END + 8),
    ("gfx", f"SET_BASE base_index=PATCH_TABLE_BASE address={END}; DRAW_INDIRECT data_offset=16",
     "DRAW_INDIRECT", END + 16),
    ("gfx", f"""SET_BASE base_index=PATCH_TABLE_BASE address={A}
                DRAW_INDIRECT_MULTI count=3 stride=2048""", "DRAW_INDIRECT_MULTI", END),
    ("gfx", f"DRAW_INDEX_2 index_base={END} max_size=3 index_count=3", "DRAW_INDEX_2", END),
    ("gfx", f"INDEX_BASE index_base={END + 64}; DRAW_INDEX_OFFSET_2 max_size=3 index_count=3",
     "DRAW_INDEX_OFFSET_2", END + 64),
    ("sdma", f"COPY_LINEAR src_addr={END - 1} dst_addr={A} count=2", "COPY_LINEAR", END),
    ("sdma", f"FENCE addr={END} data=1", "FENCE", END),
])
def test_faults(queue, text, packet, address):
    done = run_text(f"{MAPPED}\n{text}", queue=queue)
    assert (done.result, done.packet, done.address, done.evidence) == ("fault", packet, hex(address), "exact")


@pytest.mark.parametrize("text", [
    f"COND_EXEC addr={A} exec_count=5\n" + write(END, 1),
    f"SET_BASE base_index=PATCH_TABLE_BASE address={END}; INDEX_BASE index_base={END + 64}",
    f"SET_BASE base_index=PATCH_TABLE_BASE address={END}; DRAW_INDIRECT_MULTI count=3 count_addr={A}",
    f"DMA_DATA src_addr={END} dst_addr={END + 64} byte_count=0 cp_sync=1",
    f"LOAD_SH_REG base_addr={A - 8} {{reg_offset=2 num_dwords=1}}",
    f"RELEASE_MEM address={END} data_sel=NONE",
])
def test_an_address_that_is_not_used_does_not_fault(text):
    assert run_text(f"{MAPPED}\n{text}", queue="gfx").result == "finished"


def test_what_came_before_a_fault_has_landed_and_nothing_after_it():
    done = run_text(MAPPED + "\n" + release(A, 1) + write(B, 2) + f"COND_EXEC addr={END} exec_count=0\n"
                    + write(C, 3), queue="gfx", read=[A, B, C])
    assert (done.result, done.memory) == ("fault", [1, 2, 0])


def test_the_exit_status_and_the_text():
    head = f".gpu navi21; .queue gfx; {MAPPED}\n"
    assert run("run", "-", "--read", f"{A}+8", input=head + write(A, 42)).stdout == (
        "finished after 1 packet\n0x100000: 0000002a 00000000\n")
    assert run("run", "-", input=head + write(A, 1) + wait(A, 2), status=1).stdout == (
        "hang after 1 packet\n  WAIT_REG_MEM at dword 5\n"
        "    waits until [0x100000] == 0x2; 0x1 is there, from WRITE_DATA at dword 0\n")
    assert "writes 0x101000, which is not mapped" in run("run", "-", input=head + write(END, 1),
                                                         status=1).stdout
    assert "multiple of 4" in run("run", "-", "--read", "0+3", input=head + "NOP", status=2).stderr
    assert "limit" in run("run", "-", "--read", f"0+{1 << 40}", input=head + "NOP", status=2).stderr


def test_the_manuals_example():
    page = (ROOT / "docs/run.md").read_text()
    text, options, shown = re.search(r"(?s)```pm4s\n(.*?)```\n\n```\n\$ pm4 run \S+ (.*?)\n(.*?)```",
                                     page).groups()
    assert run("run", "-", *options.split(), input=text, status=1).stdout == shown
