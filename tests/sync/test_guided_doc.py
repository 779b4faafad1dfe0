"""The guided page quotes real output."""

import re

from support.program import ROOT, run

PAGE = (ROOT / "docs" / "follow-a-dispatch.md").read_text()


def test_each_quoted_block_is_in_the_output_of_a_command_above_it():
    outputs, blocks = [], 0
    for command, block in re.findall(r"(?ms)^    pm4 ([^\n]*)|^```text\n(.*?)```", PAGE):
        if command:
            outputs.append(run(*command.split(), cwd=ROOT).stdout)
            continue
        blocks += 1
        pattern = "(?s:.*?)".join(map(re.escape, block.split("...\n")))
        assert any(re.search(pattern, output) for output in outputs), block
    assert blocks >= 6


def test_it_starts_from_the_source_of_the_sample():
    source = re.search(r"(?s)```c\n(.*?)```", PAGE)[1]
    assert (ROOT / "samples" / "opencl" / "kernels.cl").read_text().startswith(source)
