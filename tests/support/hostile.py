"""Inputs at and past the limits of docs/limits.md, and a way to run pm4 on them under a cap."""

import gzip
import resource
import subprocess

from support import pm4cap
from support.dwords import packed, packet, split
from support.kernel import DISPATCH, NOP
from support.pm4cap import MIB, START
from support.program import PM4

EVENT = packet(0x46, 0x407)
LARGEST_IB = 0xFFFFF
LONGEST_LINE = 16 * MIB
LONGEST_TEXT = 2048 * MIB

# Every way to read an input, which stands for {}.
READERS = [
    "decode {}", "decode {} --brief", "decode {} --format jsonl", "decode {} --format asm", "commands {}",
    "barriers {}", "state {}", "shaders {}", "find {} draw", "stats {}", "check {}", "hang {}", "diff {} {}",
    "export {}",
]


def capped(command, path, heap=256 * MIB, seconds=20, limits=(), **options):
    """Runs pm4 with a cap on its heap and CPU time. The caps are far above what it needs."""
    def cap():
        for kind, most in {resource.RLIMIT_DATA: heap, resource.RLIMIT_CPU: seconds, **dict(limits)}.items():
            resource.setrlimit(kind, (most, most))

    words = [str(path) if word == "{}" else word for word in command.split()]
    options.setdefault("stdout", subprocess.DEVNULL)
    # As in Python, SIGXFSZ is then ignored, so that a file size limit acts as a full disk does.
    options.setdefault("restore_signals", False)
    done = subprocess.run([PM4, *words], preexec_fn=cap, stderr=subprocess.PIPE, text=True, **options)
    assert done.returncode in (0, 1, 2), f"{command}: ended by signal {-done.returncode}"
    assert "out of memory" not in done.stderr and "bad_alloc" not in done.stderr, command
    return done


def address(index):
    return 0x100000000 + index * 0x800000


def call(index, size, chain=False):
    return packet(0x3F, *split(address(index)), size | chain << 20 | 1 << 23)


def capture_of(ibs, submissions=1, roots=1):
    """Each submission starts from the first of the IBs, and has all of them at address()."""
    blobs = [packed(ib) for ib in ibs]
    blocks = [(address(index), pm4cap.checksum(blob)) for index, blob in enumerate(blobs)]
    first = [pm4cap.ib_root(address(0), len(ibs[0]))] * roots
    return b"".join([START, *(pm4cap.record(pm4cap.BLOB, pm4cap.checksum(blob), blob) for blob in blobs),
                     *(pm4cap.job(key, first, blocks) for key in range(submissions))])


def pal_text_of(ibs):
    heads = [f"# Universal Queue - DE Command length = {len(ibs[0])}\n"] + [
        f"# IB2 - Command Length: {len(ib)} - IB2 GPU VA: {address(index):016x}\n"
        for index, ib in enumerate(ibs) if index > 0]
    bodies = ["".join(f"{dword:#010x}\n" for dword in ib) for ib in ibs]
    return "".join(map(str.__add__, heads, bodies)).encode()


def nested(depth, calls=1, leaf=EVENT + DISPATCH):
    """IBs that each call the next so many times."""
    ibs = [leaf]
    for index in range(depth, 0, -1):
        ibs.insert(0, call(index, len(ibs[0])) * calls)
    return ibs


def cycle(chain):
    return [DISPATCH + call(1, 4, chain), call(0, 9, chain)]


def largest_ib():
    padding = packet(0x10, *[0] * 0x3FFF) * 63
    return [call(1, LARGEST_IB), padding + [NOP] * (LARGEST_IB - len(padding) - 5) + DISPATCH]


def blob_for_many(submissions, as_root):
    roots = [pm4cap.stream_root(9, 64 * MIB) if as_root else pm4cap.ib_root(0x1000, 5)]
    blocks = [] if as_root else [(0x1000, 9)]
    return START + pm4cap.zeros(256 * MIB) + b"".join(
        pm4cap.job(key, roots, blocks) for key in range(submissions))


def line_of(size, start=b"c0004600 00000407"):
    return start.ljust(size) + b"\n"


def gzip_of(mebibytes):
    return gzip.compress(bytes(MIB)) * mebibytes


# These open, with every command.
AT_A_LIMIT = {
    "call-cycle": lambda: capture_of(cycle(chain=False)),
    "chain-cycle": lambda: capture_of(cycle(chain=True)),
    "8-calls-deep": lambda: capture_of(nested(8)),
    "9-calls-deep": lambda: capture_of(nested(9)),
    "largest-ib": lambda: capture_of(largest_ib()),
    "record-claims-4-gib": lambda: START + pm4cap.zeros(MIB, claimed=0xFFFFFFFF) + pm4cap.submission(0, [9])
    + pm4cap.dispatch(2),
    "record-unpacks-to-more": lambda: START + pm4cap.zeros(4096 * MIB, claimed=20) + pm4cap.submission(0, [9])
    + pm4cap.dispatch(2),
    "longest-line": lambda: line_of(LONGEST_LINE),
    "pal-chunk-claims-4-gib": lambda: packed([20, 1, 143, 41, 0, 12, 0, 2, 12, 28, 0, *EVENT, *DISPATCH,
                                              12, 0xFFFFFFFC, 0]),
}

# These are refused, with a message that has the words.
PAST_A_LIMIT = {
    "calls-many-times-over": (lambda: capture_of(nested(8, calls=16)), "many times over"),
    "calls-many-times-over-in-text": (lambda: pal_text_of(nested(8, calls=16)), "many times over"),
    "one-ib-as-many-roots": (lambda: capture_of([[NOP] * 20000], roots=20000), "limit"),
    "blob-in-many-submissions": (lambda: blob_for_many(200, as_root=False), "limit"),
    "blob-as-many-streams": (lambda: blob_for_many(200, as_root=True), "limit"),
    "submission-of-768-mib": (
        lambda: START + pm4cap.zeros(256 * MIB) + pm4cap.submission(0, [9] * 3), "limit"),
    "vulkan-records-of-256-mib": (
        lambda: START + b"".join(pm4cap.zeros(256 * MIB, kind=0x101, key=key) for key in range(8)), "limit"),
    "line-too-long": (lambda: line_of(LONGEST_LINE + 1), "longer than 16 MiB"),
    "offsets-skip-too-much": (lambda: b"00: c0004600 00000407\n08: c0004600 00000407\nffffffff00: c0004600\n",
                              "limit"),
    "assembly-repeats": (lambda: b".gpu navi21\n.raw 0 * 4000000000\n", "repeat"),
}
