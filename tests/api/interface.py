"""Lists the flags and the JSON keys of the build.

The .txt files here hold those of the last release, in lines of `OWNER OWNER...: NAME NAME...`. To add new
ones, run `python3 -B -m api.interface` in tests/, after a full build. That never takes a name out.
"""

import functools
import json
import re
import tempfile
from pathlib import Path

from support import kernel
from support.dwords import packet, packed
from support.inputs import saved
from support.program import BUILD, ROOT, call, run

INSPECTOR = BUILD / "bin" / "pm4-inspector"
# Objects whose keys are data: names of fields, parameters, rules and handles.
MAPS = {"state", "fields", "records", "args", "object_names", "unlisted", "waits", "waits_up_to_signal"}


def completions(*words):
    kind, *lines = run("__complete", *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines] if kind == "words" else []


def flags():
    """With the values of those that take one of a few."""
    names = {}
    for command in completions(""):
        text = run(command, "--help").stdout
        options = re.findall(r"(?m)^  ((?:-\w, )?--[\w-]+)( \S+)?", text)
        names["pm4/" + command] = sorted(flag for both, _ in options for flag in both.split(", "))
        for flag, value in options:
            if "|" in value or flag in ("--input-format", "--disable"):
                names[f"pm4/{command}/{flag}"] = sorted(completions(command, flag, ""))
    if INSPECTOR.exists():
        text = call(INSPECTOR, "--help")
        names["pm4-inspector"] = sorted(set(re.findall(r"(?m)(?:^  |, )(--?[a-z][\w-]*)", text)))
    return names


def json_runs(folder):
    """Command lines that between them print each kind of record that needs no LLVM."""
    compute = ROOT / "samples/captures/vector_add.pm4cap"
    graphics = ROOT / "tests/mapping/render_to_texture.pm4cap"
    fence = 0x800100500000
    work = kernel.release_mem(fence, 1, 0x20000000) + kernel.wait_for(fence, 1)
    work += packet(0x22, 0x1000, 0, 0, 5) + [0xC0031501, 1, 1, 1, 1] + packet(0x5F, 0x1000, 0, 0, 1)
    work += kernel.wait_for(fence, 2) + packet(0x3F, 0x2000, 0, 1 << 20 | 8) + packet(0x15, 1)
    stream = [saved(folder, packed(work)), "--input-format", "raw", "--gpu", "navi31", "--queue", "gfx"]
    jobs = [kernel.job(41, [(0x20000, 8)]), kernel.job(42, [(0x10000, len(kernel.DRAW))])]
    dump = kernel.devcoredump(jobs, [(0x10000, kernel.DRAW)])
    dump = saved(folder, kernel.timeout(50, 41, 42) + dump, "dump")
    yield ["commands", graphics]
    yield from (["run", compute, "--steps", "--read", "0+4"], ["run", *stream],
                ["run", *stream, "--map", "0+4"])
    for command in ("decode", "barriers", "shaders", "stats", "state", "check"):
        yield from ([command, *words] for words in ([compute], [graphics], stream))
    yield from (["shaders", path, "--at", "dispatch:0"] for path in (compute, graphics))
    yield from (["shaders", graphics, "--at", "draw:1"], ["state", graphics, "--each"])
    yield from (["find", graphics, "address=0..0xffffffffffff"], ["find", graphics, "NOP", "--count"])
    yield from (["diff", compute, graphics], ["check", "--list-rules"], ["hang", dump], ["decode", dump])
    topics = "RELEASE_MEM LOAD_SH_REG SET_SH_REG 0xc0064900 0x00012e0c DB_DEPTH_CONTROL=0x36 0xb848"
    topics += " PA_CL_VPORT_XSCALE=0.5 CS_PARTIAL_FLUSH gl2_wb navi21 gfx9"
    yield from (["explain", topic] for topic in topics.split())


def add_keys(names, owner, value):
    """Each key has its type, as `va=str`. One that has been seen as null only has none."""
    for key, member in value.items():
        names.setdefault(owner, set()).add(key if member is None else f"{key}={type(member).__name__}")
        for each in member if isinstance(member, list) else [member]:
            if isinstance(each, dict) and not (key in MAPS and (each is member or key == "records")):
                add_keys(names, f"{owner}.{key}", each)


@functools.cache
def json_keys():
    names = {}
    with tempfile.TemporaryDirectory() as folder:
        for words in json_runs(Path(folder)):
            done = run(*words, "--format", "jsonl", status=None)
            assert done.returncode in (0, 1), done.stderr
            for record in map(json.loads, done.stdout.splitlines()):
                add_keys(names, "json/" + record.pop("kind"), record)
    return names


PARTS = {"flags": flags, "json_keys": json_keys}


def record_of(part):
    return Path(__file__).with_name(f"{part}.txt")


def released(part):
    names = {}
    for line in record_of(part).read_text().splitlines():
        owners, _, members = (line + " ").partition(": ")
        names.update(dict.fromkeys(owners.split(), members.split()))
    return names


def losses(before, now):
    """What `now` lacks, in words. A key that was released without a type may have any."""
    for owner, members in before.items():
        has = {form for member in now.get(owner, ()) for form in (member, member.split("=")[0])}
        if owner not in now:
            yield f"{owner} is gone"
        elif lost := [member for member in members if member not in has]:
            yield f"{owner} has lost {' '.join(lost)}"


def shortest(members):
    """Sorted, and without the keys that are also there with a type."""
    typed = {member.split("=")[0] for member in members if "=" in member}
    return sorted(set(members) - typed)


def main():
    for part, list_names in PARTS.items():
        now = list_names()
        if lost := list(losses(released(part), now)):
            raise SystemExit("\n".join(lost))
        owners = {}
        for owner, members in sorted(now.items()):
            owners.setdefault(" ".join(shortest(members)), []).append(owner)
        lines = (f"{' '.join(names)}: {members}".rstrip() + "\n" for members, names in owners.items())
        record_of(part).write_text("".join(lines))


if __name__ == "__main__":
    main()
