"""Which buffer an address is in. Where each one lies is taken from the packets that write its marker."""

import subprocess

import pytest

from support import kernel, pm4cap
from support.capture import (DRIVERS, TEST_PROGRAMS, capture, capture_command, display,  # noqa: F401
                             driver_environment, each_driver, needs_program, needs_virtual_device)
from support.hang import report
from support.inputs import saved
from support.program import records, run

pytestmark = needs_virtual_device
PROGRAM = TEST_PROGRAMS / "bound_memory"
# Newer RADV binds sparse memory on a queue of its own, unless it is told this.
SPARSE = {"radv_legacy_sparse_binding": "true"}


@pytest.fixture(scope="module", params=DRIVERS)
def path(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    return capture(folder / "c", PROGRAM, "stale", driver=request.param, env=SPARSE)


def by_label(path):
    return {each["label"]: each for each in records("resources", path, kind="resource")}


def markers(path):
    return {packet["raw"][-1] & 0xFF: packet for packet in records("decode", path, kind="packet")
            if packet["name"] == "WRITE_DATA" and packet["raw"][-1] >> 16 == 0xABCD}


def found(path, term):
    return [(each["submission"], each["name"]) for each in records("find", path, term, kind="packet")]


def test_each_buffer_is_where_its_packets_write(path):
    listed, marked = by_label(path), markers(path)
    for number, label in enumerate(["a", "b again", "late", "buffer#4", "wide", "narrow"]):
        assert int(listed[label]["address"], 16) + 16 == int(marked[number]["fields"]["dst_mem_addr"], 16)
        assert listed[label]["memory"] == listed["heap"]["id"]
    assert (listed["wide"]["size"], listed["wide"]["type"]) == (8192, "buffer")
    assert listed["buffer#4"]["name"] is None


def test_an_address_has_the_name_of_its_time(path):
    names = {number: packet["resources"][0] for number, packet in markers(path).items()}
    assert [names[number]["resource"] for number in (0, 1, 2, 3, 7)] == [
        "a", "b", "late", "buffer#4", "b again"]
    assert '-> dst_mem_addr points to "late"+0x10' in run("decode", path, "--brief").stdout


def test_aliases_are_told_apart_only_where_they_can_be(path):
    wide, narrow = (markers(path)[number]["resources"][0] for number in (4, 5))
    assert (wide["resource"], wide["resource_evidence"]) == ("wide", "exact")
    assert (narrow["resource"], narrow["aliased"], narrow["resource_evidence"]) == (
        "narrow", True, "inferred")
    text = run("resources", path, "wide").stdout
    assert 'shares bytes with "narrow"' in text and 'as "narrow"+0x10 or an alias' in text


def test_a_sparse_buffer_has_its_bindings(path):
    listed = by_label(path)
    assert markers(path)[6]["resources"][0]["resource"] == "sparse"
    assert [(each["offset"], each["size"], each["memory"], each["memory_offset"])
            for each in listed["sparse"]["bindings"]] == [(131072, 65536, listed["pages"]["id"], 65536)]


def test_find_follows_descriptors_and_reuse(path):
    listed = by_label(path)
    assert listed["sum"]["address"] == listed["reused"]["address"]
    ((first, _),), ((second, _),) = found(path, "writes=sum"), found(path, "writes=reused")
    assert first + 1 == second == listed["sum"]["freed_before"]
    assert found(path, "reads=sum") == []
    assert [name for _, name in found(path, "reads=a")] == ["DISPATCH_DIRECT"] * 3
    assert [name for _, name in found(path, "writes=a")] == ["WRITE_DATA"] * 2
    assert len(found(path, f"dispatch writes={listed['sum']['address']}")) == 2
    assert "did you mean reused?" in run("find", path, "writes=reusd", status=2).stderr


def test_a_history_has_the_barrier_between_two_accesses(path):
    events = records("resources", path, "a", kind="resource_event")
    assert [(each["type"], each["command_name"]) for each in events[:3]] == [
        ("write", "vkCmdUpdateBuffer"), ("barrier", "vkCmdPipelineBarrier"), ("read", "vkCmdDispatch")]
    assert records("resources", path, by_label(path)["a"]["address"], kind="resource_event") == events


def test_descriptors_name_their_buffers(path):
    def names(point):
        return [(each["resource"], each.get("destroyed", False))
                for data in records("shaders", path, "--at", point, kind="user_data")
                for each in data["descriptors"]]
    assert names("dispatch:0") == [("a", False), ("b", False), ("sum", False)]
    assert names("dispatch:last")[2] == ("stale", True)


def test_a_fault_in_freed_memory_names_the_buffer(tmp_path, path):
    page = int(by_label(path)["stale"]["address"], 16)
    pid = records("decode", path, kind="device")[0]["pid"]
    says = report(tmp_path, kernel.page_fault(50, page, pid=pid), path).says("buffer")
    assert "had been freed" in says and 'buffer "stale" (destroyed before submission' in says


def test_check_names_a_buffer_whose_memory_was_freed(tmp_path):
    # The program may or may not survive its fault.
    path = tmp_path / "c"
    subprocess.run(capture_command(path, PROGRAM, "stale", "dangling"), env=driver_environment(**SPARSE),
                   capture_output=True, timeout=300)
    findings = records("check", path, kind="finding", status=1)
    assert any('"dangling"+0x10 (destroyed)' in each["message"] for each in findings)


def test_the_text_is_the_same_from_run_to_run(tmp_path):
    first, second = (run("resources", capture(tmp_path / name, PROGRAM, env=SPARSE)).stdout for name in "ab")
    assert first == second


@pytest.mark.parametrize("options", [("--submissions", "1-"), ("--last-mb", "8")])
def test_a_capture_of_a_part_has_what_was_bound_earlier(tmp_path, options):
    path = capture(tmp_path / "c", PROGRAM, options=options, env=SPARSE)
    assert markers(path)[7]["resources"][0]["resource"] == "b again"


def test_without_the_layer_there_are_the_kernels_buffers(tmp_path):
    path = capture(tmp_path / "c", PROGRAM, options=["--no-layer"], env=SPARSE)
    assert {each["type"] for each in by_label(path).values()} == {"buffer-object"}
    address = markers(path)[0]["fields"]["dst_mem_addr"]
    assert "write" in {each["type"] for each in records("resources", path, address, kind="resource_event")}


@needs_program("vkcube")
@each_driver
def test_swapchain_images_are_the_targets(tmp_path, display, driver):  # noqa: F811
    path = capture(tmp_path / "c", "vkcube", "--c", 2, driver=driver, env=display)
    images = [each for each in by_label(path).values() if each.get("swapchain")]
    assert len({each["address"] for each in images}) == len(images) >= 2
    drawn = [packet["work"] for packet in records("find", path, "index_count=36", kind="packet")]
    for point in drawn:
        (target,) = [part for part in records("state", path, "--api", "--at", point)
                     if part["type"] == "color_target"]
        # The barrier before the draw names the image by its handle, which is a second way to it.
        events = records("resources", path, target["resource"], kind="resource_event")
        assert target["resource"] in {each["label"] for each in images}
        assert ("transition", target["submission"]) in [(each["type"], each["submission"]) for each in events]
    assert len(drawn) == 2


def test_a_damaged_record_of_resources_costs_only_names(tmp_path, path):
    data = path.read_bytes()
    stream = int.from_bytes(data[len(pm4cap.FILE_HEADER) + 16:][:8], "little")
    item = pm4cap.numbers(999, 0, 0, 1, 0, 100) + bytes(100)
    broken = saved(tmp_path, data + pm4cap.record(0x105, 0, pm4cap.numbers(len(item)) + item, stream=stream))
    assert by_label(broken) == by_label(path)


def test_an_input_without_resources_says_so():
    done = run("resources", "-", "x", input="c0001000 00000000", status=2)
    assert "does not say what its buffers and images are" in done.stderr
