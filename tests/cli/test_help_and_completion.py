"""The help, and completion through the script for bash."""

import re
import shlex
from pathlib import Path

import pytest

from support.program import PM4, ROOT, call, needs_capture, run

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
needs_bash_completion = pytest.mark.skipif(not BASH_COMPLETION.exists(), reason="no bash-completion")


def completions(line, folder):
    """What bash offers at the end of a line, which it splits at spaces and equals signs."""
    line = f"{PM4} {line}"
    words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
    script = f"""source {BASH_COMPLETION}; source {shlex.quote(str(ROOT))}/packaging/completion/pm4.bash
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_CWORD={len(words) - 1}
        COMP_WORDS=({shlex.join(words)})
        _pm4; echo "${{COMPREPLY[@]}}" """
    return sorted(set(call("bash", "-c", script, cwd=folder).split()))


@needs_bash_completion
@pytest.mark.parametrize("line, expected", [
    ("st", "state stats"),
    ("help de", "decode"),
    ("decode --br", "--brief"),
    ("decode --format ", "asm jsonl text"),
    ("stats x --format ", "jsonl text"),
    ("decode --gpu=POLARIS1", "polaris10 polaris11 polaris12"),
    ("decode --gpu gfx9 cu", "cube.pm4cap"),
    ("encode x -o cu", "cube.pm4cap"),
    ("decode x --submissions ", ""),
    ("explain release_me", "RELEASE_MEM"),
    ("check --disable ib-padding,reserved-b", "ib-padding,reserved-bits"),
    ("nonsense ", ""),
    pytest.param("capture --virtual navi", "navi10 navi21 navi31", marks=needs_capture),
    pytest.param("capture --no-layer -- dirnam", "dirname", marks=needs_capture),
])
def test_completion(tmp_path, line, expected):
    (tmp_path / "cube.pm4cap").touch()
    assert completions(line, tmp_path) == expected.split()


def test_every_example_uses_options_that_exist():
    commands = re.findall(r"(?m)^  (\w+)  ", run("--help").stdout)
    assert "decode" in commands
    for command in commands:
        text = run("help", command).stdout
        assert text == run(command, "--help").stdout
        options, examples = text.split("Examples:")
        for example in examples.splitlines():
            ours = re.split(" -- | && ", example.split(f"pm4 {command}")[-1])[0]
            assert all(word in options for word in re.findall(r"--[\w-]+", ours)), example


@pytest.mark.parametrize("words, message", [
    (["decod"], "did you mean decode"),
    (["decode"], "INPUT is required"),
    (["decode", "x", "--format", "xml"], "--format takes text, jsonl or asm, not 'xml'"),
    (["find", "x", "draw", "--limit", "many"], "--limit takes a number, not 'many'"),
])
def test_bad_usage_is_explained(words, message):
    assert message in run(*words, status=2).stderr
