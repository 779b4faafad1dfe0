"""What real drivers write gets no error and no warning."""

import sys

import pytest

from support.capture import (SAMPLES, TEST_PROGRAMS, capture, display, each_driver,  # noqa: F401
                             needs_program, needs_virtual_device)
from support.program import REFERENCE, ROOT, needs_reference, records

CORPUS = REFERENCE / "corpus"


def assert_clean(path, *options):
    *findings, summary = records("check", path, *options, "--min-severity", "warning", status=None)
    assert not findings, path
    assert summary["packets"] > 0
    return summary


def assert_capture_is_clean(tmp_path, *program, check=(), **options):
    path = capture(tmp_path / "a.pm4cap", *program, options=["--no-layer"], **options)
    summary = assert_clean(path, *check)
    assert summary["buffers_checked"] and summary["state_checked"] and not summary["missing_ibs"]


@needs_reference
def test_streams():
    for path in (CORPUS / "streams").glob("*.bin"):
        queue = "compute" if "computequeue" in path.name else "gfx"
        assert_clean(path, "--gpu", path.name.split("-")[1], "--queue", queue)
        assert_clean(path)


@needs_reference
@pytest.mark.parametrize("pattern", ["umr/kat-*", "ring/*.bin", "mesa/*dumpibs*", "mesa/*trace*",
                                     "mesa/*-hang", "devcoredump/navi32*", "pastes/[bc]*"])
def test_dumps(pattern):
    paths = list((CORPUS / "dumps").glob(pattern))
    assert paths
    for path in paths:
        assert_clean(path)


@needs_virtual_device
@each_driver
@pytest.mark.parametrize("chip", ["pitcairn", "polaris10", "vega10", "navi21", "navi31"])
def test_queries_and_indirect_work(tmp_path, chip, driver):
    # The program reads what its transfers wrote, with no barrier.
    assert_capture_is_clean(tmp_path, TEST_PROGRAMS / "rare_commands", chip=chip, driver=driver,
                            check=["--disable", "hazard-read-after-write"])


@needs_virtual_device
@pytest.mark.parametrize("sample", ["events", "secondaries", "two_queues"])
def test_samples(tmp_path, sample):
    assert_capture_is_clean(tmp_path, SAMPLES / sample)


@needs_virtual_device
def test_radeonsi(tmp_path):
    script = ROOT / "tests" / "capture" / "programs" / "gles_draw.py"
    assert_capture_is_clean(tmp_path, sys.executable, script, env={"EGL_PLATFORM": "surfaceless"})


@needs_virtual_device
@needs_program("vkcube")
@pytest.mark.parametrize("chip", ["vega10", "navi31"])
def test_vkcube(tmp_path, display, chip):  # noqa: F811
    assert_capture_is_clean(tmp_path, "vkcube", "--c", 3, chip=chip, env=display)


@needs_virtual_device
@needs_program("glmark2")
def test_glmark2_on_zink(tmp_path, display):  # noqa: F811
    assert_capture_is_clean(tmp_path, "glmark2", "-s", "200x200", "-b", "shadow:nframes=3",
                            env=display)


@needs_virtual_device
@pytest.mark.parametrize("chip", ["polaris10", "navi21"])
def test_shadowed_registers(tmp_path, chip):
    script = ROOT / "tests" / "capture" / "programs" / "gles_draw.py"
    env = {"EGL_PLATFORM": "surfaceless", "AMD_DEBUG": "shadowregs"}
    assert_capture_is_clean(tmp_path, sys.executable, script, chip=chip, env=env)
    assert records("find", tmp_path / "a.pm4cap", "LOAD_CONTEXT_REG")
