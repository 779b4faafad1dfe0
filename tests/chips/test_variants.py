"""Every command uses a chip's own tables. The dwords follow shadPS4, KytyPS5 and kfdtest."""

import pytest

from support.program import records, run, write_dwords

MI200 = [0xC0017602, 0x225, 1, 0xC0017602, 0x22D, 9, 0xC0031502, 1, 1, 1, 1]
PS4 = [
    0xC0031000, 0x68750001, 0x64616873, 0x776F, 0,
    0xC0026900, 0xEB, 0xFF00FF00, 0xFF00, 0xC0017900, 0x40000258, 0x6D007F,
    0xC0053800, 0, 0x50, 0x51, 4, 20, 0x20000000, 0xC0052C00, 0, 0x50, 0x51, 4, 16, 2,
    0xC0022200, 0x1000, 2, 10, 0xC0089D00, 0, 0x50, 0x51, 1 << 30, 4, 0x2000, 2, 20, 0,
]
PS5 = [
    0xC0036400, 0x1000, 2, 0x80000000, 8, 0xC0073A00, 3, 0x1000, 2, 2, 0x2000, 2, 2, 0x80,
    0xC0038E00, 64, 0x1000, 2, 1 << 19, 0xC0016900, 0xF0, 1,
]
STREAMS = {"mi200": ("compute", MI200), "ps4": ("gfx", PS4), "ps5": ("gfx", PS5)}


def given(tmp_path, gpu):
    queue, dwords = STREAMS[gpu]
    return [write_dwords(tmp_path / "a.bin", dwords), "--input-format", "raw", "--gpu", gpu, "--queue", queue]


@pytest.mark.parametrize("gpu", STREAMS)
def test_nothing_is_found_and_the_text_assembles(tmp_path, gpu):
    # The packets share one address.
    assert records("check", *given(tmp_path, gpu), "--disable=hazard-write-after-read", kind="finding") == []
    text = run("decode", *given(tmp_path, gpu), "--format", "asm").stdout
    assert ".raw" not in text
    run("encode", "-", "-o", tmp_path / "b.bin", input=text)
    assert (tmp_path / "b.bin").read_bytes() == (tmp_path / "a.bin").read_bytes()


@pytest.mark.parametrize("command", [["decode"], ["decode", "--format", "jsonl"], ["state"], ["stats"]])
def test_registers_have_the_chips_names(tmp_path, command):
    text = run(*command, *given(tmp_path, "mi200")).stdout
    assert "COMPUTE_STATIC_THREAD_MGMT_SE4" in text and "COMPUTE_PGM_RSRC3" in text and "CHKSUM" not in text


def test_a_register_is_found_by_the_chips_name(tmp_path):
    path, *options = given(tmp_path, "mi200")
    assert "SET_SH_REG" in run("find", path, "COMPUTE_PGM_RSRC3", *options).stdout


def test_explain_says_when_the_chip_differs():
    text = run("explain", "0x2e25", "--gpu", "gfx90a").stdout
    assert "COMPUTE_STATIC_THREAD_MGMT_SE4" in text
    assert "mi200" in run("explain", "COMPUTE_PGM_RSRC3", "--gpu", "gfx90a").stdout
    assert "ps5" in run("explain", "PA_SC_FSR_ENABLE").stdout
    assert "count_addr" not in run("explain", "DRAW_INDIRECT_MULTI", "--gpu", "ps4").stdout


def test_a_marker_gives_the_ps4_away(tmp_path):
    path = write_dwords(tmp_path / "a.bin", PS4)
    done = run("decode", "--brief", path, "--input-format", "raw")
    assert "inferred ps4" in done.stderr and 'push marker "shadow"' in done.stdout and "!!" not in done.stdout


def test_a_mistake_on_a_console_is_still_an_error(tmp_path):
    path = write_dwords(tmp_path / "a.bin", [0xC0004600, 0x007, 0xC0043800, 0, 0x50, 0x51, 4, 20])
    findings = records("check", path, "--gpu", "ps4", "--queue", "gfx", kind="finding", status=1)
    assert [f["rule"] for f in findings if f["severity"] == "error"] == ["event-index", "wrong-length"]
