"""What the manual shows stays: C++ names, flags and JSON keys. A failure means that users' code breaks."""

import re

import pytest

from api import interface
from support.program import BUILD, ROOT, call

INCLUDE_FOLDERS = [*ROOT.glob("libpm4/**/include"), BUILD / "generated"]
HEADERS = sorted(f"pm4/{path.name}" for folder in INCLUDE_FOLDERS for path in folder.glob("pm4/*.hpp"))
LIBRARY_PAGE = (ROOT / "docs/library.md").read_text()
JSON_PAGE = (ROOT / "docs/json.md").read_text()
EXAMPLES = re.findall(r"(?ms)^```cpp\n(.*?)^```", LIBRARY_PAGE + (ROOT / "docs/run.md").read_text())
SHOWN_NAMES = (ROOT / "tests/api/shown_names.cpp").read_text()
# Those of GoogleTest and Xlib.
OTHERS_NAMES = {"Contains", "Each", "SizeIs", "Not", "Always"}
# What the page's rules give for any kind: a location, a resource and the driver's own work.
COMMON_KEYS = JSON_PAGE[JSON_PAGE.index("A key's own keys"):JSON_PAGE.index("\n## Packets")]
OPTIONAL_PROGRAMS = ("pm4/capture", "pm4/view", "pm4-inspector")


def assert_compiles(source):
    """With no internal header in reach, and the warnings that a strict user has."""
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
    call("c++", *flags, *(f"-I{folder}" for folder in INCLUDE_FOLDERS), "-xc++", "-", input=source)


@pytest.mark.parametrize("part", interface.PARTS)
def test_no_released_name_is_lost(part):
    now = interface.PARTS[part]()
    left_out = tuple(program for program in OPTIONAL_PROGRAMS if program not in now)
    released = interface.released(part)
    before = {owner: names for owner, names in released.items() if not owner.startswith(left_out)}
    assert before and list(interface.losses(before, now)) == []


def test_a_rename_or_a_new_type_is_a_loss():
    before = {"packet": ["a", "b=int"]}
    assert not list(interface.losses(before, {"packet": ["a=str", "new", "b=int"], "other": []}))
    for now in ({"renamed": ["a", "b=int"]}, {"packet": ["c", "b=int"]}, {"packet": ["a", "b=str"]}):
        assert len(list(interface.losses(before, now))) == 1


def test_each_printed_key_is_in_the_section_of_its_kind():
    sections = JSON_PAGE.split("\n## ")[2:]
    missing = []
    for owner, keys in interface.json_keys().items():
        kind = re.match(r"json/(\w+)", owner)[1]
        row = re.compile(rf"(?m)^\| (`\w+`, )*`{kind}`[^|]* \|")
        shown = " ".join(COMMON_KEYS + section for section in sections if row.search(section))
        missing += [f"{owner}: {key}" for key in keys if f"`{key.split('=')[0]}`" not in shown]
    assert missing == []


def test_each_word_of_the_json_page_is_still_written():
    """Some keys and values take a rare input, so the source must at least have them."""
    source = "".join(path.read_text() for top in ("cli", "libpm4") for path in (ROOT / top).rglob("*.?pp"))
    printed = {key.split("=")[0] for keys in interface.json_keys().values() for key in keys}
    shown = set(re.findall(r"`([a-z][a-z0-9_-]*)`", JSON_PAGE)) - printed - {"null", "does"}
    assert sorted(word for word in shown if not re.search(rf'"{word}\\?"', source)) == []


def test_the_names_outside_the_examples_compile():
    assert_compiles(SHOWN_NAMES)


def test_each_name_on_the_library_page_is_compiled():
    code = " ".join(re.findall(r"`([^`\n]+)`", re.sub(r"(?ms)^```.*?^```", "", LIBRARY_PAGE)))
    # Calls, designated members, and whatever has a capital letter and a small one.
    names = set(re.findall(r"\b\w+(?=\(\S)|(?<![\w>])\.\w+|\bk?[A-Z][a-z]\w*", code)) - OTHERS_NAMES
    compiled = SHOWN_NAMES + "".join(EXAMPLES)
    assert len(names) > 50
    assert names - set(re.findall(r"\w+", compiled) + re.findall(r"\.\w+", compiled)) == set()


@pytest.mark.parametrize("header", HEADERS)
def test_a_header_compiles_alone(header):
    assert_compiles(f"#include <{header}>\n")


def test_the_examples_in_the_docs_compile():
    source = "".join(re.findall(r"(?m)^#include.*\n", "".join(EXAMPLES)))
    source += (ROOT / "tests/api/example_context.hpp").read_text().replace("#pragma once", "")
    for number, block in enumerate(re.sub(r"(?m)^#include.*\n", "", block) for block in EXAMPLES):
        body = block if "TEST(" in block else f"void run() {{\n{block}}}\n"
        source += f"namespace example{number} {{\n{body}}}\n"
    assert len(EXAMPLES) > 5
    assert_compiles(source)
