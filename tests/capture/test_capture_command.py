"""The options of `pm4 capture`, its messages, and what it does with the program and the output file."""

import os
import resource
import signal
import subprocess

import pytest

from support.capture import needs_virtual_device, run_capture
from support.capture_client import (client, dispatch_sizes, run_client, run_client_on_strict_kernel,
                                    start_capture)
from support.program import BUILD, records, run

pytestmark = needs_virtual_device
FIVE_SUBMISSIONS = "for size in range(5): gpu.run(dispatch(size))\nprint('done')"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.pm4cap"


@pytest.mark.parametrize("text, sizes", [("2", [2]), ("1-3", [1, 2, 3]), ("3-", [3, 4]), ("-1", [0, 1])])
def test_a_range_of_submissions(path, text, sizes):
    run_client(path, FIVE_SUBMISSIONS, options=["--submissions", text])
    assert dispatch_sizes(path) == sizes


def test_signals_start_and_stop_an_armed_capture(path):
    script = "for line in sys.stdin:\n  gpu.run(dispatch(int(line)))\n  print()"
    with start_capture(path, *client(script), options=["--armed"]) as running:
        assert f"kill -USR1 {running.pid}" in running.stderr.readline()
        for size, number, answer in [(1, signal.SIGUSR1, "recording"), (2, signal.SIGUSR2, "paused after 1"),
                                     (3, signal.SIGUSR1, "recording"), (4, signal.SIGUSR2, "paused after 2")]:
            print(size, file=running.stdin)
            running.stdout.readline()
            running.send_signal(number)
            assert answer in running.stderr.readline()
        running.communicate()
    assert running.returncode == 0
    assert dispatch_sizes(path) == [2, 4]


def test_the_programs_arguments_streams_and_status_are_its_own(path):
    words = ["--help", "", "[a,b]", "-o", "a b", "--"]
    done = run("capture", "-o", path, "--", "sh", "-c", 'cat; printf "%s\\n" "$@"; exit 7', "sh", *words,
               input="in\n", status=7)
    assert done.stdout.splitlines() == ["in", *words]


def test_signals_are_passed_on(path):
    script = "signal.signal(signal.SIGTERM, lambda *_: os._exit(9)); print(); sys.stdin.read()"
    with start_capture(path, *client(script)) as running:
        running.stdout.readline()
        running.terminate()
        assert running.wait(timeout=60) == 9


@pytest.mark.parametrize("program, status", [(["true"], 0), (["/no/such/program"], 2)])
def test_an_existing_file_survives_a_run_that_captures_nothing(path, program, status):
    path.write_text("precious")
    run_capture(path, *program, status=status)
    assert path.read_text() == "precious"
    assert list(path.parent.iterdir()) == [path]


def test_an_existing_file_is_replaced_through_its_link_with_its_mode(path, tmp_path):
    path.write_text("old")
    path.chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    run_client(tmp_path / "link", "gpu.run(dispatch(1))")
    assert dispatch_sizes(path) == [1]
    assert path.stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(tmp_path)) == ["c.pm4cap", "link"]


@pytest.mark.parametrize("output, why", [("/dev/full", "No space left"), ("/no/such/c", "No such file"),
                                         (".", "Is a directory")])
def test_the_program_runs_on_when_the_output_cannot_be_written(output, why):
    done = run_client(output, FIVE_SUBMISSIONS)
    assert done.stdout == "done\n"
    assert f"cannot write {output}: {why}" in done.stderr


def test_a_file_size_limit_from_the_start(path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    done = run("capture", "-o", path, "--", "echo", "ran", preexec_fn=limit)
    assert done.stdout == "ran\n" and "File too large" in done.stderr
    refused = run("capture", "--virtual", "navi21", "--", "true", preexec_fn=limit, status=2)
    assert "ulimit -f" in refused.stderr


@pytest.mark.parametrize("script, options, why", [
    ("pass", [], "did not use an amdgpu device"),
    ("gpu.create(b'x')", [], "submitted nothing"),
    (FIVE_SUBMISSIONS, ["--submissions", "9"], "made 5 submissions, but none in the chosen range"),
    (FIVE_SUBMISSIONS, ["--armed"], "recording was never started"),
    (FIVE_SUBMISSIONS, ["--frames", "0"], "only a Vulkan program has frames"),
])
def test_it_says_why_nothing_was_captured(path, script, options, why):
    assert why in run_client(path, script, options=options).stderr
    assert not path.exists()


def test_it_names_a_user_mode_queue_that_it_cannot_read(path):
    assert "AMD_USERQ" in run_client_on_strict_kernel(path, "gpu.ioctl(USERQ, pack([1] + [0] * 17))").stderr


@pytest.mark.skipif(os.path.exists("/sys/bus/pci/drivers/amdgpu"), reason="this machine has amdgpu")
def test_it_suggests_the_virtual_device(path):
    assert "no amdgpu device. Add --virtual" in run_capture(path, "true", chip=None).stderr


@pytest.mark.parametrize("name, chip", [("NAVI10", "navi10"), ("gfx1030", "navi21"), ("gfx9", "vega10")])
def test_ways_to_name_the_virtual_chip(path, name, chip):
    run_client(path, "gpu.run(dispatch(1))", chip=name)
    assert records("decode", path, kind="device")[0]["gpu"] == chip


@pytest.mark.parametrize("words, message", [
    ([], "name a program"),
    (["--virtual", "navi22", "--", "true"], "It can be pitcairn, "),
    (["--virtual", "nvai21", "--", "true"], "navi21"),
    (["--submissions", "9-2", "--", "true"], "not a range"),
    (["--frames", "1", "--no-layer", "--", "true"], "Vulkan layer"),
    (["-o", "-", "--", "true"], "name a file"),
])
def test_bad_usage(words, message):
    assert message in run("capture", *words, status=2).stderr


def test_the_library_brings_nothing_into_the_program():
    library = BUILD / "lib" / "pm4" / "libpm4_capture.so"
    exported = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()
    others = [name for name in exported if not name.startswith(("pm4_", "exec", "posix_spawn", "close"))]
    assert others == ["clGetLayerInfo", "clInitLayer", "fexecve", "getenv", "ioctl", "popen",
                      "secure_getenv", "system"]
    headers = subprocess.check_output(["objdump", "-p", library], text=True).splitlines()
    needed = {line.split()[1].split(".")[0] for line in headers if "NEEDED" in line}
    assert {name for name in needed if not name.startswith("ld-")} <= {"libc", "libm"}
