"""What the layer records, and how `pm4 commands` shows it."""

import glob
import re

import pytest

from support.capture import (SAMPLES, TEST_PROGRAMS, capture, display,  # noqa: F401
                             each_driver, needs_program, needs_virtual_device, run_capture)
from support.mapping import calls_and_packets, commands, coverage
from support.program import records, run, write_dwords

pytestmark = needs_virtual_device


@pytest.fixture(scope="module")
def arguments(tmp_path_factory):
    """The program passes wild pointers where Vulkan ignores them, so it also shows that none is followed."""
    path = tmp_path_factory.mktemp("layer") / "a.pm4cap"
    return capture(path, TEST_PROGRAMS / "awkward_calls", "arguments")


def test_arguments_have_their_vulkan_names(arguments):
    args = {call["name"]: call["args"] for call in commands(arguments)}
    assert args["vkBeginCommandBuffer"]["pBeginInfo"] == {
        "sType": "VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO", "pNext": None,
        "flags": ["VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT"], "pInheritanceInfo": None}
    assert args["vkCmdSetBlendConstants"] == {"blendConstants": [0.5, -1, 2, 0]}
    assert args["vkCmdSetScissor"]["pScissors"][0] == {
        "offset": {"x": -3, "y": 4}, "extent": {"width": 5, "height": 6}}
    assert args["vkCmdBindDescriptorSets"]["pipelineBindPoint"] == "VK_PIPELINE_BIND_POINT_COMPUTE"
    barrier = args["vkCmdPipelineBarrier2"]["pDependencyInfo"]["pBufferMemoryBarriers"][0]
    assert barrier["srcStageMask"] == ["VK_PIPELINE_STAGE_2_HOST_BIT", "VK_PIPELINE_STAGE_2_COPY_BIT"]
    assert barrier["dstAccessMask"] == ["VK_ACCESS_2_SHADER_STORAGE_READ_BIT", 1 << 62]
    assert barrier["pNext"] == {"sType": 1999999000, "pNext": None}
    assert barrier["size"] == 2**64 - 1


def test_names_belong_to_live_objects_and_stay_text(arguments):
    calls = {call["name"]: call for call in commands(arguments)}
    fill = calls["vkCmdFillBuffer"]
    assert fill["object_names"] == {fill["args"]["dstBuffer"]: "values"}
    assert "object_names" not in calls["vkCmdPipelineBarrier2"]
    label = calls["vkCmdBeginDebugUtilsLabelEXT"]
    assert label["args"]["pLabelInfo"]["pLabelName"] == 'a "label"\n\x1b[31m\ufffd\x9b\u202e\u202c'
    assert fill["label"] == label["id"]
    for options in ([], ["--full"]):
        text = run("commands", arguments, *options).stdout
        assert 'command buffer "named"' in text and "\x1b" not in text


def test_the_tree_adds_up(tmp_path):
    path = capture(tmp_path / "a.pm4cap", SAMPLES / "render_to_texture")
    lines = run("commands", path).stdout.splitlines()[1:-2]
    rows = [(len(line) - len(line[16:].lstrip()), int(line[:8].strip() or 0), line[16:].strip())
            for line in lines]
    draw = next(i for i, row in enumerate(rows) if "vkCmdDraw(vertexCount=3" in row[2])
    outer = [row for i, row in enumerate(rows[:draw])
             if all(row[0] < below[0] for below in rows[i + 1:draw + 1])]
    assert [re.match(r'[A-Za-z ]+("\w+")?', text)[0].strip() for _, _, text in outer] == [
        "frame", "vkQueueSubmit", "submission", "command buffer", 'label "render"', "render pass"]

    _, packets = calls_and_packets(path)
    assert outer[2][1] == len(packets)
    assert outer[3][1] == sum(packet["command"] is not None for packet in packets)
    for call in commands(path):
        own = [packet["dwords"] for packet in packets if packet["command"] == call["id"]]
        assert (call["packets"], call["dwords"]) == (len(own), sum(own))
    assert [call["subpass"] for call in commands(path) if call["name"] == "vkCmdDraw"] == [0, 1]


def test_an_input_without_calls_says_how_to_get_them(tmp_path):
    path = write_dwords(tmp_path / "a.bin", [0xFFFF1000] * 8)
    assert "pm4 capture" in run("commands", path, "--gpu", "gfx9", status=2).stderr


def test_each_process_keeps_its_own_calls(tmp_path):
    path = capture(tmp_path / "a.pm4cap", "sh", "-c", '"$0" && "$1"',
                   SAMPLES / "vector_add", SAMPLES / "render_to_texture")
    calls = commands(path)
    assert [call["id"] for call in calls] == list(range(len(calls)))
    pipelines = [list(call["object_names"].values()) for call in calls if call["name"] == "vkCmdBindPipeline"]
    assert pipelines == [["add"], ["red"], ["invert"]]


def test_labels_carry_across_the_submissions_of_their_queue(tmp_path):
    path = capture(tmp_path / "a.pm4cap", TEST_PROGRAMS / "awkward_calls", "labels")
    assert [buffer["earlier_labels"] for buffer in records("commands", path, kind="command_buffer")] == [
        [], [], ["outer", "inner"], ["outer"], []]
    assert 'starting in label "outer" > "inner"' in run("commands", path, "--submissions", "2").stdout
    labels = re.findall(r'^#\d+ vkCmdPipelineBarrier\w*(?: in "(\w+)")?', run("barriers", path).stdout, re.M)
    assert labels == ["inner", "outer", ""]


def test_a_wait_is_not_linked_to_a_signal_that_it_did_not_need(tmp_path):
    path = capture(tmp_path / "a.pm4cap", TEST_PROGRAMS / "awkward_calls", "waits", driver="system")
    waits = {link["name"]: link for link in records("barriers", path, kind="link") if link["wait"]}
    assert waits["born signalled"]["signal"] is None and waits["starts at 5"]["signal"] is None
    assert waits["one of two"]["signal"] and waits["one of two"]["evidence"] == "inferred"


def test_calls_to_another_vendors_device_pass_through(tmp_path):
    lavapipe = glob.glob("/usr/share/vulkan/icd.d/lvp_icd*.json")
    if not lavapipe:
        pytest.skip("lavapipe is not installed")
    done = run_capture(tmp_path / "a.pm4cap", SAMPLES / "vector_add", chip=None,
                       env={"VK_ICD_FILENAMES": lavapipe[0], "VK_LOADER_DEBUG": "layer"})
    assert "VK_LAYER_PM4_capture" in done.stderr
    assert "values are right" in done.stdout


@needs_program("vkcube")
def test_a_range_of_frames_has_command_buffers_from_before_it(tmp_path, display):  # noqa: F811
    path = capture(tmp_path / "a.pm4cap", "vkcube", "--c", "12", options=["--frames", "8-9"], env=display)
    assert [submission["frame"] for submission in records("commands", path, kind="submission")] == [8, 9]
    presents = [call for call in records("commands", path, kind="queue_call") if "Present" in call["name"]]
    assert [call["frame"] for call in presents] == [8, 9]

    calls, packets = calls_and_packets(path)
    draws = [calls[packet["command"]]
             for packet in packets if packet["category"] == "draw" and "internal" not in packet]
    assert [(draw["args"]["vertexCount"], draw["evidence"]) for draw in draws] == [(36, "exact")] * 2
    causes = {packet["registers"][0]["name"]: calls[packet["caused_by"]]["name"]
              for packet in packets if "caused_by" in packet and packet["registers"]}
    assert causes["PA_CL_VPORT_XSCALE"] == "vkCmdSetViewport"
    assert causes["PA_SC_VPORT_SCISSOR_0_TL"] == "vkCmdSetScissor"


def assert_all_is_mapped(path, least):
    total = coverage(path)
    assert total["exact"] > least and (total["inferred"], total["unknown"]) == (0, 0)
    # These programs are right, and their captures are at hand.
    assert "[hazard-" not in run("check", path, "--min-severity", "warning", status=None).stdout


@each_driver
@needs_program("vkcube")
def test_all_of_vkcube_is_mapped(tmp_path, display, driver):  # noqa: F811
    path = capture(tmp_path / "a.pm4cap", "vkcube", "--c", "5", driver=driver, env=display)
    assert_all_is_mapped(path, 500)


@needs_program("vkd3d-gears")
def test_all_of_vkd3d_gears_is_mapped(tmp_path, display):  # noqa: F811
    # It has no end of its own, so it is stopped once the capture has a good number of frames.
    stop_when_captured = ('vkd3d-gears & while kill -0 $! && ! [ "$(stat -c %s "$0")" -gt 70000 ];'
                          'do sleep 0.1; done; kill $!')
    path = tmp_path / "a.pm4cap"
    capture(path, "sh", "-c", stop_when_captured, path, env=display)
    assert_all_is_mapped(path, 500)


@needs_program("glmark2")
def test_all_of_glmark2_on_zink_is_mapped(tmp_path, display):  # noqa: F811
    scenes = "-b :nframes=3 -b build -b desktop -b buffer -b shadow".split()
    path = capture(tmp_path / "a.pm4cap", "glmark2", "-s", "200x200", *scenes, env=display)
    assert_all_is_mapped(path, 2000)
