"""What the commands make of a stored capture of Rusticl on Zink, whole and damaged."""

import ctypes
import random
import struct

import pytest

from support import pm4cap
from support.opencl import Calls, assert_each_has_its_own
from support.program import ROOT, records, run

STORED = ROOT / "samples" / "captures" / "opencl_kernels.pm4cap"
SCHEMA, CALLS = 0x200, 0x201


def test_its_ties_are_exact():
    assert_each_has_its_own(STORED, 4, "exact")
    assert [kernel["name"] for kernel in Calls(STORED).of_kind("kernel")] == [
        "add", "scale", "transpose", "sum_groups"]


def test_values_and_local_memory():
    rows = [(row["declared"], row["name"], row["text"], row["byte_offset"])
            for row in Calls(STORED).of_kind("argument") if row["type"] != "buffer"]
    assert rows == [("uint", "count", "4096", 24), ("float", "factor", "0.5", 8), ("uint", "side", "8", 16),
                    ("local float*", "partial", "256 bytes of LDS", 16)]


def test_find_takes_opencl_calls():
    second = Calls(STORED).enqueues[1]
    assert len(records("find", STORED, "clEnqueueNDRangeKernel dispatch", kind="packet")) == 4
    assert len(records("find", STORED, f"call={second['id']}", kind="packet")) == second["packets"] > 0


def test_the_costs_of_the_calls_add_up():
    calls = Calls(STORED)
    total = sum(call["packets"] for call in calls.by_id.values() if call["api"] == "opencl")
    assert total == calls.records[-1]["exact"] + calls.records[-1]["inferred"]


def test_some_submissions_and_the_other_order():
    assert [call["name"] for call in Calls(STORED, "--submissions", "1").by_id.values()
            if call["api"] == "opencl"] == ["clEnqueueWriteBuffer"]
    tree = run("commands", STORED, "--by-submission").stdout
    assert "groupCountZ=1) for #17 clEnqueueNDRangeKernel" in tree


def changed(change):
    """The capture, with change(type, payload) for the payload of each of the OpenCL layer's records."""
    zstd, data, at = ctypes.CDLL("libzstd.so.1"), STORED.read_bytes(), len(pm4cap.FILE_HEADER)
    result = pm4cap.FILE_HEADER
    while at < len(data):
        kind, packing, stored, size, stream, key = struct.unpack_from("<HHIIQQ", data, at + 4)
        whole, at = data[at:at + 48 + stored], at + 48 + stored
        if kind in (SCHEMA, CALLS) and packing < 2:
            payload = ctypes.create_string_buffer(whole[48:], size + stored)
            if packing:
                zstd.ZSTD_decompress(payload, ctypes.c_size_t(size), whole[48:], ctypes.c_size_t(stored))
            whole = pm4cap.record(kind, key, change(kind, bytearray(payload.raw[:size])), stream=stream)
        result += whole
    return result


def test_without_its_opencl_calls_it_is_a_vulkan_capture(tmp_path):
    path = tmp_path / "bare.pm4cap"
    path.write_bytes(changed(lambda kind, payload: b"no schema" if kind == SCHEMA else bytes(payload)))
    assert "the OpenCL calls of a process are left out" in run("commands", path).stderr
    assert {(call["api"], call["parent"]) for call in Calls(path).by_id.values()} == {("vulkan", None)}


@pytest.mark.parametrize("seed", range(12))
def test_damaged_calls_crash_nothing(tmp_path, seed):
    chance = random.Random(seed)

    def damage(kind, payload):
        for _ in range(2 if kind == CALLS else 0):
            payload[chance.randrange(len(payload))] ^= 1 << chance.randrange(7)
        return bytes(payload)

    path = tmp_path / "damaged.pm4cap"
    path.write_bytes(changed(damage))
    assert run("commands", path, status=None, errors="replace").returncode in (0, 2)
