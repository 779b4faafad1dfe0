"""The helpers write the dwords that RADV submits for a job."""

import struct

import pytest

from support.capture import TEST_PROGRAMS, each_driver, needs_backports, needs_virtual_device, run_capture
from support.helpers import helper
from support.program import records, run

pytestmark = needs_virtual_device

# What RADV makes of each barrier in programs/radv_intents.cpp, by radv_src_access_flush() and its kin.
FLUSHES = {
    "dispatches": "cs",
    "uniform": "cs scalar vector",
    "storage": "cs l2",
    "storage_to_uniform": "cs l2 scalar vector",
    "vertices": "vs",
    "pixels": "ps",
    "feedback": "vs write_back_l2",
    "feedback_to_uniform": "vs write_back_l2 scalar vector",
    "colour": "ps colour",
    "colour_to_uniform": "ps colour scalar vector",
    "depth": "ps depth",
    "everything": "cs ps colour depth l2",
}
PREAMBLE = "instruction scalar vector l2"


def ib_dwords(capture, address, *options):
    path = capture.with_suffix(".bin")
    run("export", capture, "--ib", address, *options, "-o", path)
    return [f"{dword:08x}" for dword, in struct.iter_unpack("<I", path.read_bytes())]


def ib_of(packet):
    return hex(int(packet["va"], 16) - 4 * packet["offset"])


def addresses(packets):
    """The helper's arguments for the memory that RADV chose."""
    found = {}
    for packet in packets:
        address = packet["fields"].get("address") or packet["fields"].get("mem_poll_addr")
        if address:
            found["scratch" if packet["name"] == "EVENT_WRITE" else "address"] = address
    return [f"{name}={address}" for name, address in found.items()]


def check_chip(tmp_path, chip, driver):
    capture = tmp_path / "intents.pm4cap"
    program = TEST_PROGRAMS / "radv_intents"
    done = run_capture(capture, program, chip=chip, driver=driver, options=["--no-layer"])
    jobs = [line.split()[1:] for line in done.stdout.splitlines() if line.startswith("job ")]
    packets = records("decode", capture, kind="packet")
    marks = [i for i, packet in enumerate(packets) if packet["fields"].get("src_sel") == "GPU_CLOCK_COUNT"]
    assert len(marks) == len(jobs) and {queue for queue, _ in jobs} == {"gfx", "compute"}

    for (queue, name), first in zip(jobs, marks):
        last = next(i for i in range(first, len(packets)) if packets[i]["name"] == "WRITE_DATA")
        before, between = packets[first], packets[first + 1:last]
        dwords = ib_dwords(capture, ib_of(before), "--submissions", before["submission"])
        for packet in between:
            if packet["fields"].get("event_type") == "ZPASS_DONE":
                # RADV 22.3 aligns this address to 4 bytes only, which the builders refuse.
                dwords[packet["offset"] + 2] = f"{int(dwords[packet['offset'] + 2], 16) & ~7:08x}"
        words = ["flush", *FLUSHES[name].split()] if name in FLUSHES else [name, "value=1"]
        ours = helper(chip, queue, *words, *addresses(between))
        assert ours and ours == dwords[between[0]["offset"]:packets[last]["offset"]], (queue, name)
        if name == "fence":
            start = next(packet for packet in packets if packet["submission"] == before["submission"])
            preamble = ib_dwords(capture, ib_of(start), "--submissions", start["submission"])
            assert " ".join(helper(chip, queue, "flush", *PREAMBLE.split())) in " ".join(preamble), queue


@each_driver
@pytest.mark.parametrize("chip", ["polaris10", "vega10", "navi21", "navi31"])
def test_fences_waits_and_flushes(tmp_path, chip, driver):
    check_chip(tmp_path, chip, driver)


@needs_backports
@pytest.mark.parametrize("chip", ["pitcairn", "bonaire", "navi10", "gfx1150"])
def test_the_other_generations(tmp_path, chip):
    check_chip(tmp_path, chip, "backports")
