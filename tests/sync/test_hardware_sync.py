"""`pm4 barriers` on streams without Vulkan data."""

import random

import pytest

from support.program import REFERENCE, needs_reference, records, run, write_dwords
from sync import streams as s

EVERYTHING = ["vertex_shaders", "pixel_shaders", "target_writes", "compute_shaders"]
FENCE = 0x1000


def analyse(gpu, *packets, queue="gfx"):
    found = records("barriers", "-", "--gpu", gpu, "--queue", queue, "--input-format", "hex",
                    input=s.as_hex(*packets))
    effects = [record["effect"] for record in found if record["kind"] == "sync"]
    return effects, [record for record in found if record["kind"] == "pairing"]


def ends(pairings):
    return [(pairing["signal"]["index"], pairing["wait"]["index"]) for pairing in pairings]


def test_work_separates_groups_and_both_partial_flushes_drain():
    pixel, compute = s.event(s.PS_PARTIAL_FLUSH), s.event(s.CS_PARTIAL_FLUSH)
    effects, _ = analyse("gfx10.3", pixel, s.DISPATCH, compute, s.DISPATCH, pixel, compute)
    assert [effect["drains"] for effect in effects] == [False, False, True]


def test_the_pfp_waits_only_for_what_the_me_awaited_before_it_synced():
    [effect], _ = analyse("gfx10.3", s.event(s.VS_PARTIAL_FLUSH), s.PFP_SYNC_ME, s.event(s.CS_PARTIAL_FLUSH))
    assert effect["waits"] == {"vertex_shaders": "pfp", "compute_shaders": "me"}


def test_a_release_waits_for_nothing_by_itself():
    [effect], _ = analyse("gfx10.3", s.release(s.CACHE_FLUSH_AND_INV_TS, FENCE, 1))
    assert (effect["waits"], effect["stall"], effect["drains"]) == ({}, None, False)
    assert effect["not_awaited"] == ["color", "color_metadata", "depth", "depth_metadata"]
    assert effect["signals_after"] == EVERYTHING


def test_an_awaited_release_drains():
    [effect], [pairing] = analyse("gfx10.3", s.release(s.CACHE_FLUSH_AND_INV_TS, FENCE, 1), s.wait(FENCE, 1))
    assert effect["waits"] == dict.fromkeys(EVERYTHING, "me")
    assert effect["drains"] and effect["not_awaited"] == [] and pairing["evidence"] == "exact"


def test_work_between_a_release_and_its_wait_is_not_awaited():
    release = s.release(s.BOTTOM_OF_PIPE_TS, FENCE, 1)
    effects, [pairing] = analyse("gfx9", release, s.DISPATCH, s.wait(FENCE, 1))
    assert pairing["overlapped"] == 1
    assert effects[1]["waits"] == {} and not effects[1]["drains"]
    assert effects[1]["waits_up_to_signal"] == dict.fromkeys(EVERYTHING, "me")


@pytest.mark.parametrize("wait, expected", [
    (s.wait(FENCE, 3), [(2, 3)]),
    (s.wait(FENCE, 2, s.GREATER_EQUAL), [(1, 3)]),
    (s.wait(FENCE, 4), []),
    (s.wait(FENCE + 4, 3), []),
])
def test_a_wait_pairs_with_the_first_write_that_ends_it(wait, expected):
    releases = [s.release(s.CS_DONE, FENCE, value) for value in (1, 2, 3)]
    [effect], pairings = analyse("gfx10.3", *releases, wait)
    assert ends(pairings) == expected
    assert effect["outside_wait"] == (None if expected else "me")


def test_each_pws_counter_has_its_own_distance():
    events = (s.BOTTOM_OF_PIPE_TS, s.CS_DONE, s.BOTTOM_OF_PIPE_TS)
    releases = [s.release(event | s.PWS_ENABLE) for event in events]
    _, pairings = analyse("gfx11", *releases, s.release(s.BOTTOM_OF_PIPE_TS, FENCE, 1),
                          s.pws_acquire(s.CP_ME, distance=1), s.pws_acquire(s.CP_ME, s.CS_SELECT),
                          s.pws_acquire(s.CP_ME), s.pws_acquire(s.CP_ME, s.PS_SELECT))
    assert ends(pairings) == [(0, 4), (1, 5), (2, 6)]


def test_a_wait_late_in_the_pipeline_is_no_drain():
    [effect], _ = analyse("gfx11", s.release(s.BOTTOM_OF_PIPE_TS | s.PWS_ENABLE), s.pws_acquire(s.PRE_DEPTH),
                          s.acquire(1 << 8))
    assert effect["waits"] == dict.fromkeys(EVERYTHING, "depth_tests") and not effect["drains"]


def test_a_pairing_across_a_missing_ib_is_inferred():
    call = s.packet(0x3F, 0x4000, 0, 8)
    _, [pairing] = analyse("gfx10.3", s.release(s.CS_DONE, FENCE, 1), call, s.wait(FENCE, 1))
    assert pairing["evidence"] == "inferred"


def test_conditions_and_unknown_events_are_admitted():
    [effect], _ = analyse("gfx9", s.packet(0x22, 0x2000, 0, 0, 2), s.event(s.CS_PARTIAL_FLUSH), s.event(0))
    assert effect["conditional"] and effect["incomplete"]


def test_text_names_the_drain_and_the_partners():
    stream = s.as_hex(s.release(s.BOTTOM_OF_PIPE_TS, FENCE, 1), s.wait(FENCE, 1), s.PFP_SYNC_ME)
    text = run("barriers", "-", "--gpu", "gfx10", "--queue", "gfx", input=stream).stdout
    for phrase in ("Sync at dword 0 - drains the pipeline",
                   "the PFP waits for all earlier draws and dispatches",
                   "awaited by WAIT_REG_MEM at dword 8", "signalled by RELEASE_MEM at dword 0"):
        assert phrase in text


@pytest.mark.parametrize("gpu", ["gfx6", "gfx8", "gfx9", "gfx10.3", "gfx11", "gfx12"])
@pytest.mark.parametrize("queue", ["gfx", "compute"])
def test_any_packet_body_is_survived(tmp_path, gpu, queue):
    generator = random.Random(4)
    dwords = []
    for opcode in range(0x11, 0x100):
        for length in list(range(1, 14)) * 2:
            body = [generator.getrandbits(32) & generator.getrandbits(32) for _ in range(length)]
            dwords += s.packet(opcode, *body) + s.event(s.CS_PARTIAL_FLUSH)
    noise = write_dwords(tmp_path / "noise.bin", dwords)
    arguments = [noise, "--gpu", gpu, "--queue", queue, "--input-format", "raw"]
    assert "sync packets" in run("barriers", *arguments).stdout
    assert "compute shaders" in run("decode", "--brief", *arguments).stdout


@needs_reference
def test_every_wait_of_real_drivers_finds_its_signal():
    paired = 0
    for path in sorted((REFERENCE / "corpus" / "streams").glob("*.bin")):
        queue = "compute" if "computequeue" in path.name else "gfx"
        found = records("barriers", path, "--gpu", path.name.split("-")[1], "--queue", queue)
        paired += sum(record["kind"] == "pairing" for record in found)
        for effect in (record["effect"] for record in found if record["kind"] == "sync"):
            assert effect["outside_wait"] is None and not effect["incomplete"], path
    assert paired > 100


@needs_reference
def test_the_kernel_waits_for_the_fence_of_the_job_before():
    ring = REFERENCE / "corpus" / "dumps" / "ring" / "bc250-gfx-radv.bin"
    pairings = records("barriers", ring, "--submissions", "1", kind="pairing")
    assert [(one["signal"]["submission"], one["wait"]["submission"]) for one in pairings] == [(0, 1)]


@needs_reference
def test_gfx12_flushes_render_targets_by_pixel_wait_sync():
    cube = REFERENCE / "corpus" / "streams" / "radv26-gfx1201-cube.bin"
    found = records("barriers", cube, "--gpu", "gfx1201")
    flushes = [one for one in found if one["kind"] == "sync" and "depth" in one["effect"]["writes_back"]]
    assert flushes
    for flush in flushes:
        names = [packet["name"] for packet in flush["packets"]]
        assert names[-3:] == ["RELEASE_MEM", "ACQUIRE_MEM", "PFP_SYNC_ME"]
        assert flush["effect"]["drains"] and set(flush["effect"]["writes_back"]) <= {"color", "depth", "l2"}
