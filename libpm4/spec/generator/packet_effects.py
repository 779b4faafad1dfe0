"""Turns the *.effects files, whose format docs/spec.md gives, into the switches of codec/effects."""

from __future__ import annotations

import ast
import re
from pathlib import Path
from typing import NamedTuple

from common import SPEC_FOLDER, SpecError, generate
from packet_model import TARGETS, Field, Spec, camel_case
from packet_parser import lines_by_packets, load_spec, parse_targets

# The keys of each verb, in the order of the members of its struct in codec/effects/stated.hpp.
KEYS = {
    "access": "as size at_most gaps offset base swizzle align unused maybe lands atomic value width compare "
              "data copy",
    "poll": "address register function reference mask width signed gives_up writes value",
    "jump": "address dwords vmid chain side pm4",
    "skip": "dwords",
    "bind": "base address",
    "work": "indices mesh generated",
    "sync": "stalls after_copies after_work signal value interrupts invalidates gcr incomplete",
    "early": "reads",
    "unmodelled": "",
    "test": "address register function reference mask width holds waits predicates",
    "source": "store offset",
    "store": "store offset size value width data copy",
    "box": "src src_start src_pitch src_slice dst dst_start dst_pitch dst_slice row rows slices shift",
    "counter": "resets constant draw awaits_lead awaits_below",
    "arguments": "address offset dwords most stride count",
}
MEMBERS = {"register": "reg", "signed": "is_signed"}
FUNCTIONS = {"accesses": ("access", "bind", "work"), "polls": ("poll",), "control": ("jump", "skip"),
             "sync": ("sync",),
             "execution": ("early", "unmodelled", "test", "source", "store", "box", "counter",
                           "arguments")}
# The enum whose names a key takes. Other names in capitals are constants of stated.hpp.
KEY_ENUMS = {"function": "CompareFunction", "atomic": "AtomicOp"}
OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "/", ast.LShift: "<<", ast.RShift: ">>",
    ast.BitAnd: "&", ast.BitOr: "|", ast.Eq: "==", ast.NotEq: "!=", ast.LtE: "<=", ast.Gt: ">",
    ast.And: "&&", ast.Or: "||",
}


class Statement(NamedTuple):
    verb: str
    field: str  # Of an access.
    code: str
    condition: str
    is_of_record: bool


def fields_of(spec: Spec, packet: str, records: bool = False) -> dict[str, Field]:
    layouts = spec.layouts[packet].values()
    return {f.name: f for layout in layouts for f in (layout.record_fields if records else layout.fields)}


class Translator:
    """Python's expressions, over the fields of some packets, as C++."""

    def __init__(self, spec: Spec, packets: list[str]) -> None:
        self.spec = spec
        self.of_records = {name: f for packet in packets for name, f in fields_of(spec, packet, True).items()}
        self.fields = {name: f for packet in packets for name, f in fields_of(spec, packet).items()}
        self.fields.update(self.of_records)

    def field_id(self, name: str) -> str:
        if name not in self.fields:
            raise ValueError(f"there is no field {name}")
        return f"FieldId::{camel_case(name)}"

    def name(self, name: str, enum: str) -> str:
        if name == "dwords":
            return "p.dwords()"
        if not name.isupper():
            return f"p[{self.field_id(name)}]"
        if not enum:
            return f"Operand{{k{camel_case(name)}}}"
        values = {entry.value for entry in self.spec.enums[enum].values if entry.name == name}
        if len(values) != 1:
            raise ValueError(f"{name} is not one value of {enum}")
        return f"Operand{{{values.pop()}U}}"

    def node(self, node: ast.expr, enum: str = "") -> str:
        if isinstance(node, ast.Name):
            return self.name(node.id, enum)
        if isinstance(node, ast.Constant):
            return f"Operand{{{node.value}ULL}}"
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "dword":
            return f"p.dword({self.node(node.args[0])})"
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return f"!{self.node(node.operand)}"
        if isinstance(node, ast.BinOp):
            return f"({self.node(node.left)} {OPERATORS[type(node.op)]} {self.node(node.right)})"
        if isinstance(node, ast.BoolOp):
            return "(" + f" {OPERATORS[type(node.op)]} ".join(map(self.node, node.values)) + ")"
        if isinstance(node, ast.Compare):
            field = self.fields.get(ast.unparse(node.left))
            right = self.node(node.comparators[0], field.enum if field else "")
            return f"({self.node(node.left)} {OPERATORS[type(node.ops[0])]} {right})"
        raise ValueError(f"cannot translate '{ast.unparse(node)}'")

    def expression(self, text: str, enum: str = "") -> str:
        return self.node(ast.parse(text.strip(), mode="eval").body, enum)

    def statement(self, text: str) -> Statement:
        text, _, test = " ".join(text.split()).partition(" if ")
        verb, *words = text.split()
        field = words.pop(0) if verb == "access" else ""
        conditions = [self.expression(test)] if test else []
        given = {}
        for word in words:
            if word.startswith("@"):
                targets = parse_targets(word[1:])
                mask = sum(1 << at for at, target in enumerate(TARGETS) if target.effective() in targets)
                conditions.insert(0, f"p.is_on({mask:#x}ULL)")
                continue
            key, _, value = word.partition("=")
            if key not in KEYS[verb].split():
                raise ValueError(f"{verb} takes {KEYS[verb]}")
            given[key] = self.expression(value or "1", KEY_ENUMS.get(key, ""))
        members = ", ".join(f".{MEMBERS.get(key, key)} = {given[key]}"
                            for key in KEYS[verb].split() if key in given)
        code = f"out.{verb}(p, {self.field_id(field) + ', ' if field else ''}{{{members}}});"
        is_of_record = any(name in self.of_records for name in re.findall(r"(?<=[ =])\w+(?![\w=])", text))
        return Statement(verb, field, code, " && ".join(conditions), is_of_record)


def read_effects(spec: Spec, path: Path, statements: dict[str, list[Statement]]) -> None:
    for place, packets, text in lines_by_packets(spec, path):
        try:
            for packet in packets:
                # Packets that share lines may each lack some of the fields, but not have other types.
                statement = Translator(spec, [*packets, packet]).statement(text)
                statements.setdefault(packet, []).append(statement)
        except (ValueError, LookupError, SyntaxError) as error:
            raise SpecError(f"{place}: {error}, in: {text.strip()}") from error


def add_plain_accesses(spec: Spec, statements: dict[str, list[Statement]]) -> None:
    """An address that no line speaks of is accessed as its type says, to an extent that is not known."""
    for packet in spec.packets:
        for name, field in {**fields_of(spec, packet), **fields_of(spec, packet, True)}.items():
            if field.type == "address":
                plain = Translator(spec, [packet]).statement(f"access {name}")
                statements.setdefault(packet, []).append(plain)


def body_of(statements: list[Statement]) -> str:
    """Of the accesses through one field, the first that holds counts. Of the other lines, each does."""
    groups: dict[object, list[Statement]] = {}
    for number, statement in enumerate(statements):
        group = groups.setdefault(statement.field or number, [])
        if not group or group[-1].condition:
            group.append(statement)
    lines = []
    for group in groups.values():
        code = " else ".join(f"if ({s.condition}) {s.code}" if s.condition else s.code for s in group)
        if group[0].field:
            code = f"if (p.has(FieldId::{camel_case(group[0].field)})) {{ {code} }}"
        if group[0].is_of_record:
            code = f"packet.for_each_record([&](const Reader& p) {{ {code} }});"
        else:
            code = f"{{ const Reader& p = packet; {code} }}"
        lines.append(f"      {code}\n")
    return "".join(lines)


def files() -> dict[str, str]:
    spec = load_spec()
    statements: dict[str, list[Statement]] = {}
    for path in sorted(SPEC_FOLDER.glob("*/*.effects")):
        read_effects(spec, path, statements)
    add_plain_accesses(spec, statements)
    text = "// Generated from libpm4/spec by packet_effects.py. Do not edit.\n"
    for function, verbs in FUNCTIONS.items():
        text += f"\ntemplate <class Out>\nvoid state_{function}(const Reader& packet, Out& out) {{\n"
        text += "  switch (packet.kind()) {\n"
        for packet, found in sorted(statements.items()):
            if body := body_of([statement for statement in found if statement.verb in verbs]):
                text += f"    case PacketKind::{camel_case(packet)}:\n{body}      break;\n"
        text += "    default: break;\n  }\n}\n"
    return {"packet_effects.inc": text}


if __name__ == "__main__":
    generate(files)
