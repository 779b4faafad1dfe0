"""The guided page quotes real output."""

import re

from support.program import ROOT, run


def test_each_quoted_line_is_in_the_output():
    path = ROOT / "samples" / "captures" / "vector_add.pm4cap"
    output = run("decode", path).stdout + run("decode", path, "--brief").stdout + run("barriers", path).stdout
    page = (ROOT / "docs" / "follow-a-dispatch.md").read_text()
    quoted = "".join(re.findall(r"```text\n(.*?)```", page, re.DOTALL)).splitlines()
    assert len(quoted) > 20
    assert set(quoted) - set(output.splitlines()) == {"..."}
