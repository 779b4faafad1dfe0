"""Runs the built pm4 command, and finds the files that tests read."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from support.dwords import packed

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PM4_BUILD_DIR", ROOT / "build"))
PM4 = BUILD / "bin" / "pm4"
REFERENCE = ROOT.parent / "shared"

needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="no reference material in ../shared")


def cmake_setting(name):
    """The value of a variable in the build's cache, or None."""
    found = re.search(rf"(?m)^{name}:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())
    return found and found[1]


def is_built(part):
    """Whether an option such as PM4_CAPTURE is on."""
    return cmake_setting(part).upper() in ("ON", "1", "TRUE", "YES")


needs_capture = pytest.mark.skipif(not is_built("PM4_CAPTURE"), reason="capture is not built")


def file_id(path):
    """A test id for a file. With no files to test, pytest passes a placeholder instead."""
    return getattr(path, "stem", None)


def run(*args, status=0, **options):
    """Runs pm4 and checks its exit status, unless that is None."""
    options.setdefault("timeout", 120)
    options.setdefault("text", True)
    done = subprocess.run([PM4, *map(str, args)], capture_output=True, **options)
    assert status is None or done.returncode == status, done.stderr
    return done


def records(*args, kind=None, **options):
    """The JSON lines that a command prints, optionally of one kind only."""
    lines = run(*args, "--format", "jsonl", **options).stdout.splitlines()
    return [record for record in map(json.loads, lines) if kind in (None, record["kind"])]


def write_dwords(path, dwords):
    path.write_bytes(packed(dwords))
    return path


def call(*command, **options):
    """Runs any program, which has to succeed, and returns its output."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
