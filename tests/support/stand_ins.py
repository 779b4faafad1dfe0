"""Captures with libraries between the tap and the virtual device, which make it more like a real kernel."""

import glob

from support.capture import CHIP, SHIM, TEST_PROGRAMS, driver_environment, run_capture

VRAM, GTT, WRITE_COMBINED = 4, 2, 4


def run_on(stand_ins, output, *program, chip=CHIP, driver="system", env=None, **options):
    """As run_capture(). The first of the stand-ins is nearest to the program."""
    shim = driver_environment(driver).get("PM4_DRM_SHIM", SHIM)
    libraries = [*(TEST_PROGRAMS / f"lib{name}.so" for name in stand_ins), shim]
    device = {"LD_PRELOAD": ":".join(map(str, libraries)), "AMDGPU_GPU_ID": chip}
    if driver == "system":
        device["VK_ICD_FILENAMES"] = ":".join(glob.glob("/usr/share/vulkan/icd.d/radeon_icd*.json"))
    return run_capture(output, *program, chip=None, driver=driver, env={**device, **(env or {})}, **options)


def capture_with_hang_report(folder, program, **options):
    """On Mesa's shim alone, RADV_DEBUG=hang takes the first job to hang, and reports in `folder`."""
    env = {"RADV_DEBUG": "hang", "HOME": folder}
    run_on([], folder / "run.pm4cap", program, status=134, env=env, **options)
    return folder / "run.pm4cap"


def mapped_buffers(log):
    """From the file of STALE_VRAM_LOG: the address, size, domains and flags of each buffer."""
    rows = [[int(word) for word in line.split()] for line in log.read_text().splitlines()]
    return [(va % (1 << 48), size, domains, flags) for va, size, domains, flags in rows]
