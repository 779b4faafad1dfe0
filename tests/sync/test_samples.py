"""The Vulkan samples compute the right values on lavapipe, and the validation layer finds no fault."""

import os
import subprocess
from pathlib import Path

import pytest

from support.program import BUILD, ROOT

SAMPLES = sorted(path.stem for path in (ROOT / "samples" / "vulkan").glob("*.cpp"))
LAVAPIPE = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"), None)


@pytest.mark.skipif(LAVAPIPE is None, reason="lavapipe is not installed")
@pytest.mark.parametrize("name", SAMPLES)
def test_sample_is_right_and_valid(name):
    environment = {
        **os.environ,
        "VK_ICD_FILENAMES": str(LAVAPIPE),
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
        "VK_LOADER_DEBUG": "layer",
    }
    done = subprocess.run([BUILD / "samples" / name], env=environment, capture_output=True, text=True,
                          timeout=60)
    assert done.returncode == 0, done.stderr
    assert 'Insert instance layer "VK_LAYER_KHRONOS_validation"' in done.stderr
    # The layer reports on standard output, so any finding would be one more line.
    [line] = done.stdout.splitlines()
    assert line.endswith("values are right.")
