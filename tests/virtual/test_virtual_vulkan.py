"""Real drivers get from the virtual device what they would get from a GPU."""

import pytest

from support.capture import (CHIP, SAMPLES, TEST_PROGRAMS, each_driver, mesa_of, needs_backports,
                             needs_virtual_device, run_capture)
from support.hang import Report
from support.mapping import commands
from support.program import records, run

pytestmark = needs_virtual_device
TRANSFER_QUEUE = {"RADV_PERFTEST": "transfer_queue", "RADV_EXPERIMENTAL": "transfer_queue"}


@each_driver
@pytest.mark.parametrize("chip", sorted({"polaris10", "vega10", "navi31", CHIP}))
def test_results_that_need_no_shader(tmp_path, driver, chip):
    done = run_capture(tmp_path / "c", TEST_PROGRAMS / "checked_results", chip=chip, driver=driver,
                       env=TRANSFER_QUEUE)
    passed = done.stdout.splitlines()
    assert {"events", "timestamps", "vkCmdUpdateBuffer", "a timeline orders two queues"} <= set(passed)
    assert passed[-1] == "the sparse queue"
    assert ("the transfer queue" in passed) == (mesa_of(driver) >= 25 and chip != "polaris10")
    assert "is lost" not in done.stderr
    ending, = records("run", tmp_path / "c", kind="run")
    assert (ending["result"], ending["evidence"]) == ("finished", "inferred")


@needs_backports
@pytest.mark.parametrize("program", ["generated_commands graphics", "generated_commands compute",
                                     "mesh_shaders", "ray_tracing"])
def test_no_job_is_lost_for_want_of_a_shader(tmp_path, program):
    name, *arguments = program.split()
    done = run_capture(tmp_path / "c", TEST_PROGRAMS / name, *arguments, chip="navi31", driver="backports")
    assert "captured" in done.stderr and "is lost" not in done.stderr


def test_the_libdrm_sample_reads_its_fence(tmp_path):
    assert "The fence holds 42" in run_capture(tmp_path / "c", SAMPLES / "libdrm_dispatch").stdout


def lose_device(path, mistake, driver, env=None, **options):
    done = run_capture(path, TEST_PROGRAMS / "lost_device", mistake, driver=driver,
                       env={"PM4_LOCKUP_TIMEOUT": 100, **(env or {})}, **options)
    assert done.stdout == "lost\n"
    return Report(path)


@each_driver
def test_an_event_that_is_never_set(tmp_path, driver):
    found = lose_device(tmp_path / "c", "event", driver)
    assert [found.verdict[key] for key in ("packet", "fault", "evidence")] == ["WAIT_REG_MEM", None, "exact"]
    assert "vkCmdWaitEvents" in found.says("call") and "which holds 0x0" in found.says("packet")
    place = found.claims("packet")[0]["place"]
    packets = records("decode", tmp_path / "c", "--submissions", place["submission"], kind="packet")
    packet, = (each for each in packets if each["index"] == place["index"])
    waits = [call["id"] for call in commands(tmp_path / "c") if call["name"] == "vkCmdWaitEvents"]
    assert waits.index(packet["command"]) == 1


@each_driver
@pytest.mark.parametrize("debug, options, finding", [
    ("", [], "refused"), ("allbos", [], "faulted"), ("allbos", ["--last-frames", 2], "faulted")])
def test_a_draw_from_a_freed_indirect_buffer(tmp_path, driver, debug, options, finding):
    """With all live buffers listed, as in a bindless program, the job faults. Otherwise it is refused."""
    found = lose_device(tmp_path / "c", "indirect", driver, {"RADV_DEBUG": debug}, options=options)
    assert finding in found.says("finding")
    assert found.verdict["packet"].startswith("DRAW_INDIRECT") and found.verdict["fault"] is not None
    assert "vkCmdDrawIndirect" in found.says("call") and "had been freed" in found.says("buffer")


def test_check_finds_a_destroyed_indirect_buffer_whose_address_is_mapped(tmp_path):
    run_capture(tmp_path / "c", TEST_PROGRAMS / "lost_device", "destroyed")
    [finding] = records("check", tmp_path / "c", kind="finding", status=1)
    assert finding["rule"] == "freed-address" and finding["packet"].startswith("DRAW_INDIRECT")
    assert "vkCmdDrawIndirect" in run("check", tmp_path / "c", status=1).stdout


@pytest.mark.parametrize("options", [[], ["--no-shaders"]])
def test_run_stops_where_the_device_did(tmp_path, options):
    """Without its code, the shader before the wait may have written anything."""
    place = lose_device(tmp_path / "c", "event", "system", options=options).claims("packet")[0]["place"]
    stuck, = records("run", tmp_path / "c", kind="stuck", status=1)
    assert (stuck["submission"], stuck["index"]) == (place["submission"], place["index"])


def test_a_job_that_was_not_recorded_is_still_named(tmp_path):
    found = lose_device(tmp_path / "c", "event", "system", options=["--submissions", 0])
    assert found.verdict["packet"] == "WAIT_REG_MEM" and not found.claims("call")
