"""A missing wait shows as a stale value, and a shader's writes as unknown ones."""

import pytest

from support.run import A, B, C, IB, MAPPED, copy, release, run_text, wait, write

FILL = f"DMA_DATA data=1 dst_addr={A} byte_count=4"
ONWARD = f"DMA_DATA src_addr={A} dst_addr={B} byte_count=4"
IF_SET = f"COND_EXEC addr={A} exec_count=5\n" + write(B, 1)
LOAD = f"""LOAD_SH_REG base_addr={A - 4 * 0x240} {{reg_offset=COMPUTE_USER_DATA_0 num_dwords=1}}
           COPY_DATA src_reg_offset=COMPUTE_USER_DATA_0 dst_addr={B}"""
PWS = "ACQUIRE_MEM pws_stage_sel=CP_ME pws_counter_sel=TS_SELECT pws_count={}"


@pytest.mark.parametrize("first, cure, second", [
    (release(A, 1), wait(A, 1), copy(A, B)),
    (release(A, 1) + release(C, 1), wait(C, 1), copy(A, B)),
    (f"RELEASE_MEM address={A} data=1 pws_enable=1", PWS.format(0), copy(A, B)),
    (FILL, "DMA_DATA data=0 dst_addr=0 byte_count=0 cp_sync=1", copy(A, B)),
    (FILL + "\n" + release(C, 1) + wait(C, 1), "DMA_DATA data=0 dst_addr=0 byte_count=0 cp_sync=1",
     copy(A, B)),
    (FILL + "\n" + ONWARD, "raw_wait=1", ""),
    (write(A, 1), "PFP_SYNC_ME", IF_SET),
    (write(A, 1), "PFP_SYNC_ME", LOAD),
    (write(A, 1), "PFP_SYNC_ME", f"COPY_DATA src_addr={A} dst_addr={B} engine_sel=PFP"),
    (release(A, 1) + wait(A, 1), "PFP_SYNC_ME", IF_SET),
    (release(A, 1), wait(A, 1, engine_sel="PFP"), IF_SET),
])
def test_a_missing_wait(first, cure, second):
    def ending(between, *options):
        done = run_text(f"{MAPPED}\n{first}\n{between}\n{second}", *options, gpu="navi31", queue="gfx",
                        read=[B])
        return done.result, done.evidence, done.notes, done.memory

    assert ending(cure) == ending("", "--timing", "prompt") == ("finished", "exact", [], [1])
    assert ending("") == ("finished", "inferred", ["stale"], [0])


def test_a_pixel_wait_sync_takes_only_the_release_that_it_counts_to():
    releases = "".join(f"RELEASE_MEM address={A} data={value} pws_enable=1\n" for value in (1, 2))
    assert run_text(f"{MAPPED}\n{releases}{PWS.format(1)}\n" + copy(A, B), gpu="navi31", queue="gfx",
                    read=[B]).memory == [1]


def test_a_compute_queue_has_no_pfp():
    done = run_text(MAPPED + "\n" + write(A, 1) + IF_SET, read=[B])
    assert (done.evidence, done.memory) == ("exact", [1])


def test_the_pfp_gets_past_a_wait_of_the_me():
    assert run_text(MAPPED + "\n" + wait(A, 1) + write(A, 1, engine_sel="PFP"),
                    queue="gfx").result == "finished"
    assert run_text(MAPPED + "\n" + wait(A, 1) + write(A, 1), queue="gfx").result == "hang"


@pytest.mark.parametrize("text, read, value", [
    (release(A, 1) + write(A, 2), A, 1), (write(A, 1) + ONWARD + "\n" + write(A, 2), B, 2),
    (write(A, 1) + f"{ONWARD}; ATOMIC_MEM atomic=ADD_32 addr={A} src_data=1", B, 2),
    (f".data {A} [1]; " + copy(A, B) + write(A, 2, engine_sel="PFP"), B, 2)])
def test_a_write_that_overtakes(text, read, value):
    done = run_text(text, queue="gfx", read=[read])
    assert (done.evidence, done.notes, done.memory) == ("inferred", ["overtaken"], [value])


def test_the_pfp_fetches_an_ib_before_the_me_has_written_it():
    text = f".map {IB}+64; " + write(IB, *[0xffff1000] * 8) + f"{{}}; INDIRECT_BUFFER ib_base={IB} ib_size=8"
    assert run_text(text.format("PFP_SYNC_ME"), queue="gfx").evidence == "exact"
    assert run_text(text.format("NOP"), queue="gfx").notes == ["stale"]


@pytest.mark.parametrize("between, size, notes, value",
                         [("", 10, ["fetched"], 1), ("REWIND valid=1\n", 12, [], 2)])
def test_an_ib_that_patches_itself(between, size, notes, value):
    done = run_text(f"INDIRECT_BUFFER ib_base={IB} ib_size={size}; .ib {IB}\n"
                    + write(IB + 4 * size - 4, 2) + between + write(A, 1), read=[A])
    assert (done.notes, done.memory) == (notes, [value])


@pytest.mark.parametrize("between, arguments", [("PFP_SYNC_ME", [4, 5, 6]), ("NOP", [0, 0, 0])])
def test_indirect_arguments_are_read_ahead(between, arguments):
    [work] = run_text(f"""{MAPPED}; {write(A + 16, 4, 5, 6)} {between}
        SET_BASE base_index=PATCH_TABLE_BASE address={A} shader_type=compute
        DISPATCH_INDIRECT data_offset=16""", queue="gfx").work
    assert work["arguments"] == arguments


def test_work_is_reported_with_its_state():
    [work] = run_text(""".set COMPUTE_PGM_LO=0x4000 COMPUTE_PGM_HI=0 COMPUTE_PGM_RSRC2={USER_SGPR=2}
        COMPUTE_USER_DATA_0=7 COMPUTE_NUM_THREAD_X=[64 1 1]; DISPATCH_DIRECT dim_x=3""", "--steps").work
    assert work["shaders"] == [{"stage": "CS", "va": "0x400000", "workgroup_size": [64, 1, 1],
                                "user_data": [7, None]}]
    assert work["state"]["COMPUTE_PGM_LO"] == 0x4000


def test_a_shader_that_is_not_there_may_write_anything_but_a_fence():
    done = run_text(MAPPED + "\n" + write(A, 1) + release(B, 2) + wait(B, 2) + "DISPATCH_DIRECT\n" + wait(A,
                                                                                                          9)
                    + write(C, 3), read=[A, A + 4, B, C])
    assert (done.result, done.notes, done.memory) == ("finished", ["wait"], [None, None, 2, 3])


def test_a_wrong_fence_value_hangs_whatever_the_shader_does():
    done = run_text("DISPATCH_DIRECT\n" + release(A, 1) + wait(A, 2))
    assert (done.result, done.stuck[0]["value"]) == ("hang", 1)


def test_another_queue_sees_a_flag_before_the_copy_that_it_follows():
    def ending(sync):
        done = run_text(f"{MAPPED}; {FILL} cp_sync={sync}; {write(C, 1)}.queue compute 1; .ib; {wait(C, 1)}"
                        + copy(A, B), read=[B])
        return done.notes, done.memory

    assert (ending(0), ending(1)) == ((["stale"], [0]), ([], [1]))


def test_a_loop_on_a_stale_count_goes_round_once_more():
    def count(sync, size):
        return run_text(f"""{MAPPED}; INDIRECT_BUFFER ib_base={IB} ib_size={size}; .ib {IB}
            ATOMIC_MEM atomic=ADD_64 addr={A} src_data=1; {sync}
            COND_INDIRECT_BUFFER compare_addr={A} function=LESS reference=3 ib_base1={IB} ib_size1={size}""",
                        queue="gfx", read=[A]).memory

    assert (count("", 23), count("PFP_SYNC_ME", 25)) == ([4], [3])


def test_sdma_copies_may_overlap():
    first, second = (f"COPY_LINEAR src_addr={a} dst_addr={b} count=4;" for a, b in ((A, B), (B, C)))
    assert [run_text(first + between + second,
                     queue="sdma").notes for between in ("", "NOP;")] == [["overlap"], []]


@pytest.mark.parametrize("text", [
    f"EVENT_WRITE event_type=ZPASS_DONE address={A + 1024}\n" + copy(A + 1028, B),
    f""".set VGT_PRIMITIVE_TYPE=4; DRAW_INDEX_AUTO index_count=3
        COPY_DATA src_reg_offset=VGT_PRIMITIVE_TYPE dst_addr={B}""",
    f"ATOMIC_MEM atomic=ADD_32 addr={A}; COPY_DATA src_sel=ATOMIC_RETURN_DATA dst_addr={B}",
    f"DUMP_CONST_RAM_OFFSET num_dw=1 addr_offset={B - A}",
    f"""CONTEXT_CONTROL update_shadow_enables=1 shadow_cs_sh_regs=1
        LOAD_SH_REG base_addr={A} {{reg_offset=0 num_dwords=1}}""",
])
def test_what_the_machine_does_not_follow_is_unknown(text):
    assert run_text(f"{MAPPED}\n{text}", queue="gfx", read=[B]).memory == [None]


def dispatch(code, va):
    """One thread of GFX10 code, with a pointer in s[0:1]."""
    return f""".data {va} [{code}]
        .set COMPUTE_PGM_LO={va >> 8} COMPUTE_PGM_HI=0 COMPUTE_PGM_RSRC1=0 COMPUTE_PGM_RSRC2={{USER_SGPR=2}}
             COMPUTE_USER_DATA_0=[{A} 0] COMPUTE_START_X=[0 0 0] COMPUTE_NUM_THREAD_X=[1 1 1]
        DISPATCH_DIRECT; EVENT_WRITE event_type=CS_PARTIAL_FLUSH
    """


# v_mov_b32 v0, 0; v_mov_b32 v1, C; global_store_dword v0, v1, s[0:1]; s_endpgm
STORE = dispatch(f"0x7e000280 0x7e0202ff {C} 0xdc708000 0x100 0xbf810000", 0x200000)
# s_load_dwordx2 s[2:3], s[0:1], 0; s_waitcnt; v_mov_b32 v0, 0; v_mov_b32 v1, 1
# global_store_dword v0, v1, s[2:3]; s_endpgm
STORE_THROUGH = dispatch("0xf4040080 0xfa000000 0xbf8cc07f 0x7e000280 0x7e020281 0xdc708000 0x20100 "
                         "0xbf810000", 0x200100)


def test_only_what_a_shader_may_write_becomes_unknown():
    done = run_text(f"{MAPPED}; .data {A} [{B} 0]; {STORE_THROUGH}" + wait(C, 1), read=[A, (B, 2)])
    assert (done.result, done.memory) == ("hang", [B, None, 0])


def test_a_pointer_that_a_shader_wrote_may_lead_anywhere():
    done = run_text(f"{MAPPED}; .data {A} [{B} 0]; {STORE}{STORE_THROUGH}" + wait(C, 1))
    assert (done.result, done.notes) == ("finished", ["wait"])
