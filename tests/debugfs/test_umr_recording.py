"""Recordings of `umr --test-log` as an input."""

import random
import re
import struct

import pytest

from debugfs.machine import NOP, Machine, dispatch, indirect_buffer, poke
from support.dwords import packed, packet
from support.inputs import MESSES, packets_in, refusal, saved
from support.program import REFERENCE, needs_reference, run

DUMPS = REFERENCE / "corpus" / "dumps"
VA = 0x800000001000
GCA_CONFIG = f"GCACONFIG = {{ {packed([5, *[0] * 26, 143, 1, 0x731F, *[0] * 6]).hex()} }}\n"
# Navi 10's VMID 2, whose third level maps 2 MiB of system memory at 0x800000000000.
TABLES = """; what umr read for the walk
MMIO@0xa43c = { 0x0 } ; gfx10110.mmGCVM_CONTEXT2_PAGE_TABLE_START_ADDR_LO32
MMIO@0xa440 = { 0x0 }
MMIO@0xa4bc = { 0xffffffff }
MMIO@0xa4c0 = { 0xf }
MMIO@0xa208 = { 0x7 }
MMIO@0xa3bc = { 0x10001 }
MMIO@0xa3c0 = { 0x0 }
MMIO@0xa5ac = { 0x0 }
VRAM@0x10800 = {0110010000000000}
VRAM@0x11000 = {0120010000000000}
VRAM@0x12000 = {2300004000004000}
"""


def recording(jobs, memory, fetched=0, head=GCA_CONFIG):
    """`jobs` has the address and size of each job's IB, and `memory` the dwords at each address."""
    ring = []
    for number, (va, size) in enumerate(jobs):
        job = indirect_buffer(va, size, 2) + packet(0x49, 0x514, 0x22000000, 0x400080, 0, number, 0, 0)
        ring += job + [NOP] * (256 - len(job))
    dwords = [256 * fetched, len(ring), len(ring), *ring] + [NOP] * (1024 - len(ring))
    return (f"{head}RINGDATA = {{ {', '.join(map(hex, dwords))} }}\n{TABLES}"
            + "".join(f"SYSRAM@{0x40000000 + va % (1 << 21):#x} = {{{packed(words).hex()}}}\n"
                      for va, words in memory.items()))


SIMPLE = recording([(VA, 9)],
                   {VA: dispatch(1) + indirect_buffer(VA + 64, 5, chain=True), VA + 64: dispatch(2)})


def marks(path, *options):
    """The submission and the mark of each dispatch."""
    return [(p["submission"], p["fields"]["dim_x"]) for p in packets_in(path, *options)
            if p["name"] == "DISPATCH_DIRECT"]


@pytest.mark.parametrize("mess", [str, str.lower, lambda text: text.replace(", ", ",\n"), *MESSES.values()],
                         ids=["clean", "lower-case", "wrapped", *MESSES])
def test_the_ring_leads_through_the_page_tables(tmp_path, mess):
    assert marks(saved(tmp_path, mess(SIMPLE))) == [(0, 1), (0, 2)]


def test_a_reused_address_belongs_to_the_latest_job(tmp_path):
    path = saved(tmp_path, recording([(VA + 20, 5), (VA, 10)], {VA: dispatch(1) + dispatch(2)}, fetched=1))
    assert marks(path) == [(1, 1), (1, 2)]


def test_a_job_behind_the_read_pointer_is_labelled(tmp_path):
    path = saved(tmp_path, recording([(VA, 5)], {VA: dispatch(1)}, fetched=1))
    assert marks(path) == [(0, 1)]
    assert "may have been reused" in run("decode", path).stdout
    assert "reused" not in run("decode", saved(tmp_path, SIMPLE)).stdout


def test_what_the_recording_lacks_is_named(tmp_path):
    path = saved(tmp_path, recording([(VA, 10)], {VA: dispatch(1)}))
    assert "cut short after 5 dwords: the recording lacks SYSRAM@0x40001014" in run("decode", path).stderr


def test_a_recording_that_names_no_chip_needs_one(tmp_path):
    path = saved(tmp_path, SIMPLE.replace(GCA_CONFIG, ""))
    assert "name the chip with --gpu" in run("decode", path).stderr
    assert marks(path, "--gpu", "navi10") == [(0, 1), (0, 2)]


def test_a_cut_recording_keeps_its_start(tmp_path):
    path = saved(tmp_path, SIMPLE[:SIMPLE.rindex("{") + 4])
    assert "cut short inside a SYSRAM record" in run("decode", path).stderr
    assert marks(path) == [(0, 1)]


@pytest.mark.parametrize("text, message", [
    (TABLES, "without a ring (RINGDATA)"),
    (SIMPLE.replace("{0110", "{0g10"), "input:12:17: expected pairs of hex digits"),
    (SIMPLE.replace("{ 0x7 }", "{ 0x7"), "input:9:1: expected a dword in hex or `}` in the MMIO record"),
    (SIMPLE.replace("0xa440 =", "0xa440"), "input:5:1: expected `MMIO@ADDRESS = {`"),
], ids=["no-ring", "bad-digit", "open-record", "bad-key"])
def test_refusals_name_their_cause(tmp_path, text, message):
    assert message in refusal(saved(tmp_path, text))


def test_random_page_tables_do_no_harm(tmp_path):
    chance = random.Random(5)
    for _ in range(40):
        entry = chance.getrandbits(64) & ~0xFFFFFFFFFFFE | 0x10001
        text = SIMPLE.replace("VRAM@0x12000", "; ")
        text = text.replace("{ 0x7 }", f"{{ {chance.getrandbits(8) | 1:#x} }}")
        text = text.replace("VRAM@", f"VRAM@0x10000 = {{{struct.pack('<Q', entry).hex() * 512}}}\nVRAM@", 1)
        assert marks(saved(tmp_path, text)) == []


@needs_reference
def test_page_walk_vectors_are_refused_with_their_cause():
    vectors = sorted((DUMPS / "umr-page-walks").iterdir())
    assert vectors and all("without a ring" in refusal(vector) for vector in vectors)


@needs_reference
@pytest.mark.parametrize("name", ["cezanne_test1", "navi10_test2", "phoenix_test1"])
def test_a_recording_gives_the_register_writes_of_umrs_listing(name):
    def writes(path):
        """One list for each job."""
        jobs = {}
        for found in packets_in(path):
            jobs.setdefault(found["submission"], []).extend(
                (found.get("va"), write["name"], write["value"]) for write in found.get("registers", []))
        return list(jobs.values())

    listed = writes(DUMPS / "umr" / f"kat-{name}.answer.txt")
    # The ring also has older jobs, which umr did not list.
    assert writes(DUMPS / "umr" / f"kat-{name}.harness.txt")[-len(listed):] == listed
    assert sum(map(len, listed)) > 300


@needs_reference
@pytest.mark.parametrize("name, ring, signaled, emitted", [
    ("cezanne_test1", "gfx", 0xEA75, 0xEA77),
    ("navi10_test2", "gfx_0.0.0", 0xCCE48, 0xCCE49),
    ("phoenix_test1", "gfx_0.0.0", 0xC4CC87, 0xC4CC89),
])
def test_a_real_cards_reads_give_the_same_packets_through_debugfs(tmp_path, name, ring, signaled, emitted):
    path = DUMPS / "umr" / f"kat-{name}.harness.txt"
    machine = Machine(tmp_path)
    card = machine.add_card()
    (card.folder / f"amdgpu_ring_{ring}").touch()
    card.set_fences(ring, signaled, emitted)
    files = {"MMIO": "regs", "VRAM": "vram", "SYSRAM": "iomem", "GCACONFIG": "gca_config",
             "RINGDATA": f"ring_{ring}"}
    for key, address, body in re.findall(r"(?m)^(\w+)(?:@(\w+))? = \{(.*?)\}", path.read_text()):
        if key in files:
            words = body.split(",")
            data = packed([int(word, 16) for word in words]) if "0x" in body else bytes.fromhex(body)
            poke(card.folder / f"amdgpu_{files[key]}", int(address or "0", 16), data)
    assert "missing" not in machine.capture()
    assert packets_in(machine.output) == packets_in(path)
