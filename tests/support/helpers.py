"""Runs the library's helpers, through tests/encode/programs/helper_dwords.cpp."""

import subprocess

from support.program import BUILD

# A whole draw's state. The target is 1024x1024, as in programs/radv_triangle.cpp.
GRAPHICS = "graphics rings=0x1000000 target=0x3000000 width=1024 height=1024 vs=0x10000 ps=0x20000 vgprs=8"


def run_helper(chip, queue, *words):
    command = [BUILD / "tests" / "bin" / "helper_dwords", chip, queue, *words]
    return subprocess.run(command, capture_output=True, text=True)


def helper(chip, queue, *words):
    """The dwords, in hex."""
    done = run_helper(chip, queue, *words)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def helper_dwords(chip, queue, words):
    return [int(word, 16) for word in helper(chip, queue, *words.split())]
