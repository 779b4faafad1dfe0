"""Runs the built pm4 command, and finds the files that tests read."""

import json
import os
import struct
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PM4_BUILD_DIR", ROOT / "build"))
PM4 = BUILD / "bin" / "pm4"
REFERENCE = ROOT.parent / "shared"

needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="no reference material in ../shared")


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
    path.write_bytes(struct.pack(f"<{len(dwords)}I", *dwords))
    return path
