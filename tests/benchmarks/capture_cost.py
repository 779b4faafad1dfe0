"""What capture costs: time against the bare driver, memory over a long run, and opening a huge file.

Usage: capture_cost.py time [--dispatches N] [--submissions N]
       capture_cost.py memory [--minutes N]
       capture_cost.py open [--gigabytes N]
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

Modes = dict[str, list[str]]
MODES: Modes = {"layer": [], "armed": ["--armed", "--no-layer"]}
BYTES_PER_RANDOM_SUBMISSION = 250_000
LONG_MODES: Modes = {"whole": [], "100 frames": ["--last-frames", "100"], "2 MB": ["--last-mb", "2"]}


def capture_command(build: Path, output: Path, options: list[str], *program: object) -> list[str]:
    words = [build / "bin" / "pm4", "capture", "--virtual", "navi21", *options, "-o", output, "--", *program]
    return [str(word) for word in words]


def bare_environment(build: Path, scratch: Path) -> dict[str, str]:
    """The virtual device as `pm4 capture` sets it up, without the capture library."""
    command = capture_command(build, scratch / "unused.pm4cap", ["--no-layer"], "env", "-0")
    entries = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split("\0")[:-1]
    environment = dict(entry.split("=", 1) for entry in entries)
    environment["LD_PRELOAD"] = environment["LD_PRELOAD"].split(":", 1)[1]
    return environment


def measure(build: Path, scratch: Path, dispatches: int, submissions: int = 1) -> dict[str, float]:
    """Seconds to record and submit, by mode. Each is the best of several fresh processes."""
    program = [str(build / "tests" / "bin" / "timed_dispatches"), str(dispatches), str(submissions)]
    output = scratch / "cost.pm4cap"
    runs = {"bare": (program, bare_environment(build, scratch))}
    for mode, options in MODES.items():
        runs[mode] = (capture_command(build, output, options, *program), dict(os.environ))
    seconds: dict[str, list[float]] = {mode: [] for mode in runs}
    for _ in range(15):
        for mode, (command, environment) in runs.items():
            done = subprocess.run(command, env=environment, check=True, capture_output=True)
            seconds[mode].append(float(done.stdout))
            output.unlink(missing_ok=True)
    return {mode: min(times) for mode, times in seconds.items()}


def memory_of(pid: int) -> str:
    """Anonymous memory in KiB, mappings and descriptors: a leak of any would end a long run."""
    process = Path("/proc") / str(pid)
    heap = next(line for line in (process / "status").read_text().splitlines() if line.startswith("RssAnon"))
    mappings = len((process / "maps").read_text().splitlines())
    return f"{heap.split()[1]} KiB, {mappings} maps, {len(os.listdir(process / 'fd'))} fds"


def watch_memory(build: Path, scratch: Path, minutes: float) -> None:
    """Runs a program that makes and destroys objects all the time, bare and in each mode at once."""
    program = [str(build / "tests" / "bin" / "busy_engine"), "1000000000", "2", "100"]
    outputs = {mode: scratch / f"{index}.pm4cap" for index, mode in enumerate(LONG_MODES)}
    with ExitStack() as stack:
        def start(command: list[str], environment: dict[str, str]) -> int:
            process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process.pid

        bare = start(program, bare_environment(build, scratch))
        launchers = {mode: start(capture_command(build, outputs[mode], options, *program), dict(os.environ))
                     for mode, options in LONG_MODES.items()}
        for step in range(1, 11):
            time.sleep(minutes * 6)
            print(f"minute {step * minutes / 10:g}\n  {'no capture':12}{memory_of(bare)}")
            for mode, pid in launchers.items():
                child = int(subprocess.check_output(["pgrep", "-P", str(pid)]))
                size = outputs[mode].stat().st_size
                print(f"  {mode:12}{memory_of(child)}; pm4 {memory_of(pid)}; file {size:,} bytes", flush=True)


def open_huge_capture(build: Path, scratch: Path, gigabytes: float) -> None:
    """Captures 10,000 dispatches of random sizes again and again, and decodes the middle submission."""
    output = scratch / "huge.pm4cap"
    submissions = int(gigabytes * 1e9 / BYTES_PER_RANDOM_SUBMISSION)
    program = [build / "tests" / "bin" / "timed_dispatches", submissions * 10_000, submissions, "random"]
    subprocess.run(capture_command(build, output, [], *program), check=True, capture_output=True)
    command = [str(build / "bin" / "pm4"), "decode", str(output), "--submissions", str(submissions // 2)]
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    print(f"one of {submissions:,} submissions in {output.stat().st_size:,} bytes: "
          f"{time.monotonic() - start:.2f} s, {usage.ru_utime + usage.ru_stime:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what capture costs the captured program.")
    parser.add_argument("what", choices=["time", "memory", "open"])
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--dispatches", type=int, default=100_000)
    parser.add_argument("--submissions", type=int, default=1)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--gigabytes", type=float, default=2.1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "memory":
            watch_memory(options.build, Path(scratch), options.minutes)
            return
        if options.what == "open":
            open_huge_capture(options.build, Path(scratch), options.gigabytes)
            return
        seconds = measure(options.build, Path(scratch), options.dispatches, options.submissions)
    for mode, taken in seconds.items():
        print(f"{mode:6}{taken * 1000:9.2f} ms {taken / seconds['bare']:6.2f} times")


if __name__ == "__main__":
    main()
