"""The mapping where the layer can watch the driver write."""

import re

import pytest

from support.capture import (SAMPLES, TEST_PROGRAMS, capture, each_driver, mesa_of, needs_backports,
                             needs_virtual_device)
from support.mapping import calls_and_packets, commands, coverage, size_of, sized_work
from support.program import records, run
from support.stand_ins import capture_with_hang_report

pytestmark = needs_virtual_device
SIZED_CALLS = TEST_PROGRAMS / "sized_calls"
AWKWARD_CALLS = TEST_PROGRAMS / "awkward_calls"
DIRT = 0xC0001001


@each_driver
@pytest.mark.parametrize("chip", ["polaris10", "vega10", "navi10", "navi21", "navi31"])
def test_each_of_10000_draws_and_dispatches_maps_exactly(tmp_path, driver, chip):
    path = capture(tmp_path / "a.pm4cap", SIZED_CALLS, "threads", chip=chip, driver=driver)
    work = sized_work(path)
    assert sorted(size for size, _, _ in work) == list(range(1, 10001))
    assert [size for size, _, call in work if size_of(call) != size] == []
    assert {(packet["evidence"], call["evidence"]) for _, packet, call in work} == {("exact", "exact")}
    total = coverage(path)
    assert (total["inferred"], total["unknown"]) == (0, 0)

    # Each recorder's long command buffer must really have outgrown its first IB.
    ibs = {}
    for size, packet, _ in work:
        if (size - 1) % 2500 < 1800:
            ibs.setdefault((size - 1) // 2500, set()).add(packet["ib"])
    assert [len(each) > 1 for each in ibs.values()] == [True] * 4


def dwords_without_padding_bodies(path):
    lines = run("decode", path, "--format", "jsonl").stdout.splitlines()
    raw = re.compile(r'"va":"(\w+)".*"name":"(\w+)","dwords":(\d+).*"raw":\[([\d,]*)\]')
    packets = [raw.search(line).groups() for line in lines if line.startswith('{"kind":"packet"')]
    bodies = [words for _, name, _, words in packets if name == "NOP"]
    return [packet[:3] if packet[1] == "NOP" else packet for packet in packets], bodies


@each_driver
@pytest.mark.parametrize("program", [(SIZED_CALLS, "serial"), (SAMPLES / "render_to_texture",)],
                         ids=["sized", "sample"])
def test_the_layer_leaves_the_stream_as_it_is(tmp_path, driver, program):
    # RADV 22.3 places shaders differently once it finds a cache of its built-in ones.
    watched = capture(tmp_path / "a.pm4cap", *program, driver=driver, env={"XDG_CACHE_HOME": tmp_path / "a"})
    bare = capture(tmp_path / "b.pm4cap", *program, driver=driver, options=["--no-layer"],
                   env={"XDG_CACHE_HOME": tmp_path / "b"})
    (with_layer, _), (without, bodies) = map(dwords_without_padding_bodies, (watched, bare))
    assert len(without) > 100 and with_layer == without
    if driver == "backports" and program[0] == SIZED_CALLS:
        assert any(str(DIRT) in body for body in bodies), "the IBs did not start out dirty"


def names_in_hang_report(text):
    """For each dword of RADV's listing: the commands that RADV saw starting there."""
    dwords, names = [], []
    for line in re.sub(r"\x1b\[[\d;]*m", "", text).splitlines():
        if re.fullmatch(r"\s+Cmd[\w >-]+:", line):
            names = line.strip(" :").split(" -> ")
        elif re.match(r"[0-9a-f]{8} ", line):
            dwords.append((int(line[:8], 16), names))
            names = []
    return dwords


# RADV names the commands that it implements others with, and leaves out a few that it calls itself.
AS_RADV_NAMES_IT = {
    "vkCmdDispatch": {"CmdDispatchBase"},
    "vkCmdBeginRenderPass": {"CmdBeginRenderPass2", "CmdBeginRendering"},
    "vkCmdNextSubpass": {"CmdNextSubpass2", "CmdEndRendering", "CmdBeginRendering"},
    "vkCmdEndRenderPass": {"CmdEndRenderPass2", "CmdEndRendering"},
}
NOT_NAMED_BY_RADV = {"vkBeginCommandBuffer", "vkEndCommandBuffer", "vkCmdPipelineBarrier2"}


@needs_backports
@pytest.mark.parametrize("program", ["vector_add", "render_to_texture", "events"])
def test_agrees_with_the_names_in_radvs_hang_report(tmp_path, program):
    path = capture_with_hang_report(tmp_path, SAMPLES / program, driver="backports")
    report = names_in_hang_report(next(tmp_path.glob("radv_dumps_*/trace.log")).read_text())
    calls, packets = calls_and_packets(path)
    ib = next(packet["ib"] for packet in packets if packet["command"] is not None)
    current, compared, previous = [], 0, None
    for packet in (packet for packet in packets if packet["ib"] == ib and packet["command"] is not None):
        header, starting = report[packet["offset"]]
        assert header == packet["raw"][0]
        name, is_first = calls[packet["command"]]["name"], packet["command"] != previous
        current = starting if starting or is_first else current
        previous = packet["command"]
        if name in NOT_NAMED_BY_RADV:
            assert is_first or not starting, (packet["offset"], name, starting)
            continue
        if not current and "RenderPass" in name:
            continue  # Its layout transitions are a CmdPipelineBarrier2.
        expected = AS_RADV_NAMES_IT.get(name, set()) | {name[2:], name[2:] + "2"}
        assert current and current[-1] in expected, (packet["offset"], name, current)
        compared += 1

    assert compared > 15


@each_driver
@pytest.mark.parametrize("from_thread", ["0", "1"])
def test_submissions_are_tied_to_their_submits(tmp_path, driver, from_thread):
    path = capture(tmp_path / "a.pm4cap", AWKWARD_CALLS, "batches", driver=driver,
                   env={"MESA_VK_ENABLE_SUBMIT_THREAD": from_thread})
    work = sized_work(path)
    assert all(size_of(call) == size and packet["evidence"] == "exact" for size, packet, call in work)
    submits = [call for call in records("commands", path, kind="queue_call") if "Submit" in call["name"]]
    sizes = [[size for size, packet, _ in work if packet["submission"] in call["submissions"]]
             for call in submits]
    assert sizes == [[1, 2, 3], [4], [1], []]
    assert len(submits[0]["submissions"]) == (1 if mesa_of(driver) >= 25 else 2)  # 22 does not merge.
    signal = submits[1]["args"]["pSubmits"][0]["pSignalSemaphoreInfos"][0]
    assert (submits[1]["object_names"][signal["semaphore"]], signal["value"]) == ("done", 7)
    threads = {submission["thread"] for submission in records("commands", path, kind="submission")}
    assert len(threads) == (2 if from_thread == "1" else 1)


@each_driver
def test_a_command_that_bypasses_the_layer_shows_as_unknown(tmp_path, driver):
    calls, packets = calls_and_packets(capture(tmp_path / "a.pm4cap", AWKWARD_CALLS, "bypass", driver=driver))
    work = [(p["fields"]["dim_x"], calls[p["command"]]["name"])
            for p in packets if p["name"] == "DISPATCH_DIRECT"]
    assert work == [(1, "vkCmdDispatch"), (2, "unknown"), (2, "unknown"), (3, "vkCmdDispatch")] * 2


@each_driver
def test_the_drivers_own_draws_and_dispatches_are_internal_work(tmp_path, driver):
    # GFX12 needs no work to change a layout.
    path = capture(tmp_path / "a.pm4cap", SAMPLES / "render_to_texture", chip="navi21", driver=driver)
    calls, packets = calls_and_packets(path)
    work = [(calls[p["command"]]["name"], p.get("internal", False))
            for p in packets if p["category"] in ("draw", "dispatch")]
    assert [name for name, is_internal in work if not is_internal] == ["vkCmdDraw"] * 2
    assert {("vkCmdPipelineBarrier2", True), ("vkCmdCopyImageToBuffer", True)} <= set(work)
    copy = next(call for call in commands(path) if call["name"] == "vkCmdCopyImageToBuffer")
    assert copy["internal_dispatches"] == 1


@each_driver
def test_late_state_is_linked_to_the_call_that_set_it(tmp_path, driver):
    # On GFX12 one packet holds what several calls set.
    path = capture(tmp_path / "a.pm4cap", SAMPLES / "vector_add", chip="navi21", driver=driver)
    calls, packets = calls_and_packets(path)
    late = [p for p in packets if p["command"] is not None and calls[p["command"]]["name"] == "vkCmdDispatch"]

    def causes(test):
        chosen = [packet for packet in late if any(test(r["name"], r["value"]) for r in packet["registers"])]
        return [calls[packet["caused_by"]] for packet in chosen]

    def named(wanted):
        return [call for call in calls.values() if call["name"] == wanted]

    assert causes(lambda name, _: name == "COMPUTE_PGM_LO") == named("vkCmdBindPipeline")
    assert causes(lambda name, value: "USER_DATA" in name and value == 4096) == named("vkCmdPushConstants")
    pointers = causes(lambda name, value: "USER_DATA" in name and value != 4096)
    assert pointers == named("vkCmdBindDescriptorSets")
    assert not any("caused_by" in packet for packet in late if packet["category"] in ("sync", "dispatch"))
