"""The libdrm samples submit what they print, get no finding, and see their fence land."""

import subprocess
import sys

import pytest

from support.capture import CHIP, SAMPLES, needs_program, needs_virtual_device, run_capture
from support.program import ROOT, records, run

DRAWING = sorted({"vega10", "navi21", "navi31", CHIP})


@needs_virtual_device
@pytest.mark.parametrize("sample, work, chip", [
    *(("libdrm_dispatch", "DISPATCH_DIRECT", chip) for chip in ["pitcairn", "polaris10", *DRAWING]),
    *(("libdrm_triangle", "DRAW_INDEX_AUTO", chip) for chip in DRAWING)])
def test_sample(tmp_path, sample, work, chip):
    capture = tmp_path / "a.pm4cap"
    text = run_capture(capture, SAMPLES / sample, chip=chip).stdout
    assert "The fence holds 42." in text

    packets = records("decode", capture, kind="packet")
    assert [packet["name"] for packet in packets].count(work) == 1
    run("export", capture, "--ib", packets[0]["va"], "-o", tmp_path / "submitted.bin")
    run("encode", "-", "-o", tmp_path / "built.bin", input=text)
    assert (tmp_path / "submitted.bin").read_bytes() == (tmp_path / "built.bin").read_bytes()

    *findings, summary = records("check", capture)
    assert findings == [] and summary["state_checked"] and summary["buffers_checked"]


@needs_virtual_device
def test_the_triangle_refuses_an_old_gpu(tmp_path):
    done = run_capture(tmp_path / "a.pm4cap", SAMPLES / "libdrm_triangle", chip="polaris10", status=1)
    assert "knows GFX9 to GFX12, and not gfx8" in done.stderr


@needs_program("llvm-mc-19")
def test_the_shaders_are_what_their_sources_assemble_to():
    command = [sys.executable, ROOT / "scripts" / "assemble_samples.py", "--check"]
    assert len(subprocess.check_output(command).split()) == 3
