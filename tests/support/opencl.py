"""Captures OpenCL programs, and reads which dispatches each enqueue was tied to."""

import sys
import textwrap
from pathlib import Path

from support.capture import SAMPLES, capture
from support.program import ROOT, records

SAMPLE = SAMPLES / "opencl_kernels"
PRELUDE = f"""import sys, threading
sys.path.insert(0, {str(ROOT / "tests" / "opencl" / "programs")!r})
from opencl_client import *
from ctypes import *
"""


def capture_script(output, script, **options):
    return capture(Path(output), sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(script), **options)


class Calls:
    """What `pm4 commands` prints."""

    def __init__(self, path, *options):
        self.records = records("commands", path, *options)
        self.by_id = {call["id"]: call for call in self.of_kind("command")}
        assert len(self.by_id) == len(self.of_kind("command"))
        self.enqueues = self.named("clEnqueueNDRangeKernel")

    def of_kind(self, kind):
        return [record for record in self.records if record["kind"] == kind]

    def named(self, name):
        return [call for call in self.by_id.values() if call["name"] == name]


def workgroups_of(enqueue):
    """By OpenCL's rules, from its arguments alone."""
    args = enqueue["args"]
    groups = [size // local for size, local in zip(args["global_work_size"], args["local_work_size"])]
    return groups + [1] * (3 - len(groups))


def tied_dispatches(path):
    """From `pm4 decode`: the packet's size, its OpenCL call and the grade, for each dispatch that has one."""
    lines = records("decode", path)
    calls = {}
    found = []
    for record in lines:
        if record["kind"] == "command":
            calls[record["id"]] = record
        elif record.get("name") == "DISPATCH_DIRECT" and not record.get("internal"):
            call = calls[record["command"]]
            evidence = record["evidence"]
            if call["api"] == "vulkan":
                assert record["parent_command"] == call["parent"]
                call, evidence = calls[call["parent"]], call["parent_evidence"]
            found.append(([record["fields"][f"dim_{axis}"] for axis in "xyz"], call, evidence))
    return found


def assert_each_has_its_own(path, count, evidence):
    """Each of so many enqueues, which differ in size, has the one dispatch of its size."""
    found = tied_dispatches(path)
    assert len({call["id"] for _, call, _ in found}) == len({tuple(size) for size, _, _ in found}) == count
    assert len(found) == count
    assert [(size, call["id"]) for size, call, _ in found if size != workgroups_of(call)] == []
    assert evidence is None or {grade for _, _, grade in found} == {evidence}
