"""Runs `pm4 hang` on inputs made in a test."""

from support.inputs import saved
from support.program import records

VERDICT_KEYS = ("ring", "seq", "ib", "packet", "fault", "evidence")


class Report:
    def __init__(self, *arguments):
        self.records = records("hang", *arguments)
        (verdict,) = self.of_kind("verdict")
        self.verdict = {key: verdict[key] for key in VERDICT_KEYS}
        self.caveats = {caveat["rule"]: caveat["message"] for caveat in self.of_kind("caveat")}

    def of_kind(self, kind):
        return [record for record in self.records if record["kind"] == kind]

    def claims(self, topic):
        return [claim for claim in self.of_kind("claim") if claim["topic"] == topic]

    def says(self, topic):
        return "\n".join(claim["message"] for claim in self.claims(topic))


def report(folder, *contents, options=()):
    """Each of `contents` is text, bytes, a (name, content) pair or the path of a file."""
    paths = []
    for index, content in enumerate(contents):
        if isinstance(content, (str, bytes)):
            content = (f"input{index}", content)
        paths.append(saved(folder, content[1], content[0]) if isinstance(content, tuple) else content)
    return Report(*paths, *options)
