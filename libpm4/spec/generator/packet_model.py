"""What the packet spec says, and how it resolves to one layout for each generation and queue."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Optional

from common import GENERATIONS, SpecError

# In the order of pm4::Queue.
QUEUES = ("gfx", "compute")
REGISTER_BASES = {"mmio": 0, "config": 0x2000, "sh": 0x2C00, "context": 0xA000, "uconfig": 0xC000}
# The header's count has 14 bits, and a packet is count + 2 dwords.
MAX_DWORDS = 0x3FFF + 2


class Target(NamedTuple):
    generation: str
    queue: str

    def __str__(self) -> str:
        return f"gfx{self.generation} {self.queue}"

    def effective(self) -> Target:
        """GFX9.4 has no graphics queue, so any stream for it is a compute stream."""
        return Target("9.4", "compute") if self.generation == "9.4" else self


TARGETS = tuple(Target(generation, queue) for generation in GENERATIONS for queue in QUEUES)
Targets = frozenset[Target]
EVERYWHERE: Targets = frozenset(target.effective() for target in TARGETS)


def camel_case(name: str) -> str:
    """The C++ spelling of a packet, field or value: DRAW_INDEX_2 is DrawIndex2."""
    return "".join(word.capitalize() for word in name.split("_"))


class BitRange(NamedTuple):
    dword: int
    shift: int
    width: int

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.shift

    def extract(self, dword: int) -> int:
        return (dword & self.mask) >> self.shift


@dataclass(frozen=True)
class EnumValue:
    name: str
    value: int
    targets: Targets
    amd_names: tuple[str, ...]


@dataclass
class Enum:
    name: str
    meaning: str
    values: list[EnumValue] = field(default_factory=list)


@dataclass(frozen=True)
class Choice:
    """Some of an enum's values by name, or all but some. A flag's values are named 0 and 1."""

    names: frozenset[str] = frozenset()
    negated: bool = True

    def includes(self, name: str) -> bool:
        return (name in self.names) != self.negated


class Condition(NamedTuple):
    selector: str
    bits: BitRange
    values: frozenset[int]


@dataclass(frozen=True)
class Field:
    """A field on one target. Its value is (low | high << low.width) << scale."""

    name: str
    type: str  # count, bits, flag, enum, address or register
    low: BitRange
    high: Optional[BitRange] = None
    scale: int = 0
    meaning: str = ""
    access: str = "none"  # none, read, write, read_write or execute
    register_base: int = 0
    enum: str = ""
    values: tuple[tuple[int, str], ...] = ()
    when: tuple[Condition, ...] = ()
    parent: str = ""  # The field that this one is a part of.
    is_optional: bool = False
    amd_names: tuple[str, ...] = ()

    @property
    def ranges(self) -> tuple[BitRange, ...]:
        return (self.low, self.high) if self.high else (self.low,)


@dataclass(frozen=True)
class FieldRule:
    """A field line as written: the values and conditions of its Field depend on the target."""

    place: str
    field: Field
    targets: Targets
    allowed: Choice
    when: tuple[tuple[str, Choice], ...]
    parts: str


@dataclass(frozen=True)
class Tail:
    kind: str  # data, register_run, register_pairs, packed_register_pairs or records
    start: int
    stride: int
    min_dwords: int
    max_dwords: int
    register_base: int


@dataclass(frozen=True)
class Difference:
    """A deliberate departure from AMD's tables."""

    place: str
    kind: str
    name: str
    targets: Targets
    reason: str


@dataclass
class Packet:
    place: str
    name: str
    category: str
    valid: Targets
    opcodes: list[tuple[int, Targets]]  # The last one that matches a target holds.
    meaning: str = ""
    unverified: Targets = frozenset()
    aliases: list[str] = field(default_factory=list)
    lengths: list[tuple[int, Targets]] = field(default_factory=list)
    tails: list[tuple[Tail, Targets]] = field(default_factory=list)
    fields: list[FieldRule] = field(default_factory=list)
    record_fields: list[FieldRule] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)

    def opcode(self, target: Target) -> int:
        return [opcode for opcode, targets in self.opcodes if target in targets][-1]


@dataclass(frozen=True)
class Layout:
    """A packet on one target. Targets on which it is the same have equal layouts."""

    name: str
    meaning: str
    category: str
    opcode: int
    fields: tuple[Field, ...]
    record_fields: tuple[Field, ...]
    lengths: tuple[int, ...]  # Empty if there is a tail.
    tail: Optional[Tail]
    is_described: bool

    def allows_length(self, dwords: int) -> bool:
        if not self.tail:
            return dwords in self.lengths
        tail = self.tail
        return tail.min_dwords <= dwords <= tail.max_dwords and (dwords - tail.start) % tail.stride == 0


class Opcode(NamedTuple):
    availability: str  # valid, unverified, other_queue or other_generation
    layouts: tuple[Layout, ...]  # More than one if the length tells packets apart.


@dataclass
class Spec:
    enums: dict[str, Enum] = field(default_factory=dict)
    parts: dict[str, list[FieldRule]] = field(default_factory=dict)
    packets: dict[str, Packet] = field(default_factory=dict)
    # Filled by resolve(): by packet name, the layout on each target where it is valid or unverified.
    layouts: dict[str, dict[Target, Layout]] = field(default_factory=dict)

    def resolve(self) -> None:
        for packet in self.packets.values():
            present = packet.valid | packet.unverified
            self.layouts[packet.name] = {
                target: self._layout(packet, target.effective())
                for target in TARGETS
                if target.effective() in present
            }

    def field_names(self) -> list[str]:
        layouts = (layout for by_target in self.layouts.values() for layout in by_target.values())
        return sorted({f.name for layout in layouts for f in layout.fields + layout.record_fields})

    def opcodes(self, target: Target) -> dict[int, Opcode]:
        """What each opcode means on a target, borrowing from the nearest target where it means nothing."""
        target = target.effective()
        here = GENERATIONS.index(target.generation)

        def distance(other: Target) -> tuple[int, bool]:
            return abs(GENERATIONS.index(other.generation) - here), other.queue != target.queue

        table: dict[int, Opcode] = {}
        for other in sorted((t for t in TARGETS if t in EVERYWHERE), key=distance):
            found: dict[int, list[Layout]] = {}
            for by_target in self.layouts.values():
                if other in by_target and by_target[other].opcode not in table:
                    found.setdefault(by_target[other].opcode, []).append(by_target[other])
            for opcode, layouts in found.items():
                if other == target:
                    availability = "valid" if target in self.packets[layouts[0].name].valid else "unverified"
                else:
                    same = other.generation == target.generation
                    availability = "other_queue" if same else "other_generation"
                table[opcode] = Opcode(availability, tuple(layouts))
        return table

    def _layout(self, packet: Packet, target: Target) -> Layout:
        lengths = tuple(sorted(length for length, targets in packet.lengths if target in targets))
        tail = next((tail for tail, targets in packet.tails if target in targets), None)
        is_described = bool(lengths or tail)
        if not is_described:
            tail = Tail("data", 1, 1, 2, MAX_DWORDS, 0)
        fields = self._fields(packet.fields, target) if is_described else ()
        if lengths:
            fields = tuple(replace(f, is_optional=f.low.dword >= lengths[0]) for f in fields)
        records = self._fields(packet.record_fields, target) if is_described else ()
        opcode = packet.opcode(target)
        return Layout(
            packet.name, packet.meaning, packet.category, opcode, fields, records, lengths, tail, is_described
        )

    def _fields(self, rules: list[FieldRule], target: Target) -> tuple[Field, ...]:
        rules = sorted((r for r in rules if target in r.targets), key=lambda rule: rule.field.low[:2])
        fields: list[Field] = []
        for rule in rules:
            when = tuple(self._condition(rule, name, choice, rules, target) for name, choice in rule.when)
            if any(not condition.values for condition in when):
                continue  # The values that would select it do not exist on this target.
            parent = replace(rule.field, values=self._values(rule, target), when=when)
            fields.append(parent)
            parts = [part for part in self.parts[rule.parts] if target in part.targets] if rule.parts else []
            for part in sorted(parts, key=lambda part: part.field.low):
                bits = part.field.low
                if bits.shift + bits.width > parent.low.width:
                    raise SpecError(f"{part.place}: does not fit in {parent.name} on {target}")
                low = BitRange(parent.low.dword, parent.low.shift + bits.shift, bits.width)
                values = self._values(part, target)
                fields.append(replace(part.field, low=low, values=values, when=when, parent=parent.name))
        return tuple(fields)

    def _values(self, rule: FieldRule, target: Target) -> tuple[tuple[int, str], ...]:
        if not rule.field.enum:
            return ()
        return tuple(
            (entry.value, entry.name)
            for entry in self.enums[rule.field.enum].values
            if target in entry.targets
            and rule.allowed.includes(entry.name)
            and entry.value >> rule.field.low.width == 0
        )

    def _condition(
        self, rule: FieldRule, name: str, choice: Choice, rules: list[FieldRule], target: Target
    ) -> Condition:
        selectors = [other.field for other in rules if other.field.name == name]
        if len(selectors) != 1 or selectors[0].low.width > 6:
            raise SpecError(f"{rule.place}: on {target}, '{name}' must be one field of at most 6 bits")
        selector = selectors[0]
        entries = self.enums[selector.enum].values if selector.enum else []
        unknown = choice.names - ({entry.name for entry in entries} or {"0", "1"})
        if unknown:
            raise SpecError(f"{rule.place}: {name} has no value {min(unknown)}")
        names = {e.value: e.name for e in entries if target in e.targets} if entries else {0: "0", 1: "1"}
        values = (v for v in range(1 << selector.low.width) if choice.includes(names.get(v, "")))
        return Condition(name, selector.low, frozenset(values))
