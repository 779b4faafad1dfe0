"""libdrm's tests, which real cards pass. Never add suite 13 or test 1.13, which write to sysfs."""

import os
import re
import shutil
import tempfile

import pytest

from support.capture import needs_virtual_device, run_capture
from support.program import BUILD

PROGRAM = BUILD / "drivers" / "amdgpu_test"
pytestmark = [needs_virtual_device,
              pytest.mark.skipif(not PROGRAM.exists(), reason="no amdgpu_test; run scripts/setup")]

SUBMITTING = "1.1 1.2 1.4 1.5 1.6 1.7 1.8 8.1 8.4 8.5 14.1 14.2".split()
# Buffers, address spaces and timelines. These go through the card node, without which sharing is not tried.
OTHERS = "1.3 1.14 2.1 2.2 2.3 2.4 2.5 2.6 8.2 8.3 9.1 9.2 9.3 11.1".split()


def run_test(tmp_path, chip, number, *options):
    suite, test = number.split(".")
    unprivileged = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.getuid() == 0 else []
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)  # That user may not reach the build tree.
        command = [*unprivileged, shutil.copy(PROGRAM, folder), *options, "-s", suite, "-t", test]
        done = run_capture(tmp_path / "c", *command, chip=chip)
    assert re.search(r"tests +\d+ +1 +1 +0 ", done.stdout), done.stdout + done.stderr


@pytest.mark.parametrize("number", SUBMITTING)
def test_on_navi21(tmp_path, number):
    run_test(tmp_path, "navi21", number, "-r")


@pytest.mark.parametrize("number", OTHERS)
def test_the_rest_of_the_interface(tmp_path, number):
    run_test(tmp_path, "navi21", number, "-f")


@pytest.mark.parametrize("chip", ["pitcairn", "bonaire", "polaris10", "vega10", "navi10", "navi31"])
def test_each_engine_on_other_chips(tmp_path, chip):
    for number in ("1.2", "1.4", "1.5", "1.7", "1.8"):
        run_test(tmp_path, chip, number, "-r")
