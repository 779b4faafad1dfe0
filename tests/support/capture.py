"""Captures programs on the virtual device, with each driver that scripts/setup provides."""

import functools
import glob
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.program import BUILD, PM4, is_built, needs_capture

SAMPLES = BUILD / "samples"
TEST_PROGRAMS = BUILD / "tests" / "bin"
BACKPORTS = BUILD / "drivers" / "backports"
CHIP = os.environ.get("PM4_TEST_CHIP", "navi21")
SHIM_NAME = "libamdgpu_noop_drm_shim.so"
SHIM = next(iter(glob.glob(f"/usr/lib/*/{SHIM_NAME}")), BUILD / "drivers" / SHIM_NAME)

needs_shim = pytest.mark.skipif(not Path(SHIM).exists(), reason="no virtual device; run scripts/setup")
needs_virtual_device = needs_shim if is_built("PM4_CAPTURE") else needs_capture
needs_backports = (pytest.mark.skip(reason="RADV 25.0 is not tested on this chip") if CHIP == "gfx1201" else
                   pytest.mark.skipif(not BACKPORTS.is_dir(), reason="no second RADV; run scripts/setup"))

# "backports" is RADV 25.0.7. "system" is 22.3.6 on Debian 12, and 25.0.7 or 26.1 on Debian 13.
DRIVERS = ["system", pytest.param("backports", marks=needs_backports)]
each_driver = pytest.mark.parametrize("driver", DRIVERS)


@functools.cache
def mesa_of(driver="system"):
    """The first number of that RADV's version, or 0 if it is missing."""
    pattern = f"{BACKPORTS}/" if driver == "backports" else "/usr/lib/*/"
    paths = glob.glob(pattern + "libvulkan_radeon.so") or glob.glob("/usr/lib*/libvulkan_radeon.so")
    return int(re.search(rb"Mesa (\d+)\.\d", Path(paths[0]).read_bytes())[1]) if paths else 0


SOFTWARE_PRESENT = {"MESA_VK_WSI_DEBUG": "sw,linear"}


def driver_environment(driver="system", **variables):
    """Our environment, less what would steer Mesa or the Vulkan loader, with that RADV chosen."""
    steering = ("VK_", "MESA_", "RADV_", "AMD_", "LD_PRELOAD", "WAYLAND_DISPLAY")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    environment["MESA_SHADER_CACHE_DISABLE"] = "true"
    # RADV 22.3 keeps its own shaders there even so, and what other tests leave moves its addresses.
    environment["XDG_CACHE_HOME"] = os.devnull
    if driver == "backports":
        environment["VK_ICD_FILENAMES"] = str(BACKPORTS / "radeon_icd.json")
        environment["LD_LIBRARY_PATH"] = str(BACKPORTS)
        if (BACKPORTS / SHIM_NAME).exists():
            environment["PM4_DRM_SHIM"] = str(BACKPORTS / SHIM_NAME)
    environment.update({name: str(value) for name, value in variables.items()})
    # A capture library that is built with a sanitizer needs its runtime in every program.
    if runtime := os.environ.get("PM4_SANITIZER_RUNTIME"):
        environment["LD_PRELOAD"] = ":".join(filter(None, [environment.get("LD_PRELOAD"), runtime]))
    return environment


def capture_command(output, *program, chip=CHIP, options=()):
    device = ["--virtual", chip] if chip else []
    return [str(word) for word in (PM4, "capture", *device, *options, "-o", output, "--", *program)]


def run_capture(output, *program, chip=CHIP, driver="system", options=(), env=None, status=0):
    """Runs `pm4 capture` and checks its exit status. `env` holds variables to add."""
    done = subprocess.run(capture_command(output, *program, chip=chip, options=options), capture_output=True,
                          text=True, timeout=300, env=driver_environment(driver, **(env or {})))
    assert done.returncode == status, done.stderr
    return done


def capture(output, *program, **options):
    """As run_capture(), but checks that there is a capture and returns its path."""
    done = run_capture(output, *program, **options)
    assert Path(output).exists(), done.stderr
    return output


def needs_program(name):
    return pytest.mark.skipif(not shutil.which(name), reason=f"{name} is not installed")


@pytest.fixture(scope="session")
def display():
    """The variables for an X server with no screen. Import it, and pass it as `env`."""
    if not shutil.which("Xvfb"):
        pytest.skip("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield {"DISPLAY": ":" + server.stdout.readline().strip()}
        finally:
            server.terminate()
