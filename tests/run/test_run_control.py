"""Waits, conditions, jumps and loops, and queues that wait for each other."""

import operator

import pytest

from support.program import run
from support.run import A, B, C, IB, IB2, IB3, MAPPED, copy, release, run_text, wait, write

COMPARE = {"LESS": operator.lt, "LESS_EQUAL": operator.le, "EQUAL": operator.eq, "NOT_EQUAL": operator.ne,
           "GREATER_EQUAL": operator.ge, "GREATER": operator.gt}


@pytest.mark.parametrize("function", COMPARE)
@pytest.mark.parametrize("value", [1 << 32, (1 << 63) + 5, (1 << 63) + (1 << 32)])
def test_64_bits_compare_without_a_sign(function, value):
    reference = (1 << 63) + 5
    done = run_text(write(A, value & 0xffffffff, value >> 32)
                    + f"WAIT_REG_MEM64 mem_poll_addr={A} function={function} reference={reference}")
    assert (done.result, done.evidence) == ("finished" if COMPARE[function](value, reference) else "hang",
                                            "exact")


def test_a_hang_names_each_queue_and_who_wrote():
    done = run_text(MAPPED + "\n" + write(B, 7) + wait(A, 1) + write(B, 1)
                    + f".queue sdma; .ib; POLL_REGMEM addr={B} value=1; FENCE addr={A} data=1")
    assert (done.result, done.packet, done.offset) == ("hang", "WAIT_REG_MEM", 5)
    assert [(one["queue"], one["address"], one["value"], one["writer"] and one["writer"]["packet"])
            for one in done.stuck] == [("compute", hex(A), 0, None), ("sdma", hex(B), 7, "WRITE_DATA")]


@pytest.mark.parametrize("mapped", ["", MAPPED])
def test_queues_take_turns(mapped):
    ping = "".join(wait(A, 2 * turn + 1) + release(A, 2 * turn + 2) for turn in range(20))
    pong = "".join(write(A, 2 * turn + 1) + wait(A, 2 * turn + 2) for turn in range(20))
    done = run_text(f"{mapped}\n{ping}.queue compute 1; .ib\n{pong}", read=[A])
    assert (done.result, done.notes, done.memory, done.doubts) == ("finished", [], [40], ["queues"])


def test_a_later_job_of_the_same_queue_ends_no_wait():
    done = run_text(MAPPED + "\n" + wait(A, 1) + ".ib\n" + write(A, 1))
    assert (done.result, done.finished, done.submissions) == ("hang", 0, 2)


def test_what_is_not_known_is_assumed_unless_no_value_passes():
    done = run_text(wait(A, 1) + f"COND_EXEC addr={A} exec_count=5\n" + write(B, 1)
                    + "WAIT_REG_MEM reg_poll_addr=GRBM_STATUS reference=0", read=[B])
    assert (done.result, done.evidence, done.memory) == ("finished", "inferred", [1])
    assert done.notes == ["wait", "condition", "register"]
    never = run_text(wait(A, 0x100, mask=0xff))
    assert (never.result, never.evidence) == ("hang", "exact")


def test_an_sdma_poll_may_give_up():
    done = run_text(f"{MAPPED}; POLL_REGMEM addr={A} value=1 retry_count=10", queue="sdma")
    assert (done.result, done.notes) == ("finished", ["gave-up"])


def test_a_lock_and_a_semaphore():
    lock = f"ATOMIC_MEM atomic=CMPSWAP_RTN_32 command=LOOP_UNTIL_COMPARE_SATISFIED addr={A} src_data=1\n"
    assert run_text(f"{MAPPED}\n{lock}{lock}").offset == 9
    assert run_text(f"{MAPPED}\n{lock}{lock}.queue compute 1; .ib\n" + write(A, 0), read=[A]).memory == [1]
    signal, take = (f"MEM_SEMAPHORE address={A} sem_sel={name}_SEMAPHORE\n" for name in ("SIGNAL", "WAIT"))
    done = run_text(f"{MAPPED}\n{signal}{signal}{take}{take}{take}", gpu="polaris10", read=[A])
    assert (done.result, done.offset, done.memory) == ("hang", 12, [0])


@pytest.mark.parametrize("low, high, operation, wanted, runs", [
    (0, 0, "BOOL64", 1, False), (0, 1, "BOOL64", 1, True), (0, 1, "BOOL32", 1, False),
    (5, 0, "BOOL32", 1, True), (0, 0, "BOOL32", 0, True), (5, 0, "BOOL64", 0, False)])
def test_predication(low, high, operation, wanted, runs):
    done = run_text(f"""{MAPPED}; .data {A} [{low} {high}]
        SET_PREDICATION pred_op={operation} start_addr={A} pred_bool={wanted}
        DRAW_INDEX_AUTO index_count=3 predicate=1; DRAW_INDEX_AUTO index_count=6
        SET_PREDICATION pred_op=CLEAR_PREDICATE; DRAW_INDEX_AUTO index_count=9 predicate=1""", queue="gfx")
    assert (done.draws, done.notes) == (2 + runs, [])


def test_sdma_runs_what_follows_only_on_its_reference():
    text = f"{MAPPED}; COND_EXE addr={A} reference={{}} exec_count=4; FENCE addr={B} data=1"
    assert [run_text(text.format(value), queue="sdma", read=[B]).memory for value in (0, 1)] == [[1], [0]]


def test_a_call_returns_and_a_chain_does_not():
    done = run_text(f"""{MAPPED}; INDIRECT_BUFFER ib_base={IB} ib_size=9; {copy(A, C)}
        .ib {IB}; INDIRECT_BUFFER ib_base={IB2} ib_size=5 chain=1; {write(B, 1)}
        .ib {IB2}; {write(A, 2)}""", read=[A, B, C])
    assert (done.evidence, done.memory) == ("exact", [2, 0, 2])


def test_an_ib_that_packets_wrote_runs():
    # WRITE_DATA of 42 to A, by hand.
    done = run_text(write(IB, 0xc0033700, 0x100500, A, 0, 42) + f"INDIRECT_BUFFER ib_base={IB} ib_size=5",
                    read=[A])
    assert (done.evidence, done.memory) == ("exact", [42])


def test_a_missing_ib_may_have_done_anything():
    done = run_text(write(A, 1) + f"INDIRECT_BUFFER ib_base={IB} ib_size=8\n" + wait(A, 2), read=[A])
    assert (done.result, done.notes, done.memory) == ("finished", ["missing-ib", "wait"], [None])


def loop(body, dwords, branch):
    size = dwords + 14
    return (f"{MAPPED}; INDIRECT_BUFFER ib_base={IB} ib_size={size}\n{write(C, 1)}.ib {IB}\n{body}\n"
            f"COND_INDIRECT_BUFFER {branch} ib_base1={IB} ib_size1={size}\n")


COUNT = f"ATOMIC_MEM atomic=ADD_64 addr={A} src_data=1"


@pytest.mark.parametrize("branch, rounds", [
    ("function=LESS reference=5000", 5000), ("function=EQUAL reference=0 mask=0x1000", 4096)])
def test_a_loop_that_counts_ends(branch, rounds):
    done = run_text(loop(COUNT, 9, f"compare_addr={A} {branch}"), read=[A, C])
    assert (done.result, done.evidence, done.memory) == ("finished", "exact", [rounds, 1])


@pytest.mark.parametrize("queue", ["gfx", "compute"])
@pytest.mark.parametrize("body, dwords, evidence", [("NOP", 1, "exact"), (COUNT, 9, "inferred"),
                                                    (release(A, 1), 8, "inferred")])
def test_a_loop_that_waits_for_nobody_is_a_hang(queue, body, dwords, evidence):
    done = run_text(loop(body, dwords, f"compare_addr={B} reference=0"), queue=queue)
    assert (done.result, done.packet, done.evidence) == ("hang", "COND_INDIRECT_BUFFER", evidence)
    assert (done.stuck[0]["cause"], done.stuck[0]["address"]) == ("loop", hex(B))
    assert done.packets < 1000


def test_a_loop_that_waits_for_another_queue_ends():
    other = ".queue compute 1; .ib\n" + wait(A, 3, function="GREATER") + release(B, 1)
    assert run_text(loop(COUNT, 9, f"compare_addr={B} reference=0") + other, read=[C]).memory == [1]


def test_a_loop_on_an_unknown_value_is_assumed_to_end():
    done = run_text(loop("NOP", 1, f"compare_addr={B} reference=0").replace(MAPPED + ";", ""), read=[C])
    assert (done.result, done.notes, done.memory) == ("finished", ["condition"], [1])


@pytest.mark.parametrize("chain, cause", [(1, "loop"), (0, "too-deep")])
def test_an_ib_that_leads_to_itself(chain, cause):
    jump = f"INDIRECT_BUFFER ib_base={IB} ib_size=4 chain={chain}"
    done = run_text(f"{jump}; .ib {IB}; {jump}", queue="gfx")
    assert (done.result, done.va, done.stuck[0]["cause"]) == ("hang", hex(IB), cause)


def test_rewind_waits_for_its_bit_and_fetches_again():
    text = f"{MAPPED}; INDIRECT_BUFFER ib_base={IB} ib_size=7; .ib {IB}; REWIND; {write(A, 1)}"
    assert run_text(text).packet == "REWIND"
    patch = ".queue compute 1; .ib\n" + write(IB + 24, 2) + write(IB + 4, 1 << 31)
    assert run_text(text + patch, read=[A]).memory == [2]


def test_the_constant_engine_runs_beside_the_draw_engine():
    constant = f""".ib constant_engine
        WRITE_CONST_RAM offset=16 [1]; DUMP_CONST_RAM offset=16 num_dw=1 addr={A}
        INCREMENT_CE_COUNTER cntrsel=1; WAIT_ON_DE_COUNTER_DIFF diff=1
        WRITE_CONST_RAM offset=16 [2]; DUMP_CONST_RAM offset=16 num_dw=1 addr={A}
        INCREMENT_CE_COUNTER cntrsel=1"""
    draw = f".ib; WAIT_ON_CE_COUNTER; {copy(A, B)} INCREMENT_DE_COUNTER; WAIT_ON_CE_COUNTER; {copy(A, C)}"
    text = f".submission; {constant}\n{draw}"
    done = run_text(text, queue="gfx", read=[B, C])
    assert (done.result, done.memory) == ("finished", [1, 2])
    stuck = run_text(text.replace("INCREMENT_DE_COUNTER; WAIT_ON_CE_COUNTER", "INCREMENT_DE_COUNTER;" * 2
                                  + "WAIT_ON_CE_COUNTER"), queue="gfx").stuck
    assert [(one["packet"], one["cause"]) for one in stuck] == [("WAIT_ON_CE_COUNTER", "counter")]


@pytest.mark.parametrize("dwords", ["c0033700 00100500 00100000 0", "c0000100 0", "c0012d00 3 2"])
def test_a_packet_that_the_queue_cannot_run_stops_it(dwords):
    done = run("run", "-", "--gpu", "navi21", "--queue", "compute", "--input-format", "hex", status=1,
               input=" ".join(word.zfill(8) for word in ("c0004600 407 " + dwords).split()))
    assert "hang (inferred) after 1 packet" in done.stdout and "at dword 2" in done.stdout


def test_two_loops_that_only_wake_each_other_are_a_hang():
    second = loop(COUNT, 9, f"compare_addr={C} reference=0").replace(str(IB), str(IB2)).replace(MAPPED + ";",
                                                                                                "")
    done = run_text(loop(COUNT, 9, f"compare_addr={B} reference=0") + ".queue compute 1; .ib\n" + second)
    assert [one["cause"] for one in done.stuck] == ["loop", "loop"] and done.packets < 2000


def test_a_loop_may_count_for_another_queue():
    other = ".queue compute 1; .ib\n" + wait(A, 600, function="GREATER") + write(B, 1)
    assert run_text(loop(COUNT, 9, f"compare_addr={B} reference=0") + other, read=[C]).memory == [1]


@pytest.mark.parametrize("queue, text", [
    ("compute", f".raw 0xc0023f00 {IB} 0 1; .ib {IB}; NOP"),
    ("compute", f".raw 0xc0071e00 111 {A + 2} 0 1 0 0 0 0"),
    ("gfx", f".ib {IB}; INDIRECT_BUFFER ib_base={IB2} ib_size=4; .ib {IB2};"
            f"INDIRECT_BUFFER ib_base={IB3} ib_size=1; .ib {IB3}; NOP"),
    ("gfx", f"COND_EXEC addr={A} exec_count=95; NOP"),
])
def test_a_packet_that_is_not_valid_is_no_clean_finish(queue, text):
    done = run_text(f"{MAPPED}; {text}", queue=queue)
    assert (done.evidence, done.notes) == ("inferred", ["invalid"])
