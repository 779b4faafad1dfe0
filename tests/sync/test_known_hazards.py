"""Hazards in captures of programs whose mistakes are known, and none in those that are right."""

import pytest

from support.capture import (SAMPLES, SOFTWARE_PRESENT, TEST_PROGRAMS, capture, display,  # noqa: F401
                             each_driver, mesa_of, needs_program, needs_virtual_device)
from support.program import records, run

pytestmark = needs_virtual_device


def hazards(path):
    found = records("check", path, kind="finding", status=None)
    return [one for one in found if one["rule"].startswith("hazard-")]


@each_driver
def test_known_hazards(tmp_path, driver):
    found = hazards(capture(tmp_path / "a.pm4cap", TEST_PROGRAMS / "known_hazards", driver=driver))
    by_case = {finding["resource"]: finding for finding in found}
    assert len(by_case) == len(found)
    # RADV 22.3 writes nothing for a barrier that has stages and no barrier structs.
    if mesa_of(driver) < 23:
        dropped = by_case.pop("stages only")
        assert (dropped["rule"], dropped["severity"]) == ("hazard-write-after-read", "warning")
        assert dropped["earlier_command"] < dropped["barrier_command"] < dropped["command"]
        assert "The program asked" in dropped["message"]
        assert "the driver wrote too little" in dropped["message"]
    assert {name: finding["severity"] for name, finding in by_case.items()} == {
        "no accesses": "warning", "wrong stage": "warning", "one tile twice": "warning", "two tiles": "note",
        "no wait": "warning", "other queue": "warning"}
    assert {(one["rule"], one["barrier_command"]) for one in by_case.values()} == {
        ("hazard-read-after-write", None)}
    assert by_case["no accesses"]["missing"]["wait"] is None
    assert by_case["no accesses"]["missing"]["invalidate"]
    assert by_case["wrong stage"]["missing"]["wait"] == "compute_shaders"
    assert "COMPUTE_SHADER (SHADER_WRITE) -> COMPUTE_SHADER (SHADER_READ)" in by_case["wrong stage"]["fix"]
    assert by_case["other queue"]["other_queue"] and "semaphore" in by_case["other queue"]["fix"]


@each_driver
def test_aliases_and_levels(tmp_path, driver):
    path = capture(tmp_path / "a.pm4cap", TEST_PROGRAMS / "shared_bytes", driver=driver)
    past_alias, _, next_level, _ = records("barriers", path, kind="barrier")
    assert [pair["resource"] for pair in past_alias["needed_for"]] == ["large"]
    blit = next_level["command"] - 1
    assert f'"levels": the write by #{blit} before its transition' in run("barriers", path).stdout
    twins, levels = hazards(path)
    assert (twins["submission"], twins["severity"]) == (2, "warning") and '" or an alias' in twins["message"]
    assert (levels["submission"], levels["severity"], levels["resource"]) == (3, "warning", "levels")


@each_driver
@pytest.mark.parametrize("sample", ["vector_add", "render_to_texture", "events", "secondaries", "two_queues"])
def test_the_samples_have_no_hazard_and_no_spare_barrier(tmp_path, sample, driver):
    path = capture(tmp_path / "a.pm4cap", SAMPLES / sample, driver=driver)
    assert hazards(path) == []
    [summary] = records("barriers", path, kind="barrier_summary")
    assert summary["redundant"] == 0 and summary["needed"] + summary["too_broad"] > 0


@needs_program("vkcube")
def test_vkcube_has_no_hazard_and_its_frames_are_summed_up(tmp_path, display):  # noqa: F811
    path = capture(tmp_path / "a.pm4cap", "vkcube", "--c", 9, env={**display, **SOFTWARE_PRESENT})
    assert hazards(path) == []
    groups = records("barriers", path, "--summary", kind="barrier_summary")[0]["groups"]
    weights = [group["weight"] for group in groups]
    assert weights == sorted(weights, reverse=True)
    assert 9 in [group["count"] for group in groups if group["name"] == "vkCmdBeginRenderPass"]
    text = run("barriers", path).stdout
    assert text.startswith("Summary") and len(run("barriers", path, "--summary").stdout.splitlines()) < 50
