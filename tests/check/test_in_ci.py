"""Budgets, baselines, counts by label, and text that is the same from run to run."""

import re

import pytest

from support.capture import (SOFTWARE_PRESENT, TEST_PROGRAMS, capture, display, each_driver,  # noqa: F401
                             needs_program, needs_virtual_device)
from support.program import records, run

PROGRAM = TEST_PROGRAMS / "indirect_counts"
DRAIN = "DISPATCH_DIRECT dim_x=1\nEVENT_WRITE event_type=CS_PARTIAL_FLUSH\n"
GRAPHICS_FLUSH = "EVENT_WRITE event_type=PS_PARTIAL_FLUSH\n"


def frames(*bodies):
    text = "".join(f".submission frame={i}\n{body}" for i, body in enumerate(bodies))
    return ".gpu navi21\n.queue compute\n" + text


def found(text, *options, status):
    return records("check", "-", *options, kind="finding", input=text, status=status)


@pytest.mark.parametrize("budget, most", [("drains", 3), ("dwords", 21), ("Dispatches", 3)])
def test_a_budget_holds_each_frame(budget, most):
    text = frames(DRAIN * 2, DRAIN * 3, DRAIN)
    assert found(text, "--budget", f"{budget}={most}", status=0) == []
    (finding,) = found(text, "--budget", f"{budget}={most - 1}", status=1)
    assert finding["rule"] == "over-budget" and f"frame 1 has {most}," in finding["message"]
    assert found(text, "--budget", f"{budget}={most - 1}", "--frames", "2", status=0) == []


def test_budgets_say_how_many_frames_are_over():
    text = frames(DRAIN * 2, DRAIN * 3, DRAIN)
    options = ["--budget", "drains=1,decompressions=0"]
    uses = records("check", "-", *options, kind="budget", input=text, status=1)
    assert [(use["most"], use["frame"], use["frames_over"]) for use in uses] == [(3, 1, 2), (0, 0, 0)]
    assert [f["submission"] for f in found(text, *options, "--repeats", status=1)] == [0, 1]


def test_an_input_without_frames_is_one():
    text = ".gpu navi21\n.queue compute\n" + DRAIN + ".ib\n" + DRAIN
    assert "the input has 2" in found(text, "--budget", "drains=1", status=1)[0]["message"]


@pytest.mark.parametrize("budget, words", [("drain=1", "did you mean drains"), ("drains", "FIGURE=N"),
                                           ("drains=-1", "FIGURE=N")])
def test_a_bad_budget_is_refused(budget, words):
    assert words in run("check", "-", "--budget", budget, input=frames(DRAIN), status=2).stderr


def test_a_baseline_accepts_what_it_knows_and_no_more(tmp_path):
    known = tmp_path / "known.txt"
    unmapped = ".map 0x1000+4096\nWRITE_DATA dst_mem_addr={} [1]\n"
    text = frames(GRAPHICS_FLUSH + unmapped.format(0x8000), GRAPHICS_FLUSH)
    assert len(found(text, status=1)) == 2
    assert found(text, "--write-baseline", known, status=0) == []
    moved = frames(DRAIN, unmapped.format(0x9000) + GRAPHICS_FLUSH, GRAPHICS_FLUSH, GRAPHICS_FLUSH)
    assert found(moved, "--baseline", known, status=0) == []

    (more,) = found(frames(GRAPHICS_FLUSH, GRAPHICS_FLUSH * 2), "--baseline", known, status=1)
    assert (more["submission"], more["count"]) == (1, 2) and "accepts 1" in more["message"]
    other = frames(GRAPHICS_FLUSH.replace("PS_", "VS_"))
    assert [f["rule"] for f in found(other, "--baseline", known, status=1)] == ["event-not-on-queue"]
    found(other, "--baseline", known, "--fail-on", "error", status=0)
    found(other, status=0)
    found(other, "--fail-on", "warning", status=1)


def test_a_baseline_is_edited_and_updated(tmp_path):
    known = tmp_path / "known.txt"
    edited = "\ufeff# Ours.\r\n\r\n  Event-Not-On-Queue\r\nnull-address packet=WRITE_DATA\r\n"
    known.write_bytes(edited.encode())
    text = frames(GRAPHICS_FLUSH * 5)
    (use,) = records("check", "-", "--baseline", known, kind="baseline", input=text)
    assert (use["accepted"], use["unused_lines"]) == (5, [4])

    found(text, "--write-baseline", known, status=0)
    known.write_text(known.read_text().rstrip() + "  # harmless\n")
    found(frames(GRAPHICS_FLUSH), "--write-baseline", known, status=0)
    (line,) = known.read_text().splitlines()[1:]
    assert line.startswith("event-not-on-queue ") and line.endswith("per_frame=1  # harmless")


@pytest.mark.parametrize("line, words", [
    ("overun", "did you mean overrun"), ("overrun lable=x", "did you mean label"),
    ('overrun label="x', "not closed"), ("overrun per_frame=x", "a number"), ("overrun x", "KEY=VALUE")])
@pytest.mark.parametrize("option", ["--baseline", "--write-baseline"])
def test_a_bad_baseline_is_refused_and_kept(tmp_path, option, line, words):
    known = tmp_path / "known.txt"
    known.write_text("\n" + line)
    error = run("check", "-", option, known, input=frames(DRAIN), status=2).stderr
    assert "known.txt:2: " in error and words in error and known.read_text() == "\n" + line


@needs_virtual_device
def test_a_baseline_of_hazards_outlasts_addresses_and_handles(tmp_path):
    first, moved, worse = (capture(tmp_path / f"{i}.pm4cap", PROGRAM, *words)
                           for i, words in enumerate([[], [3], [3, "twice"]]))
    known = tmp_path / "known.txt"
    run("check", first, "--fail-on", "warning", status=1)
    run("check", first, "--write-baseline", known)
    assert re.search(r"hazard-read-after-write .*call=vkCmdDispatch .*resource=output", known.read_text())
    run("check", moved, "--baseline", known)
    new = records("check", worse, "--baseline", known, kind="finding", status=1)
    assert {finding["rule"] for finding in new} == {"hazard-read-after-write"}


@needs_virtual_device
def test_stats_count_by_label(tmp_path):
    path = capture(tmp_path / "run.pm4cap", PROGRAM)
    rows = {tuple(row["path"]): row for row in records("stats", path, "--by", "label")}
    assert list(rows) == [("scene",), ("scene", 'cull "all"'), ("scene", "draws"), ()]
    assert rows["scene", 'cull "all"']["dispatches"] == 5 and rows["scene", "draws"]["draws"] == 2
    (frame,) = records("stats", path, "--by", "frame")
    for figure in ("dwords", "drains", "dispatches"):
        assert rows["scene",][figure] + rows[()][figure] == frame[figure]
    groups = records("barriers", path, kind="sync")
    assert frame["drains"] == sum(group["effect"]["drains"] for group in groups) > 3


QUESTIONS = ["decode", "decode --brief", "decode --format asm", "commands --full", "barriers",
             "check --repeats", "stats", "state", "shaders --uses", "shaders --at draw:last", "resources",
             "find draw or sync", "run"]


def assert_same_text(tmp_path, *program, **options):
    texts = []
    for _ in range(2):
        path = capture(tmp_path / "run.pm4cap", *program, **options)
        texts.append([run(name, path, *words, status=None).stdout
                      for name, *words in map(str.split, QUESTIONS)])
    for question, first, second in zip(QUESTIONS, *texts):
        assert first and first.splitlines() == second.splitlines(), question
        assert not re.search(r"0x(5[56]|7f)[0-9a-f]{10}\b", first), question
    return dict(zip(QUESTIONS, texts[0]))


@needs_virtual_device
@each_driver
def test_text_is_the_same_from_run_to_run(tmp_path, driver):
    texts = assert_same_text(tmp_path, PROGRAM, driver=driver)
    assert "vkCmdDispatchIndirect(buffer=buffer#0," in texts["commands --full"]
    (nameless,) = records("resources", tmp_path / "run.pm4cap", "buffer#0", kind="resource")
    assert nameless["size"] == 256


@needs_virtual_device
@needs_program("vkcube")
def test_text_of_a_program_that_presents_is_the_same(tmp_path, display):  # noqa: F811
    assert_same_text(tmp_path, "vkcube", "--c", 3, env={**display, **SOFTWARE_PRESENT})
    for name in ("decode", "commands", "barriers", "check", "stats", "state", "shaders", "resources", "hang"):
        run(name, tmp_path / "run.pm4cap", "--frames", "1")
