"""The viewer on inputs at and past the limits, under a cap on its heap and CPU time."""

import os
import resource
import subprocess

import pytest
from support.hostile import AT_A_LIMIT, PAST_A_LIMIT, call, capture_of
from support.kernel import DISPATCH, NOP
from support.pm4cap import MIB
from support.program import BUILD, ROOT

INSPECTOR = BUILD / "bin" / "pm4-inspector"
SAMPLE = ROOT / "samples" / "captures" / "vector_add.pm4cap"
PNG = b"\x89PNG"

pytestmark = pytest.mark.skipif(not INSPECTOR.exists(), reason="the viewer is not built")


def screenshot(path, shot, limits=()):
    def cap():
        for kind, most in [(resource.RLIMIT_DATA, 1024 * MIB), (resource.RLIMIT_CPU, 30), *limits]:
            resource.setrlimit(kind, (most, most))

    # SIGXFSZ stays ignored, as it is in Python, so that a file size limit acts as a full disk does.
    done = subprocess.run([INSPECTOR, path, "--panel", "findings", "--screenshot", shot], preexec_fn=cap,
                          restore_signals=False, stderr=subprocess.PIPE, text=True)
    assert done.returncode in (0, 2) and "enough memory" not in done.stderr
    return done


def view(tmp_path, data):
    (tmp_path / "input").write_bytes(data)
    done = screenshot(tmp_path / "input", tmp_path / "shot.png")
    assert (tmp_path / "shot.png").exists() == (done.returncode == 0)
    return done


@pytest.mark.parametrize("name", AT_A_LIMIT)
def test_an_input_at_a_limit_opens(tmp_path, name):
    assert view(tmp_path, AT_A_LIMIT[name]()).returncode == 0


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_an_input_past_a_limit_says_so(tmp_path, name):
    make, words = PAST_A_LIMIT[name]
    assert words in view(tmp_path, make()).stderr


@pytest.mark.parametrize("size, words", [(0, "empty"), (10, "cut short"), (5000, "cut short")])
def test_a_file_that_is_cut_short_says_so(tmp_path, size, words):
    assert words in view(tmp_path, SAMPLE.read_bytes()[:size]).stderr


def test_the_index_of_a_submission_has_a_limit(tmp_path):
    # Each change between padding and a packet takes an entry.
    leaf = ([NOP] + DISPATCH) * 20000
    done = view(tmp_path, capture_of([call(1, len(leaf)) * 100, leaf]))
    assert done.returncode == 0 and "than the viewer can list" in done.stderr


def test_a_full_disk_keeps_the_old_screenshot(tmp_path):
    shot = tmp_path / "shot.png"
    screenshot(SAMPLE, shot)
    old = shot.read_bytes()
    # Only the last bytes do not fit, and those are still in a buffer when the file is closed.
    done = screenshot(SAMPLE, shot, [(resource.RLIMIT_FSIZE, len(old) - 100)])
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert shot.read_bytes() == old and os.listdir(tmp_path) == ["shot.png"]


def test_a_screenshot_never_replaces_the_input(tmp_path):
    path = tmp_path / "ib.txt"
    path.write_text("c0004600 00000407")
    assert "would replace the input" in screenshot(path, f"{tmp_path}/./ib.txt").stderr
    assert path.read_text() == "c0004600 00000407"


def test_a_screenshot_goes_into_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with subprocess.Popen([INSPECTOR, SAMPLE, "--screenshot", pipe]):
        assert pipe.read_bytes().startswith(PNG)
    assert pipe.is_fifo()
