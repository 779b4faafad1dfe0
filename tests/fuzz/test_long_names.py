"""A name that each job or fragment gets a copy of would let a small file fill the memory."""

from support.inputs import refusal, saved
from support.program import run

LONG = "gfx" + "x" * 100_000


def test_a_devcoredump_with_such_a_ring_is_refused(tmp_path):
    text = f"**** AMDGPU Device Coredump ****\nring name: {LONG}\n0x0 \t 0xc0001000\n"
    message = refusal(saved(tmp_path, text))
    assert "input:2:12:" in message and "too long for a ring's name" in message


def test_a_umr_listing_takes_it_for_no_ring(tmp_path):
    text = f"$ umr -RS {LONG}\n" + "".join(
        f"polaris11.{ring}.ring[ {index}] == {dword}\n"
        for ring in (LONG, "gfx") for index, dword in enumerate(["0xc0004600", "0x00000407"]))
    listing = run("decode", saved(tmp_path, text)).stdout
    assert listing.count("EVENT_WRITE") == 1 and len(listing) < 2000


def test_a_mesa_section_gets_a_shorter_one(tmp_path):
    rule = "-" * 18
    text = f"{rule} IB {LONG} begin {rule}\n" + "c0004600 EVENT_WRITE:\n00000407\n...\n" * 3
    listing = run("decode", saved(tmp_path, text), "--gpu", "gfx9").stdout
    assert listing.count("EVENT_WRITE") == 3 and len(listing) < 4000
