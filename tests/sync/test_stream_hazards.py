"""Hazards in streams with no API. Who uses which cache is as Mesa's si_barrier.c says."""

import itertools

import pytest

from support.hazard_streams import DATA, GENERATIONS, OTHER, accesses, dispatch, dma, prologue
from support.program import records, run

WRITERS = ["store", "dma write", "packet write"]
CS_FLUSH = "EVENT_WRITE event_type=CS_PARTIAL_FLUSH"
INVALIDATE = "ACQUIRE_MEM glv_inv=1 gl1_inv=1"
RELEASE = "RELEASE_MEM event_type=BOTTOM_OF_PIPE_TS address=0x9000 data=7"
AWAIT = "WAIT_REG_MEM mem_poll_addr=0x9000 reference=7"
STORE, LOAD = dispatch("gfx10.3", "store"), dispatch("gfx10.3", "load")


def stream(tmp_path, gpu, *statements, queue="gfx"):
    head = f".pm4s 1\n.gpu {gpu}\n.queue sdma\n" if queue == "sdma" else prologue(gpu, queue)
    (tmp_path / "a.pm4s").write_text(head + "\n".join(statements) + "\n")
    return tmp_path / "a.pm4s"


def hazards(tmp_path, gpu, *statements, queue="gfx"):
    *found, summary = records("check", stream(tmp_path, gpu, *statements, queue=queue), status=None)
    assert summary["packets"] >= len(statements)
    return [finding for finding in found if finding["rule"].startswith("hazard-")]


def missing(tmp_path, gpu, *statements, **options):
    """The steps that the one hazard lacks, as a set of words. Empty without a hazard."""
    found = hazards(tmp_path, gpu, *statements, **options)
    assert len(found) <= 1
    steps = found[0]["missing"] if found else {}
    return ({steps["wait"], steps["pfp_sync"] and "pfp", *(f"write {name}" for name in steps["write_back"]),
             *steps["invalidate"]} - {None, False} if steps else set())


@pytest.mark.parametrize("queue", ["gfx", "compute"])
@pytest.mark.parametrize("gpu", GENERATIONS)
def test_the_packets_that_a_finding_gives_mend_it(tmp_path, gpu, queue):
    made = accesses(gpu)
    if queue == "compute":
        del made["arguments"]
    mended = 0
    for first, second in itertools.product(made, repeat=2):
        found = hazards(tmp_path, gpu, made[first], made[second], queue=queue)
        if first not in WRITERS and second not in WRITERS:
            assert found == []
        elif "store" == first or (second == "store" and "packet" not in first and first != "arguments"):
            assert found, (first, second)
        for finding in found[:1]:
            packets = finding["fix"].removeprefix("put between them: ")
            assert hazards(tmp_path, gpu, made[first], packets, made[second], queue=queue) == [], packets
            mended += 1
    assert mended >= 18


@pytest.mark.parametrize("gpu, reader, steps", [
    ("gfx8", "load", {"vector"}), ("gfx9", "scalar load", {"scalar"}), ("gfx10.3", "load", {"vector", "gl1"}),
    ("gfx11", "scalar load", {"scalar", "gl1"}), ("gfx12", "load", {"vector"}),
    ("gfx8", "arguments", {"write l2", "pfp"}), ("gfx9", "arguments", {"pfp"}),
    ("gfx11", "arguments", {"pfp"}), ("gfx12", "arguments", {"write l2", "pfp"}),
    ("gfx8", "dma read", {"write l2"}), ("gfx9", "dma read", set()),
    ("gfx12", "dma read", {"write l2"}), ("gfx10.3", "packet read", set())])
def test_what_a_wait_for_a_shader_leaves_undone(tmp_path, gpu, reader, steps):
    made = accesses(gpu)
    assert missing(tmp_path, gpu, made["store"], CS_FLUSH, made[reader]) == steps


def test_a_dma_through_l2_needs_no_write_back_on_gfx8(tmp_path):
    assert missing(tmp_path, "gfx8", dispatch("gfx8", "store"), CS_FLUSH, dma(DATA, OTHER, 3 << 29)) == set()


@pytest.mark.parametrize("between, steps", [
    ([CS_FLUSH, INVALIDATE], set()),
    ([INVALIDATE, CS_FLUSH], {"vector", "gl1"}),
    (["EVENT_WRITE event_type=PS_PARTIAL_FLUSH", INVALIDATE], {"compute_shaders"}),
    ([RELEASE + " glv_inv=1 gl1_inv=1", AWAIT], set()),
    ([RELEASE + " glv_inv=1 gl1_inv=1", CS_FLUSH], {"vector", "gl1"}),
    ([RELEASE, INVALIDATE, AWAIT], {"vector", "gl1"}),
    ([RELEASE, AWAIT, INVALIDATE], set()),
    ([CS_FLUSH, INVALIDATE + f" gl1_range=RANGE coher_base={DATA} coher_size=0x1000"], set()),
    ([CS_FLUSH, INVALIDATE + f" gl1_range=RANGE coher_base={OTHER} coher_size=0x1000"], {"vector", "gl1"}),
    # Whoever ends the wait, or whatever the missing IB holds, may order them.
    ([AWAIT], set()),
    (["INDIRECT_BUFFER ib_base=0x700000 ib_size=8"], set())])
def test_steps_count_only_in_order(tmp_path, between, steps):
    assert missing(tmp_path, "gfx10.3", STORE, *between, LOAD) == steps


def test_a_wait_covers_work_only_up_to_its_signal(tmp_path):
    assert missing(tmp_path, "gfx10.3", RELEASE, STORE, AWAIT, INVALIDATE, LOAD) == {"compute_shaders"}


def test_a_cache_is_stale_after_an_upload_only_if_it_may_hold_the_bytes(tmp_path):
    upload = dma(OTHER, DATA, 1 << 31)
    assert missing(tmp_path, "gfx10.3", LOAD, CS_FLUSH, INVALIDATE, upload, LOAD) == set()
    assert missing(tmp_path, "gfx10.3", LOAD, CS_FLUSH, upload, LOAD) == {"vector", "gl1"}


def test_a_copy_reads_an_earlier_copy_only_with_raw_wait(tmp_path):
    first = dma(OTHER, DATA)
    assert missing(tmp_path, "gfx9", first, dma(DATA, OTHER + 0x1000)) == {"cp_dma"}
    assert missing(tmp_path, "gfx9", first, dma(DATA, OTHER + 0x1000, command=1 << 30)) == set()
    assert missing(tmp_path, "gfx9", first, dma(DATA + 256, OTHER + 0x1000)) == set()


def test_sdma_needs_a_nop_between_copies(tmp_path):
    copies = [f"COPY_LINEAR src_addr={one} dst_addr={other} count=64"
              for one, other in ((OTHER, DATA), (DATA, OTHER + 0x1000))]
    [finding] = hazards(tmp_path, "gfx10.3", *copies, queue="sdma")
    assert (finding["rule"], finding["fix"]) == ("hazard-read-after-write", "put between them: NOP")
    assert hazards(tmp_path, "gfx10.3", copies[0], "NOP", copies[1], queue="sdma") == []


def test_a_target_must_be_written_back_before_a_copy_reads_it(tmp_path):
    draw = (f".set CB_COLOR0_BASE={DATA >> 8} CB_COLOR0_BASE_EXT=0 CB_COLOR0_VIEW=0 CB_COLOR0_ATTRIB=0"
            " CB_COLOR0_INFO={FORMAT=COLOR_8_8_8_8} CB_COLOR0_ATTRIB2={MIP0_HEIGHT=31 MIP0_WIDTH=31}"
            " CB_COLOR0_ATTRIB3={RESOURCE_TYPE=1} CB_TARGET_MASK=15 CB_SHADER_MASK=15 CB_BLEND0_CONTROL=0"
            " CB_COLOR_CONTROL={MODE=CB_NORMAL ROP3=ROP3_COPY}; .raw 0xc0012d00 3 2")
    copy = dma(DATA, OTHER)
    assert missing(tmp_path, "gfx10.3", draw, draw) == set()
    assert missing(tmp_path, "gfx10.3", draw, RELEASE, AWAIT, copy) == {"write color"}
    flush = RELEASE.replace("BOTTOM_OF_PIPE_TS", "CACHE_FLUSH_AND_INV_TS_EVENT")
    assert missing(tmp_path, "gfx10.3", draw, flush, AWAIT, copy) == set()
    [finding] = hazards(tmp_path, "gfx10.3", draw, copy)
    packets = finding["fix"].removeprefix("put between them: ").replace("FENCE", "0x9000")
    assert hazards(tmp_path, "gfx10.3", draw, packets, copy) == []


def test_a_finding_names_both_accesses(tmp_path):
    [finding] = hazards(tmp_path, "gfx10.3", dma(OTHER, DATA), accesses("gfx10.3")["packet read"])
    assert finding["earlier"] == {"submission": 0, "index": 0, "offset": 0, "name": "DMA_DATA",
                                  "agent": "dma"}
    assert (finding["packet"], finding["address"], finding["evidence"]) == ("COPY_DATA", hex(DATA), "exact")
    assert (finding["earlier_command"], finding["resource"], finding["command"]) == (None, None, None)


def test_work_without_its_code_is_counted_and_not_judged(tmp_path):
    path = stream(tmp_path, "gfx10.3", STORE.replace("COMPUTE_PGM_HI=0", "COMPUTE_PGM_HI=1"), LOAD)
    *findings, summary = records("check", path, status=None)
    assert not [one for one in findings if one["rule"].startswith("hazard-")]
    assert summary["unjudged_work"] == 1


def test_pairs_show_the_packets_that_order_them(tmp_path):
    path = stream(tmp_path, "gfx10.3", STORE, CS_FLUSH, "PFP_SYNC_ME", INVALIDATE, LOAD)
    names = {packet["index"]: packet["name"] for packet in records("decode", path, kind="packet")}
    [pair] = records("barriers", path, "--pairs")
    assert [names[packet["index"]] for packet in pair["ordered_by"]] == ["EVENT_WRITE", "ACQUIRE_MEM"]
    assert not pair["hazard"] and "ordered by packet:0:" in run("barriers", path, "--pairs").stdout


def test_a_hazard_is_found_after_more_accesses_than_are_remembered(tmp_path):
    copies = [dma(OTHER, 0x1000000 + 256 * i) for i in range(70000)]
    assert missing(tmp_path, "gfx10.3", *copies, dma(0x1000000 + 256 * 69000, DATA)) == {"cp_dma"}


def test_the_fix_for_reading_a_fence_too_early_is_a_wait_for_its_value(tmp_path):
    read = "COPY_DATA src_addr=0x9000 dst_addr=0xa000"
    [hazard] = hazards(tmp_path, "gfx10.3", RELEASE, read)
    assert "WAIT_REG_MEM" in hazard["fix"] and "shaders" not in hazard["message"]
    assert not hazards(tmp_path, "gfx10.3", RELEASE, AWAIT, read)
