"""Reads which call wrote each packet of a capture."""

import json

from support.program import records, run

SIZE_FIELDS = {"DISPATCH_DIRECT": "dim_x", "DRAW_INDEX_AUTO": "index_count"}
SIZE_ARGUMENTS = {"vkCmdDispatch": "groupCountX", "vkCmdDraw": "vertexCount"}


def calls_and_packets(path, wanted=lambda line: True):
    """The calls by id, and the packets. `wanted` picks lines before they are parsed, which saves time."""
    lines = run("decode", path, "--format", "jsonl").stdout.splitlines()
    found = [json.loads(line) for line in lines if wanted(line)]
    calls = {record["id"]: record for record in found if record["kind"] == "command"}
    return calls, [record for record in found if record["kind"] == "packet"]


def sized_work(path):
    """For each draw or dispatch of the program's that is not empty: its size, its packet and its call."""
    names = [f'"name":"{name}"' for name in (*SIZE_FIELDS, *SIZE_ARGUMENTS)]
    calls, packets = calls_and_packets(path, lambda line: any(name in line for name in names))
    sized = [(packet["fields"][SIZE_FIELDS[packet["name"]]], packet) for packet in packets]
    return [(size, packet, calls.get(packet["command"]))
            for size, packet in sized if size and not packet.get("internal")]


def size_of(call):
    return call and call["args"][SIZE_ARGUMENTS[call["name"]]]


def coverage(path):
    """The totals of `pm4 commands`."""
    return json.loads(run("commands", path, "--format", "jsonl").stdout.splitlines()[-1])


def commands(path):
    return records("commands", path, kind="command")
