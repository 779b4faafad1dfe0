import re
import subprocess

import pytest

from support import work_cases
from support.capture import needs_virtual_device
from support.capture_client import run_client
from support.check_cases import CAPTURES, CLIENT, DISPATCH, DRAW, FLUSH, STREAMS, write
from support.program import PM4, ROOT, records, run, write_dwords

RULES = {rule["rule"]: rule for rule in records("check", "--list-rules", kind="rule")}
BAD_EVENT = [0xC0004600, 0x007]


def check(path, *options):
    *findings, summary = records("check", path, *options, status=None)
    return findings, summary


def assemble(tmp_path, text, gpu="gfx10.3", queue="gfx"):
    target = ["--gpu", gpu, "--queue", queue]
    run("encode", "-", *target, "-o", tmp_path / "a.bin", input=text)
    return [tmp_path / "a.bin", "--input-format", "raw", *target]


def assert_trips(case, arguments):
    findings, _ = check(*arguments)
    severity = case.severity or RULES[case.rule]["severity"]
    found = [(f["rule"], f["severity"], f["offset"]) for f in findings]
    assert [each for each in found if each[1] != "note" or severity == "note"] == [
        (case.rule, severity, case.offset)]
    assert all(f["message"] and f["fix"] for f in findings)
    evidence = {f["evidence"] for f in findings if f["rule"] == case.rule}
    assert evidence == {"inferred" if case.severity or case.is_inferred else "exact"}
    run("check", *arguments, status=1 if severity == "error" else 0)
    assert case.rule not in [f["rule"] for f in check(*arguments, "--disable", case.rule)[0]]


def assert_misses(case, arguments):
    found = [f["rule"] for f in check(*arguments)[0] if f["severity"] != "note" or f["rule"] == case.rule]
    assert found == case.good_has.split()


@pytest.mark.parametrize("case", STREAMS, ids=lambda case: case.rule)
def test_stream(tmp_path, case):
    for is_bad, verify in ((True, assert_trips), (False, assert_misses)):
        verify(case, [*assemble(tmp_path, case.text(is_bad), case.gpu, case.queue), "--scope", case.scope])


@needs_virtual_device
@pytest.mark.parametrize("case", CAPTURES, ids=lambda case: case.rule)
def test_capture(tmp_path, case):
    for is_bad, verify in ((True, assert_trips), (False, assert_misses)):
        run_client(tmp_path / "a.pm4cap", CLIENT + case.text(is_bad), options=["--no-layer"])
        verify(case, [tmp_path / "a.pm4cap"])


@needs_virtual_device
def test_a_swizzle_may_lead_past_the_end_of_a_buffer(tmp_path):
    def unmapped(cmask):
        stream = f"run([0xC0016900, 0x31C, 1 << 14, 0xC0016900, 0x31F, {cmask}, 0xC0012D00, 3, 2])"
        setup = "writable(0x400000, [0])\n"
        run_client(tmp_path / "a.pm4cap", CLIENT + setup + stream, options=["--no-layer"])
        findings, _ = check(tmp_path / "a.pm4cap", "--gpu", "gfx8")
        return [f["message"] for f in findings if f["rule"] == "unmapped-address"]

    assert unmapped(0x4070) == []
    assert unmapped(0x4170) == ["CB_COLOR0_CMASK is 0x417000, where nothing is mapped"]


def test_every_rule_has_a_case():
    tested = {case.rule for case in STREAMS + CAPTURES} | work_cases.RULES
    assert tested == set(RULES) - {"over-budget"}  # See test_in_ci.py.


def test_the_page_lists_every_rule_with_its_severity_and_a_fact():
    page = (ROOT / "docs" / "check.md").read_text()
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (error|warning|note) \| [^|]+ \| [^|]{20,} \|$", page)
    assert sorted(rows) == sorted((name, rule["severity"]) for name, rule in RULES.items())


def test_text_gives_the_place_and_the_fix(tmp_path):
    arguments = assemble(tmp_path, f"{FLUSH}; .raw 0xc0017602 0x2e0c 1")
    text = run("check", *arguments, status=1).stdout
    assert "SET_SH_REG at dword 2" in text and "[register-out-of-space]" in text
    assert "fix: 0x2e0c is the absolute offset of COMPUTE_PGM_LO; give 0x20c" in text
    assert "1 error, 0 warnings in 2 packets" in text and "not checked: which memory is mapped" in text


def test_repeats_are_one_finding(tmp_path):
    path = write_dwords(tmp_path / "a.bin", BAD_EVENT * 100000)
    findings, summary = check(path, "--gpu", "gfx9")
    assert [(f["offset"], f["count"]) for f in findings] == [(0, 100000)] and summary["errors"] == 100000


def test_a_rule_lists_twenty_findings_unless_all_are_asked_for(tmp_path):
    writes = ";".join(write(1, 0x1001 + 4 * n) for n in range(50))
    arguments = assemble(tmp_path, f"{writes}; .raw 0xc0004600 7")
    findings, summary = check(*arguments)
    assert [f["rule"] for f in findings] == ["misaligned-address"] * 20 + ["event-index"]
    assert (summary["errors"], summary["unlisted"]) == (51, {"misaligned-address": 30})
    assert len(check(*arguments, "--repeats")[0]) == 51


def test_the_verdict_outlives_a_closed_pipe(tmp_path):
    path = write_dwords(tmp_path / "a.bin", BAD_EVENT * 10000)
    script = 'set -o pipefail; "$0" check "$1" --gpu gfx9 --repeats | head -1'
    assert subprocess.run(["bash", "-c", script, PM4, path], capture_output=True).returncode == 1


def test_a_guessed_queue_gives_no_error(tmp_path):
    path = assemble(tmp_path, f"{DRAW}; {DRAW}; .raw 0xc0021602 0x1000 0 1; {DISPATCH}")[0]
    findings, _ = check(path, "--gpu", "gfx9")
    assert findings and all(f["severity"] == "warning" and "guess" in f["doubt"] for f in findings)


def test_min_severity(tmp_path):
    arguments = assemble(tmp_path, ".raw 0xc0023f00 0x10010 0 9")
    counts = [len(check(*arguments, "--min-severity", least)[0]) for least in ("note", "warning", "error")]
    assert counts == [2, 1, 0]


def test_bad_usage(tmp_path):
    misspelt = run("check", *assemble(tmp_path, FLUSH), "--disable", "event_indx", status=2)
    assert "event-index" in misspelt.stderr
    assert "INPUT" in run("check", status=2).stderr
