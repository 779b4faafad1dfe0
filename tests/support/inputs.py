"""Small inputs for the importers' tests, and ways to see what pm4 made of them."""

from support.program import records, run

# A compute dispatch in the packets of AMD's PM4 tables. The NOP's body repeats, so that dump tools fold it,
# and holds what a careless parser would take for a comment or a number in a column of characters.
STREAM = [
    0xC0027602, 0x0000020C, 0x01000000, 0x00000080,
    0xC0037602, 0x00000207, 0x00000040, 0x00000001, 0x00000001,
    0xC0031502, 0x00000010, 0x00000001, 0x00000001, 0x00000001,
    0xC0191000, 0x20232A2F, 0x30303030, 0x30303030, *[0] * 22, 0x64636261,
    0xC0004600, 0x00000407,
]
TARGET = ("--gpu", "gfx10", "--queue", "compute")


def saved(folder, content, name="input"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def dwords_in(path, *options):
    """The dwords of the input's roots."""
    return [int(line, 16) for line in run("export", path, *options).stdout.split()]


def packets_in(path, *options):
    return records("decode", path, *options, kind="packet")


def outline(path, *options):
    """Address, offset and name of each packet."""
    return [(packet.get("va"), packet["offset"], packet["name"]) for packet in packets_in(path, *options)]


def refusal(path, *options):
    done = run("decode", path, *options, status=2)
    assert done.stdout == ""
    return done.stderr


def by_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


# What saving, mailing and pasting do to a text.
MESSES = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "colour": by_line(lambda line: f"\x1b[1;32m{line[:5]}\x1b[0m{line[5:]}\x1b[m\x1b[K"),
    "tabs-to-spaces": lambda text: text.expandtabs(4),
    "hard-spaces": lambda text: text.replace(" ", "\u00a0"),
    "en-dashes": lambda text: text.replace(" - ", " \u2013 "),
    "fence": lambda text: f"```text\n{text}```\n",
    "quoted": by_line(lambda line: "> > " + line),
    "indented": by_line(lambda line: "    " + line + "  "),
    "blank-lines": by_line(lambda line: line + "\n"),
    "title": lambda text: "Dump of 2024-05-01, 43 dwords at 0x800100016000:\n=====\n\n" + text,
    "no-last-line-end": str.rstrip,
    "all-at-once": lambda text: "\ufeff" + by_line(lambda line: f"> {line}\r")(f"It hung:\n```\n{text}```"),
}
