"""`pm4 state`."""

import csv
import random

import pytest

from state import packets as p
from support.capture import needs_virtual_device
from support.program import REFERENCE, ROOT, needs_reference, records, run

GFX, COMPUTE = 0, 1
ELSEWHERE = 0xFFFF800000900000
SAMPLE = ROOT / "samples" / "captures" / "vector_add.pm4cap"


def registers(*args):
    return {record["name"]: record for record in records("state", *args, kind="register")}


def graded(register):
    return register["value"], register["evidence"], register["source"]


@pytest.fixture
def state(tmp_path):
    def of(*packets, at="end", options=()):
        return registers(p.stream(tmp_path / "ib.bin", *packets), *p.TARGET, "--at", at, *options)
    return of


def test_value_writer_and_change_since_the_previous_draw(state):
    found = state(p.put(p.DB_DEPTH_CONTROL, 2, 7), p.draw(), p.put(p.DB_DEPTH_CONTROL, 6, 7), p.dispatch(),
                  p.draw(), p.put(p.DB_DEPTH_CONTROL, 0), at="draw:1")
    depth = found["DB_DEPTH_CONTROL"]
    assert graded(depth) == (6, "exact", "set")
    assert (depth["writer"]["index"], depth["writer"]["offset"]) == (2, 7)
    assert depth["changed"] and depth["before"]["value"] == 2
    assert depth["fields"]["Z_WRITE_ENABLE"] == 1 and depth["fields"]["ZFUNC"] == "FRAG_NEVER"
    assert not found["DB_EQAA"]["changed"]


def test_a_dispatch_shows_only_what_bears_on_it(state):
    packets = p.put(p.DB_DEPTH_CONTROL, 2), p.put(p.COMPUTE_PGM_LO, 1), p.dispatch()
    assert list(state(*packets)) == ["COMPUTE_PGM_LO"]
    assert state(*packets, options=["--registers", "db_depth_control"])["DB_DEPTH_CONTROL"]["value"] == 2


def test_what_a_fragment_does_not_set_is_not_called_unset(state):
    found = state(p.dispatch(), options=["--all"])
    assert graded(found["DB_EQAA"]) == (None, None, "before-input")
    assert found["COMPUTE_DIM_X"]["source"] == "command-processor"


def test_clear_state_resets_only_context_registers(state):
    found = state(p.put(p.DB_EQAA, 1), p.put(p.COMPUTE_PGM_LO, 1), p.CLEAR_STATE, options=["--all"])
    assert graded(found["DB_EQAA"]) == graded(found["CB_COLOR_CONTROL"]) == (None, None, "clear-state")
    assert found["DB_EQAA"]["writer"]["index"] == 2
    assert found["COMPUTE_PGM_LO"]["value"] == 1


def test_push_and_pop(state):
    found = state(p.put(p.DB_EQAA, 1), p.PUSH_STATE, p.put(p.DB_EQAA, 2, 3), p.POP_STATE)
    assert found["DB_EQAA"]["value"] == 1 and found["CB_COLOR_CONTROL"]["value"] is None


def test_read_modify_write_keeps_the_known_bits(state):
    found = state(p.modify(p.DB_EQAA, 0xF0, 0xFFA5), p.put(p.DB_DEPTH_CONTROL, 0x1234),
                  p.modify(p.DB_DEPTH_CONTROL, 0xF0, 0xA5),
                  p.packet(0x21, p.CB_COLOR_CONTROL // 4, 0xFFFFFFF0, 0x101))
    assert [found["DB_EQAA"][key] for key in ("value", "known_mask", "known_bits")] == [None, 0xF0, 0xA0]
    assert graded(found["DB_DEPTH_CONTROL"]) == (0x12A4, "exact", "modified")
    assert [found["CB_COLOR_CONTROL"][key] for key in ("known_mask", "known_bits")] == [0x10F, 0x101]


def test_a_conditional_write_is_certain_only_under_its_condition(state):
    packets = p.put(p.DB_EQAA, 0x10), p.cond_exec(p.put(p.DB_EQAA, 0x11), p.draw()), p.draw()
    assert graded(state(*packets, at="draw:0")["DB_EQAA"]) == (0x11, "exact", "set")
    after = state(*packets, at="draw:1")["DB_EQAA"]
    assert graded(after) == (0x11, "inferred", "conditional") and after["known_mask"] == 0xFFFFFFFE


def test_a_predicated_write_may_not_run(state):
    predicated = p.put(p.DB_EQAA, 2)
    predicated[0] |= 1
    assert state(p.put(p.DB_EQAA, 1), predicated, p.draw())["DB_EQAA"]["source"] == "conditional"


def test_an_indirect_draw_overwrites_user_data_and_the_instance_count(state):
    first = (p.USER_DATA_VS_0 - p.SH_BASE) // 4
    found = state(p.put(p.USER_DATA_VS_0, 1, 2, 3), p.packet(0x2F, 9), p.packet(0x24, 0, first, first + 1, 2))
    sources = [found[f"SPI_SHADER_USER_DATA_VS_{n}"]["source"] for n in range(3)]
    assert sources == ["command-processor", "command-processor", "set"]
    assert found["VGT_NUM_INSTANCES"]["value"] is None


def test_a_write_to_one_shader_engine_is_not_the_value_of_all(state):
    found = state(p.put(p.GRBM_GFX_INDEX, 0x60010000), p.put(p.PA_SC_RASTER_CONFIG, 5),
                  p.put(p.GRBM_GFX_INDEX, 0xE0000000), p.put(p.DB_EQAA, 1))
    assert graded(found["PA_SC_RASTER_CONFIG"]) == (5, "inferred", "per-instance")
    assert found["DB_EQAA"]["evidence"] == "exact"


@pytest.mark.parametrize("gap", [p.call(0x5000, 8), [0, 0, 0]], ids=["missing IB", "damage"])
def test_what_cannot_be_read_puts_earlier_values_in_doubt(state, gap):
    found = state(p.put(p.DB_EQAA, 1), gap, p.put(p.DB_DEPTH_CONTROL, 2), p.draw())
    assert graded(found["DB_EQAA"]) == (1, "inferred", "missing")
    assert found["DB_DEPTH_CONTROL"]["evidence"] == "exact"


def test_a_shadow_load_obeys_context_control(state):
    shadow_load = p.packet(0x61, 0x5000, 0, (p.DB_EQAA - p.CONTEXT_BASE) // 4, 1)
    for enables, source in ((0x80000000, "set"), (0x80000002, "loaded")):
        found = state(p.packet(0x28, enables, 0), p.put(p.DB_EQAA, 1), shadow_load)
        assert found["DB_EQAA"]["source"] == source


def random_program(rng, depth=0):
    steps = []
    for _ in range(rng.randrange(1, 6)):
        register, kind = p.DB_DEPTH_CONTROL + 4 * rng.randrange(3), rng.random()
        if kind < 0.3 and depth < 3:
            steps.append(("if", random_program(rng, depth + 1)))
        elif kind < 0.36:
            steps.append(("clear",))
        else:
            mask = 0xFFFFFFFF if kind < 0.8 else rng.randrange(16)
            steps.append(("write", register, mask, rng.randrange(4)))
    return steps


def encode(steps):
    def one(kind, *operands):
        if kind == "write":
            register, mask, value = operands
            return p.put(register, value) if mask == 0xFFFFFFFF else p.modify(register, mask, value)
        return p.cond_exec(encode(*operands)) if kind == "if" else p.CLEAR_STATE
    return p.join(*(one(*step) for step in steps))


def execute(steps, values, rng):
    for kind, *operands in steps:
        if kind == "write":
            register, mask, value = operands
            values[register] = values[register] & ~mask | value & mask
        elif kind == "clear":
            values.update({register: rng.getrandbits(32) for register in values})
        elif rng.random() < 0.5:
            execute(operands[0], values, rng)
    return values


def test_bits_called_known_hold_however_the_conditions_fall(state):
    rng = random.Random(6)
    known_bits = 0
    for _ in range(60):
        steps = random_program(rng) + random_program(rng)
        found = state(encode(steps), p.draw()).values()
        for _ in range(40):
            values = execute(steps, {p.DB_DEPTH_CONTROL + 4 * n: rng.getrandbits(32) for n in range(3)}, rng)
            for register in found:
                actual = values[register["register_offset"] * 4]
                assert actual & register["known_mask"] == register["known_bits"]
        known_bits += sum(bin(register["known_mask"]).count("1") for register in found)
    assert known_bits > 1000, "calling every bit unknown would pass the rest"


@needs_virtual_device
def test_submissions_gangs_calls_and_loads(tmp_path):
    callee = p.put(p.CB_COLOR_CONTROL, 5)
    first = p.join(p.put(p.DB_EQAA, 1), p.put(p.COMPUTE_PGM_LO, 2), p.draw())
    second = p.join(p.call(ELSEWHERE, len(callee)), p.load(p.DB_DEPTH_CONTROL, ELSEWHERE + 0x1000, 1),
                    p.draw())
    path = p.capture_of(tmp_path / "c.pm4cap", [(GFX, first)],
                        [(COMPUTE, p.join(p.put(p.COMPUTE_USER_DATA_0, 3), p.dispatch())), (GFX, second)],
                        memory=[(ELSEWHERE, callee)])
    drawn = registers(path, "--at", "draw:1", "--all")
    assert graded(drawn["DB_EQAA"]) == (1, "inferred", "earlier-submission")
    assert graded(drawn["CB_COLOR_CONTROL"]) == (5, "exact", "set")
    assert graded(drawn["DB_DEPTH_CONTROL"]) == (None, None, "loaded")
    assert drawn["COMPUTE_USER_DATA_0"]["source"] == "never-set"
    dispatched = registers(path, "--at", "dispatch:0", "--all")
    assert dispatched["COMPUTE_PGM_LO"]["source"] == "never-set"
    assert dispatched["COMPUTE_USER_DATA_0"]["value"] == 3


@needs_virtual_device
def test_the_second_side_of_a_branch_does_not_trust_the_first(tmp_path):
    sides = [p.join(p.put(p.DB_EQAA, 2), p.draw()), p.draw()]
    memory = list(zip((ELSEWHERE, ELSEWHERE + 0x1000), sides))
    targets = [[va & 0xFFFFFFFF, va >> 32, len(side)] for va, side in memory]
    branch = p.packet(0x3F, 2 | 3 << 8, 0x1000, 0, 1, 0, 1, 0, *targets[0], *targets[1])
    path = p.capture_of(tmp_path / "c.pm4cap", [(GFX, p.put(p.DB_EQAA, 1) + branch)], memory=memory)
    assert graded(registers(path, "--at", "draw:0")["DB_EQAA"]) == (2, "exact", "set")
    assert registers(path, "--at", "draw:1")["DB_EQAA"]["evidence"] != "exact"


def test_a_jump_past_checkpoints_agrees_with_a_walk(tmp_path):
    draws = 100_000
    path = p.stream(tmp_path / "long.bin", p.put(p.DB_DEPTH_CONTROL, 77),
                    *(p.put(p.DB_EQAA, n) + p.draw() for n in range(draws)))
    for n in (1, 43689, 43690, 43691, 87381, draws - 1):
        found = registers(path, *p.TARGET, "--at", f"draw:{n}")
        assert (found["DB_EQAA"]["value"], found["DB_EQAA"]["before"]["value"]) == (n, n - 1)
        assert found["DB_DEPTH_CONTROL"]["value"] == 77


def test_each_lists_only_changes(tmp_path):
    path = p.stream(tmp_path / "ib.bin", p.put(p.DB_DEPTH_CONTROL, 1, 2), p.draw(),
                    p.put(p.DB_DEPTH_CONTROL, 1, 3), p.draw(), p.draw())
    listed = [record.get("work", record["name"]) for record in records("state", path, *p.TARGET, "--each")]
    assert listed == ["draw:0", "DB_DEPTH_CONTROL", "DB_EQAA", "draw:1", "DB_EQAA", "draw:2"]


def test_every_way_to_name_a_point():
    second = records("find", SAMPLE, "dispatch")[1]
    for point in ("dispatch:1", "Dispatch:last", f"packet:0:{second['index']}", f"packet:{second['index']}",
                  f"call:{second['command']}", second["va"], hex(0xFFFF << 48 | int(second["va"], 16) + 4)):
        assert records("state", SAMPLE, "--at", point, kind="point")[0]["index"] == second["index"], point
    assert records("state", SAMPLE, kind="point")[0]["work"] == "dispatch:1"


@pytest.mark.parametrize("options, message", [
    (["--at", "dispatch:2"], "the input has 2 dispatches, counted from 0"),
    (["--at", "dispach:0"], "did you mean dispatch?"),
    (["--at", "5"], "does not name a point"),
    (["--at", "packet:3:0"], "the input has 1 submission"),
    (["--at", "call:999"], "pm4 commands"),
    (["--at", "0x10"], "no packet lies at 0x10"),
    (["--registers", "COMPUTE_PGM_L0"], "did you mean COMPUTE_PGM_LO"),
])
def test_mistakes_are_explained(options, message):
    assert message in run("state", SAMPLE, *options, status=2).stderr


@pytest.mark.parametrize("dwords", [
    p.packet(0x22, 0, 0, 0, 0x3FFF) * 100,
    p.packet(0x5E, 0, 0, *[0, 0x3FFF] * 4000),
], ids=["nested conditions", "huge loads"])
def test_limits_are_refused(tmp_path, dwords):
    assert "the limit" in run("state", p.stream(tmp_path / "ib.bin", dwords), *p.TARGET, status=2).stderr


@needs_reference
@pytest.mark.parametrize("name", ["radv25-navi31-cube", "radv22-navi21-zink", "radeonsi22-vega10-gles"])
def test_the_last_values_are_those_that_mesa_decodes(name):
    streams = REFERENCE / "corpus" / "streams"
    expected = {}
    with open(streams / f"{name}.tsv") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            writes = (write.split("=") for write in row["writes"].split() if row["name"].startswith("SET_"))
            expected.update({register: (int(value, 16), int(row["offset"])) for register, value in writes})
    found = registers(streams / f"{name}.bin", "--gpu", name.split("-")[1], "--at", "end")
    compared = {register: (found[register]["value"], found[register]["writer"]["offset"])
                for register in expected.keys() & found.keys() if found[register]["source"] == "set"}
    assert len(compared) > 100 and compared.items() <= expected.items()


@pytest.mark.parametrize("name, offset, packet", [
    ("COMPUTE_DIM_X", 0xB804, p.dispatch()),
    ("VGT_NUM_INDICES", 0x30930, p.draw()),
    ("VGT_STRMOUT_BUFFER_OFFSET_1", 0x28AEC, p.packet(0x34, 1 << 8, 0, 0, 0, 0)),
])
def test_a_packet_replaces_what_was_set_in_the_registers_that_it_programs(state, name, offset, packet):
    assert graded(state(p.put(offset, 5))[name]) == (5, "exact", "set")
    assert graded(state(p.put(offset, 5), packet)[name]) == (None, None, "command-processor")
