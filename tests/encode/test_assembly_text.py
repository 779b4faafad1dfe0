"""pm4 encode, and pm4 decode --format asm. Expected dwords are spelled out from Mesa's sid.h."""

import re
import struct
import subprocess
from pathlib import Path

import pytest

from support.program import REFERENCE, ROOT, file_id, needs_reference, records, run, write_dwords

VERSION_1 = Path(__file__).with_name("version1.pm4s")
VERSION_1_DWORDS = """
    c0027600 20c 1000 80  c0017600 213 84  c0027600 240 3fc00000 ffffffff  c0031502 40 1 1 5
    c0004600 407  ffff1000 ffff1000  c0065800 0 ffffffff ffffff 0 0 a 4100  c0053701 100500 2000 1 7 7 5
    c0053c00 13 2000 1 7 ffffffff 4  c0064900 528 20000000 3000 ffff8001 2a 0 0  c0023f00 4000 1 800008
    c0001000 0  c0035f00 5000 0 20c 2  c0012d12 3 2  c0004200 9  c0014600 7 0  deadbeef"""


def encode(text, *options):
    data = run("encode", "-", *options, input=text.encode(), text=False).stdout
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def test_version_1_still_means_the_same():
    assert encode(VERSION_1.read_text()) == [int(word, 16) for word in VERSION_1_DWORDS.split()]


def test_text_as_it_is_saved_or_pasted():
    text = VERSION_1.read_text()
    pasted = "\ufeff```\n" + text.replace("NOP", "\x1b[1;32mNOP\x1b[0m").replace(" ", "\t") + "```"
    assert encode(pasted.replace("\n", "\r\n")) == encode(text.upper()) == encode(text)


@pytest.mark.parametrize("text, place, words", [
    ("DISPACH_DIRECT", "2:1", "did you mean DISPATCH_DIRECT"),
    ("DISPATCH_DIRECT dimx=1", "2:17", "did you mean dim_x"),
    ("DISPATCH_DIRECT\n  dim_x=1 dim_x=2", "3:11", "given twice"),
    ("DISPATCH_DIRECT dim_y=0x100000000", "2:17", "has 32 bits"),
    ("DISPATCH_DIRECT 1 1 1", "2:17", "expected NAME=VALUE"),
    ("EVENT_WRITE event_type=CS_PARTIAL_FLSH", "2:24", "did you mean CS_PARTIAL_FLUSH"),
    ("EVENT_WRITE event_type=CS_PARTIAL_FLUSH event_index=0", "2:41", "must be PARTIAL_FLUSH"),
    ("RELEASE_MEM address=0x1002", "2:13", "multiple of 4"),
    ("SURFACE_SYNC", "2:1", "does not exist on gfx10.3"),
    ("SET_SH_REG COMPUTE_PGM_L0=1", "2:12", "did you mean COMPUTE_PGM_LO"),
    ("SET_SH_REG COMPUTE_PGM_LO=1 COMPUTE_PGM_RSRC1=2", "2:1", "does not follow COMPUTE_PGM_LO"),
    ("SET_SH_REG DB_DEPTH_CONTROL=1", "2:1", "another register space"),
    (".set COMPUTE_PGM_RSRC1={VGPR=1}", "2:25", "did you mean VGPRS"),
    (".set COMPUTE_PGM_RSRC1={VGPRS=64}", "2:31", "has 6 bits"),
    ("COMPUTE_PGM_LO=1", "2:1", "goes after .set"),
    ("NOP [1 2", "2:5", "has no ']'"),
    (".raw 0*0xffffffff", "2:8", "at most"),
    ("NOP [0*16000] repeat=99999", "2:1", "at most"),
    (".raw 1 ?", "2:8", "left out"),
    (".gpu navi12x", "2:6", "did you mean navi12"),
    (".pm4s 2", "2:7", "version 2"),
    (".qeue gfx", "2:1", "did you mean .queue"),
    ("NOP\rNOP\r\nNOPE", "4:1", "did you mean NOP"),
    ("/* title */", "2:1", "a comment starts with"),
    ("DISPATCH_DIRECT dim_x=2 ; dim_y=2", "2:27", "with no ';' between"),
    (".set COMPUTE_PGM_LO=1 ; COMPUTE_PGM_HI=2", "2:25", "goes after .set"),
    ("NOP [1 ; 2]", "2:8", "found ';'"),
    ("NOP [00001000]", "2:6", "decimal, octal or hex"),
    ("DISPATCH_DIRECT dim_x=010", "2:23", "decimal, octal or hex"),
    (".raw 80000000", "2:6", "decimal or hex"),
    (".raw c0001000", "2:6", "hex starts with 0x"),
    ("DISPATCH_DIRECT dim_x=-1", "2:23", "below zero"),
    ("DISPATCH_DIRECT dim_x=0x10000000000000000", "2:23", "more than 64 bits"),
    (".set PA_CL_VPORT_XSCALE=1.0f", "2:25", "leave out the suffix"),
    (".set PA_CL_VPORT_XSCALE=-0x1", "2:25", "expected a float"),
    (".set COMPUTE_NUM_THREAD_X=64.0", "2:27", "holds no float"),
    (".set COMPUTE_PGM_LO=0x800100004000", "2:21", "COMPUTE_PGM_LO has 32 bits"),
    (".set COMPUTE_PGM_LO=1 COMPUTE_PGM_HI=[]", "2:38", "no values"),
    (".set COMPUTE_PGM_LO=1\n  GRBM_STATUS=1", "3:3", "privileged"),
    (".set 0xb830=1", "2:6", "COMPUTE_PGM_LO in bytes; in dwords it is 0x2e0c"),
    (".set 0x28800=1", "2:6", "DB_DEPTH_CONTROL in bytes"),
    (".set R_00B830_COMPUTE_PGM_LO=1", "2:6", "did you mean COMPUTE_PGM_LO"),
    (".data 0x1002 [1]", "2:7", "multiple of 4"),
    (".data 0x1000\n.raw 1", "2:1", "needs dwords"),
    (".map 0x1000", "2:6", "ADDRESS+BYTES"),
    (".ib 0x1234000000001000", "2:5", "has 48 bits"),
    ("DISPATCH_DIRECT reserved0=0x40000", "2:1", "not reserved"),
    ("DISPATCH_DIRECT dim_x=2 reserved1=1", "2:1", "not reserved"),
    (".queue compute; INDIRECT_BUFFER body=[0x1000 0 8]", "2:17", "valid must be set"),
    ("DRAW_INDEX_2 index_base=0x1000 index_count=3", "2:1", "max_size has no default"),
    ("DMA_DATA src_addr=0x1000 dst_addr=0x2000", "2:1", "byte_count has no default"),
    ("COND_EXEC addr=0x1000", "2:1", "exec_count has no default"),
])
def test_an_error_has_its_place_and_spares_the_output(tmp_path, text, place, words):
    source, output = tmp_path / "bad.pm4s", tmp_path / "kept.bin"
    source.write_text(".gpu gfx10.3\n" + text)
    output.write_text("kept")
    message = run("encode", source, "-o", output, status=2).stderr
    assert f"bad.pm4s:{place}: " in message and words in message
    assert output.read_text() == "kept"


def test_options_supply_or_override_the_target():
    call = "INDIRECT_BUFFER ib_base=0x100 ib_size=8"
    assert "no GPU" in run("encode", "-", input=call, status=2).stderr
    assert encode(call, "--gpu", "gfx9")[3] == 8
    assert encode(".gpu gfx9; .queue gfx; " + call, "--queue", "compute")[3] == 0x800008


def test_hex_and_c_hold_the_same_dwords(tmp_path):
    dwords = encode(VERSION_1.read_text())
    assert [int(word, 16) for word in run("encode", VERSION_1, "--format", "hex").stdout.split()] == dwords
    array = run("encode", VERSION_1, "--format", "c", "--name", "ib").stdout
    assert [int(word, 16) for word in re.findall(r"0x\w+", array)] == dwords
    check = array + f"static_assert(sizeof ib == {len(dwords) * 4});"
    subprocess.run(["c++", "-fsyntax-only", "-xc++", "-"], input=check, text=True, check=True)


def test_text_is_an_input_whose_sections_come_back():
    names = {packet["name"] for packet in records("decode", VERSION_1, kind="packet")}
    assert {"DISPATCH_DIRECT", "DRAW_INDEX_AUTO"} <= names
    text = run("decode", VERSION_1, "--submissions", "1", "--format", "asm").stdout
    assert ".queue gfx" in text and ".ib 0x100004000" in text
    assert encode(text) == encode(VERSION_1.read_text())[-14:]


def test_a_faulty_packet_stays_readable(tmp_path):
    dwords = [0xC0023F00, 0x1000, 0, 8]
    stream = write_dwords(tmp_path / "ib.bin", dwords)
    text = run("decode", stream, "--gpu", "vega10", "--queue", "compute", "--format", "asm").stdout
    assert ".gpu vega10\n.queue compute" in text and "valid must be set" in text
    assert ".unchecked INDIRECT_BUFFER ib_base=0x1000 ib_size=8 valid=0" in text
    assert encode(text) == dwords


def test_the_examples_of_the_manual_assemble():
    examples = re.findall(r"```pm4s\n(.*?)```", (ROOT / "docs" / "formats.md").read_text(), re.DOTALL)
    assert len(examples) > 1 and all(encode(example, "--gpu", "gfx10.3") for example in examples)


@needs_reference
@pytest.mark.parametrize("stream", sorted(REFERENCE.glob("corpus/streams/*.bin")), ids=file_id)
def test_real_streams_need_no_escape(stream):
    queue = "compute" if stream.stem.endswith("queue") else "gfx"
    chip = stream.stem.split("-")[1]
    text = run("decode", stream, "--gpu", chip, "--queue", queue, "--format", "asm").stdout
    assert ".raw" not in text and ".unchecked" not in text
    assert run("encode", "-", input=text.encode(), text=False).stdout == stream.read_bytes()


@pytest.mark.parametrize("gpu, line, dwords", [
    ("mi200", "SET_SH_REG COMPUTE_SHADER_CHKSUM=7", "0xc0017600 0x00000225 0x00000007"),
    ("mi200", "SET_SH_REG 0x2e2c=7", "0xc0017600 0x0000022c 0x00000007"),
    ("hawaii", "WRITE_DATA dst_mem_addr=0x1000 reserved1=0x1000000 [7]",
     "0xc0033700 0x01100500 0x00001000 0x00000000 0x00000007"),
    ("mi300", "SET_CONFIG_REG SPI_CONFIG_CNTL=1", "0xc0016800 0x00000440 0x00000001"),
])
def test_a_stored_packet_keeps_its_dwords_where_names_have_changed(gpu, line, dwords):
    """The dwords are those that the first release gave."""
    def encoded(text):
        return run("encode", "-", "--format", "hex", input=text).stdout.strip()
    assert encoded(f".pm4s 1\n.gpu {gpu}\n.queue compute\n{line}") == dwords
    again = run("decode", "-", "--gpu", gpu, "--queue", "compute", "--format", "asm", input=dwords).stdout
    assert encoded(again) == dwords
