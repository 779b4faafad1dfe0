"""check, barriers, hang, find, state and run share one model, so they agree with a simulator."""

import operator
import random

import pytest

from support.program import records, run

BASE, SIZE = 0x100002000, 32
COMPARE = {"LESS": operator.lt, "LESS_EQUAL": operator.le, "EQUAL": operator.eq, "NOT_EQUAL": operator.ne,
           "GREATER_EQUAL": operator.ge, "GREATER": operator.gt}


def signed(value, bits):
    return value - (value >> bits - 1 << bits)


# As the ISA guides define the atomics of L2.
ATOMICS = {
    "SWAP": lambda old, x, cmp, bits: x,
    "CMPSWAP": lambda old, x, cmp, bits: x if old == cmp else old,
    "ADD": lambda old, x, cmp, bits: old + x,
    "SUB": lambda old, x, cmp, bits: old - x,
    "SMIN": lambda old, x, cmp, bits: min(signed(old, bits), signed(x, bits)),
    "SMAX": lambda old, x, cmp, bits: max(signed(old, bits), signed(x, bits)),
    "UMIN": lambda old, x, cmp, bits: min(old, x),
    "UMAX": lambda old, x, cmp, bits: max(old, x),
    "AND": lambda old, x, cmp, bits: old & x,
    "OR": lambda old, x, cmp, bits: old | x,
    "XOR": lambda old, x, cmp, bits: old ^ x,
    "INC": lambda old, x, cmp, bits: 0 if old >= x else old + 1,
    "DEC": lambda old, x, cmp, bits: x if old == 0 or old > x else old - 1,
}


class Stream:
    """Assembly text, with what each packet does to a byte array."""

    def __init__(self, seed, queue):
        self.random = random.Random(seed)
        self.queue = queue
        self.lines = []
        self.memory = bytearray(SIZE)
        self.writers = [[] for _ in range(SIZE)]
        self.fill(0, SIZE)

    def place(self, size, alignment=4):
        return self.random.randrange(0, SIZE - size + 1, alignment)

    def value(self):
        return self.random.choice([0, 1, 2, 3, 0x80000000, 0xffffffff, 0x01020304])

    def read(self, at, size=4):
        return int.from_bytes(self.memory[at:at + size], "little")

    def add(self, line, at=0, data=b""):
        self.memory[at:at + len(data)] = data
        for byte in range(at, at + len(data)):
            self.writers[byte].append(len(self.lines))
        self.lines.append(line)
        if self.queue == "sdma" and data:
            self.lines.append("NOP")

    def fill(self, at=None, size=None):
        size = size or self.random.choice([4, 8, 16])
        at, value = self.place(size) if at is None else at, self.value()
        line = f"DMA_DATA data={value} dst_addr={BASE + at} byte_count={size} cp_sync=1"
        if self.queue == "sdma":
            line = f"CONSTANT_FILL dst_addr={BASE + at} src_data={value} count={size} fillsize=DWORD"
        self.add(line, at, value.to_bytes(4, "little") * (size // 4))

    def write(self):
        values = [self.value() for _ in range(self.random.randint(1, 4))]
        at = self.place(4 * len(values))
        name = "WRITE_UNTILED dst_addr" if self.queue == "sdma" else "WRITE_DATA dst_mem_addr"
        self.add(f"{name}={BASE + at} [{' '.join(map(str, values))}]", at,
                 b"".join(value.to_bytes(4, "little") for value in values))

    def copy(self):
        size = self.random.randint(1, 8)
        source, at = self.place(size, 1), self.place(size, 1)
        if abs(source - at) < size:
            return
        ends = f"src_addr={BASE + source} dst_addr={BASE + at}"
        if self.queue == "sdma":
            line = f"COPY_LINEAR {ends} count={size}"
        elif size == 4 and source % 4 == at % 4 == 0:
            line = f"COPY_DATA {ends}"
        else:
            line = f"DMA_DATA {ends} byte_count={size} cp_sync=1"
        self.add(line, at, self.memory[source:source + size])

    def atomic(self):
        name, size = self.random.choice(sorted(ATOMICS)), self.random.choice([4, 8])
        at, operand, compare = self.place(size, size), self.value(), self.value()
        result = ATOMICS[name](self.read(at, size), operand, compare, 8 * size) % (1 << 8 * size)
        packet = "ATOMIC atomic_op" if self.queue == "sdma" else "ATOMIC_MEM atomic"
        self.add(f"{packet}={name}_{8 * size} addr={BASE + at} src_data={operand} cmp_data={compare}", at,
                 result.to_bytes(size, "little"))

    def wait(self, passes):
        """Adds a wait that some value would end, and returns its index and place."""
        while True:
            at, function = self.place(4), self.random.choice(sorted(COMPARE))
            reference = self.random.choice([self.value(), self.read(at)])
            test = COMPARE[function]
            can_pass = any(test(value, reference) for value in (0, reference, 2**32 - 1))
            if can_pass and test(self.read(at), reference) == passes:
                break
        form = ("POLL_REGMEM addr={} func={} value={}" if self.queue == "sdma"
                else "WAIT_REG_MEM mem_poll_addr={} function={} reference={}")
        self.lines.append(form.format(BASE + at, function, reference))
        return len(self.lines) - 1, at

    def save(self, folder):
        path = folder / "stream.pm4s"
        path.write_text("\n".join([".pm4s 1", ".gpu navi21", f".queue {self.queue}", *self.lines, ""]))
        return path


def pairings_of(path):
    return {one["wait"]["index"]: one for one in records("barriers", path, kind="pairing")}


@pytest.mark.parametrize("seed", range(120))
def test_streams_that_run_in_order(tmp_path, seed):
    stream = Stream(seed, ["gfx", "compute", "sdma"][seed % 3])
    passing = []
    for _ in range(stream.random.randint(1, 12)):
        stream.random.choice([stream.fill, stream.write, stream.copy, stream.atomic])()
        if stream.random.random() < 0.2:
            passing.append(stream.wait(True))
    hangs = seed % 2 == 0
    last, at = stream.wait(not hangs)
    if stream.queue != "sdma":
        stream.lines.append(f"COPY_DATA src_addr={BASE + at} dst_reg_offset=COMPUTE_USER_DATA_0")
    path = stream.save(tmp_path)
    blocked = [last] if hangs else []
    passing += [] if hangs else [(last, at)]

    findings = [one for one in records("check", path, kind="finding") if one["rule"].startswith("wait")]
    assert [(one["index"], one["severity"]) for one in findings] == [(index, "warning") for index in blocked]
    assert all(f"wrote {stream.read(at):#x} there" in one["message"] for one in findings)

    pairings = pairings_of(path)
    assert sorted(pairings) == [index for index, _ in passing]
    for index, place in passing:
        signal = pairings[index]["signal"]["index"]
        assert any(signal in writers for writers in stream.writers[place:place + 4])

    blamed = [one["place"]["index"] for one in records("hang", path, kind="claim")
              if one["topic"] == "packet" and one["place"]]
    assert blamed == blocked
    assert (f"left {stream.read(at):#x} there" in run("barriers", path).stdout) == hangs

    writers = sorted({index for byte in stream.writers[at:at + 4] for index in byte})
    assert [one["index"] for one in records("find", path, f"writes={BASE + at}+4", kind="packet")] == writers

    ending, memory = records("run", path, "--read", f"{BASE}+{SIZE}", status=int(hangs))[-2:]
    assert (ending["result"], ending["evidence"]) == ("hang" if hangs else "finished", "exact")
    assert memory["dwords"] == [stream.read(place) for place in range(0, SIZE, 4)]

    if stream.queue != "sdma":
        [register] = records("state", path, "--at", "end", kind="register")
        assert (register["name"], register["value"]) == ("COMPUTE_USER_DATA_0", stream.read(at))


@pytest.mark.parametrize("seed", range(120))
def test_nothing_is_exact_that_timing_a_condition_or_a_shader_could_change(tmp_path, seed):
    """A few writes of one dword, each of which may land late or not at all, and then a wait."""
    pick = random.Random(seed)
    stream = Stream(seed, "compute")
    stream.lines = []
    # Each possible run: what is in memory, and what is still on its way by DMA and from releases.
    runs = {(None, (), ())}

    def settled(case):
        value, dma, events = case
        later = [(dma[0], dma[1:], events)] if dma else []
        later += [(events[0], dma, events[1:])] if events else []
        return {case}.union(*map(settled, later))

    has_shader = False
    for _ in range(pick.randint(1, 4)):
        runs = set().union(*map(settled, runs))
        value, kind = pick.randint(0, 2), pick.choice(["write", "write", "dma", "release", "maybe", "shader"])
        stream.lines += {
            "write": [f"WRITE_DATA dst_mem_addr={BASE} [{value}]"],
            "maybe": ["COND_EXEC addr=0x1000 exec_count=5", f"WRITE_DATA dst_mem_addr={BASE} [{value}]"],
            "dma": [f"DMA_DATA data={value} dst_addr={BASE} byte_count=4"],
            "release": [f"RELEASE_MEM address={BASE} data={value}"],
            "shader": ["DISPATCH_DIRECT"],
        }[kind]
        # A release follows the shaders before it, so only it can have the last word over them.
        has_shader = kind == "shader" or (has_shader and kind != "release")
        runs = {"write": {(value, dma, events) for _, dma, events in runs},
                "maybe": runs | {(value, dma, events) for _, dma, events in runs},
                "dma": {(old, (*dma, value), events) for old, dma, events in runs},
                "release": {(old, dma, (*events, value)) for old, dma, events in runs}, "shader": runs}[kind]
    stream.lines.append(f"WAIT_REG_MEM mem_poll_addr={BASE} reference=1")
    seen = set().union(*map(settled, runs))
    may_pass = has_shader or any(value in (1, None) for value, _, _ in seen)
    may_hang = has_shader or any(value != 1 for value, dma, events in seen if not dma and not events)
    path = stream.save(tmp_path)

    findings = [one for one in records("check", path, kind="finding") if one["rule"] == "wait-not-satisfied"]
    pairings = list(pairings_of(path).values())
    assert not (findings and pairings)
    assert not (may_pass and any(one["evidence"] == "exact" for one in findings))
    assert not (may_hang and any(one["evidence"] == "exact" for one in pairings))
    assert may_pass or findings
    assert may_hang or pairings

    [ending] = records("run", path, kind="run", status=None)
    assert may_hang if ending["result"] == "hang" else may_pass
    assert not (may_pass and may_hang and ending["evidence"] == "exact")
