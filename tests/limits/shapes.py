"""Inputs of awkward shapes, each made of `n` like pieces. Run it to see how time grows with n:

    cd tests && python3 -m limits.shapes [NAME...]
"""

import random
import resource
import sys
import tempfile
from pathlib import Path

from support import kernel
from support.dwords import packed, packet
from support.hostile import EVENT, address, call, capped, capture_of, pal_text_of
from support.kernel import DISPATCH
from support.pm4cap import MIB

TARGET = " --gpu navi21 --queue gfx"
# Reads all of the input, and does little else.
IMPORT = ["find {} WAIT_ON_CE_COUNTER" + TARGET]
ANALYSES = [words + TARGET for words in ("barriers {}", "shaders {}", "hang {}", "export {}")]
WALKS = [words + TARGET for words in (
    "check {}", "stats {}", "find {} redundant or address=0..0xffffffffffff", "state {}", "diff {} {}")]
# Compares the two halves of a capture that two_sides() made.
DIFF = ["diff {} {} --submissions 0 --submissions-b 1"]


def lines(n, line, head=""):
    return (head + "".join(map(line, range(n)))).encode()


def dwords(n, piece):
    return packed([dword for i in range(n) for dword in piece(i)])


def fence_and_wait(va, value):
    return kernel.release_mem(va, value, 0x20000000) + kernel.wait_for(va, value)


def two_sides(n, piece):
    """A capture whose two submissions are made of piece(side, i)."""
    sides = ([dword for i in range(n) for dword in piece(side, i)] for side in (0, 1))
    return b"".join(capture_of([side]) for side in sides)


def random_work(side, i, pick=random.Random(1).randrange):
    return packet(0x69, 0x200, pick(4)) + packet(0x2D, 1 + pick(4), 2)


def rhythmic_work(side, i):
    return packet(0x2D, 3, 2) + (EVENT if i % (7 + side) == 0 else DISPATCH if i % (13 - side) == 0 else [])


def umr_ib(i):
    place = f"0xb@{address(i):#x}"
    texts = ["Opcode 0x3f [PKT3_INDIRECT_BUFFER] (3 words, type: 3, hdr: 0xc0023f00)", *["|---> FIELD=0"] * 3]
    rows = (f"[{place} + {4 * at:#06x}]\t[        {dword:#010x}]\t{texts[at]}\n"
            for at, dword in enumerate(call(i + 1, 4, chain=True)))
    return f"Decoding IB at {place} from 0x0@0x0 of 4 words (type 4)\n{''.join(rows)}Done decoding IB\n\n"


def mesa_packet(name, words):
    body = "".join(f"{word:08x}         FIELD <- {word}\n" for word in words[1:])
    return f"{words[0]:08x} {name}:\n{body}"


MESA_BEGIN = "------------------ main IB begin - GFX ------------------\n"
MESA_END = "------------------- main IB end - GFX -------------------\n"

# The maker, the commands, and an n for which those take some hundredths of a second.
SHAPES = {
    "only-sync": (lambda n: dwords(n, lambda i: EVENT), ANALYSES[:1], 40000),
    "a-fence-at-each-address": (
        lambda n: dwords(n, lambda i: fence_and_wait(0x1000 + 8 * i, 1)), ANALYSES + WALKS, 8000),
    "one-rising-fence": (lambda n: dwords(n, lambda i: fence_and_wait(0x1000, i)), ANALYSES[:1], 8000),
    "waits-for-nothing": (lambda n: dwords(n, lambda i: kernel.wait_for(0x1000 + 8 * i, 1)), ANALYSES, 10000),
    "a-shader-for-each-dispatch": (
        lambda n: dwords(n, lambda i: packet(0x76, 0x20C, i + 1, 0) + DISPATCH), ANALYSES[1:2], 5000),
    "long-chain": (
        lambda n: capture_of([DISPATCH + call(i + 1, 9, chain=True) for i in range(n)]), ANALYSES + WALKS,
        4000),
    "many-submissions": (lambda n: capture_of([EVENT + DISPATCH], submissions=n), ANALYSES + WALKS, 4000),
    "a-finding-in-each-packet": (
        lambda n: dwords(n, lambda i: packet(0x76, 0x400 + i % 999, 1)), ["check {} --repeats" + TARGET],
        20000),
    "unrelated-sides": (lambda n: two_sides(n, random_work), DIFF, 15000),
    "repetitive-sides": (lambda n: two_sides(n, rhythmic_work), DIFF, 15000),
    "hex-one-a-line": (lambda n: lines(n, lambda i: "0xc0004600\n0x00000407\n"), IMPORT, 60000),
    "hex-one-line": (lambda n: lines(n, lambda i: "c0004600 00000407 "), IMPORT, 60000),
    "hex-one-list": (
        lambda n: lines(n, lambda i: "0xc0004600, /* [a] = */ 0x407, ", "ib = {"), IMPORT, 40000),
    "hex-with-gaps": (
        lambda n: lines(n, lambda i: f"{8 * i + 64 * (i // 8):08x}: c0004600 00000407\n"), IMPORT, 40000),
    "hex-under-prose": (
        lambda n: lines(n, lambda i: "It hung, and here is why:\n") + b"c0004600 00000407\n", IMPORT, 10000),
    "assembly": (
        lambda n: lines(n, lambda i: f"DISPATCH_DIRECT dim_x={i}\n", ".gpu navi21\n"), ["encode {}"], 15000),
    "assembly-one-line": (
        lambda n: lines(n, lambda i: ".raw 0x80000000; ", ".gpu navi21\n"), ["encode {}"], 40000),
    "assembly-one-set": (
        lambda n: lines(n, lambda i: f"COMPUTE_START_X={i} ", ".gpu navi21\n.set "), ["encode {}"], 30000),
    "assembly-many-ibs": (
        lambda n: lines(n, lambda i: f".ib {address(i):#x}\nDISPATCH_DIRECT dim_x=1\n", ".gpu navi21\n"),
        ["encode {}", *IMPORT], 8000),
    "umr-long-chain": (lambda n: lines(n, umr_ib), IMPORT, 3000),
    "mesa-long-chain": (
        lambda n: lines(n, lambda i: mesa_packet("INDIRECT_BUFFER", call(i, 4, chain=True)), MESA_BEGIN),
        IMPORT, 4000),
    "mesa-many-ibs": (
        lambda n: lines(n, lambda i: MESA_BEGIN + mesa_packet("EVENT_WRITE", EVENT) + MESA_END),
        IMPORT, 5000),
    "pal-many-called-ibs": (
        lambda n: pal_text_of([call(i + 1, 4, chain=True) for i in range(n)]), IMPORT, 4000),
    "devcoredump-many-ibs": (
        lambda n: kernel.devcoredump(ibs=[(address(i), EVENT + DISPATCH) for i in range(n)]).encode(),
        ["hang {}"], 3000),
    "log-of-timeouts": (lambda n: lines(n, lambda i: kernel.timeout(i, i, i + 2)), ["hang {}"], 4000),
    "log-of-faults": (
        lambda n: lines(n, lambda i: kernel.page_fault(1, 0x1000 * i)) + kernel.timeout(2, 1, 3).encode(),
        ["hang {}"], 2000),
    "fences-of-many-rings": (
        lambda n: kernel.fence_info(**{f"comp_1__{i}__0": (1, 3) for i in range(n)}).encode(),
        ["hang {}"], 4000),
}


def cpu_time(command, path):
    def once():
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = capped(command, path, heap=1024 * MIB, seconds=10)
        assert done.returncode != 2, done.stderr
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return min(once(), once())


def main(names):
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        for name in names or SHAPES:
            make, commands, n = SHAPES[name]
            small.write_bytes(make(n))
            large.write_bytes(make(10 * n))
            for command in commands:
                first, second = cpu_time(command, small), cpu_time(command, large)
                print(f"{name:28} {command.split()[0]:9} {large.stat().st_size / 1e6:5.1f} MB "
                      f"{second:6.2f} s {second / first:5.1f} times the time", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
