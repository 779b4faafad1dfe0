"""The OpenCL layer, and ties that are inferred, on a stand-in whose habits are not Rusticl's."""

import glob

import pytest

from support.capture import TEST_PROGRAMS, capture, needs_virtual_device
from support.opencl import SAMPLE, Calls, assert_each_has_its_own, capture_script, tied_dispatches
from support.program import records, run

pytestmark = needs_virtual_device

SET_UP = """
queues = [new_queue(), new_queue(OUT_OF_ORDER)]
buffers = [new_buffer(size) for size in (4096, 8192, 12288)]
add = new_kernel(build(from_source(), b"-DQUICK"), "add", *buffers, c_uint(1000))
"""
MANY = """
for turn in range(60):
    launch(queues[turn // 4 % 2], add, 1 + turn * 37 % 61)
    if turn % 11 == 10:
        call("clFlush", queues[turn % 2])
finish(*queues)
"""


def capture_on_stand_in(folder, script, habit="at-flush", env=None, **options):
    stand_in = {"OCL_ICD_VENDORS": TEST_PROGRAMS / "libstand_in_opencl.so", "STAND_IN_HABIT": habit}
    return capture_script(folder / "cl.pm4cap", SET_UP + script, env={**stand_in, **(env or {})}, **options)


@pytest.mark.parametrize("habit", ["at-enqueue", "at-flush", "reversed"])
def test_other_habits_are_tied_by_size(tmp_path, habit):
    assert_each_has_its_own(capture_on_stand_in(tmp_path, MANY, habit), 60, "inferred")


@pytest.mark.parametrize("sizes", [[3, 4, 5, 6], [5, 5, 5, 5]])
def test_callbacks_that_come_early_prove_nothing(tmp_path, sizes):
    script = f"for size in {sizes}: launch(queues[0], add, size)\nfinish(*queues)"
    path = capture_on_stand_in(tmp_path, script, "early")
    enqueues = [call["id"] for call in Calls(path).enqueues]
    assert [(call["id"], grade) for _, call, grade in tied_dispatches(path)] == [
        (enqueue, "inferred") for enqueue in enqueues]


def test_equal_sizes_go_to_the_queue_that_is_flushed(tmp_path):
    script = "for queue in queues * 2: launch(queue, add, 5)\nfinish(*queues[::-1])"
    path = capture_on_stand_in(tmp_path, script)
    ids = [call["id"] for call in Calls(path).enqueues]
    assert [call["id"] for _, call, _ in tied_dispatches(path)] == [ids[1], ids[3], ids[0], ids[2]]


@pytest.fixture(scope="module")
def one_kernel(tmp_path_factory):
    return capture_on_stand_in(tmp_path_factory.mktemp("one"), """
assert cl.clSetKernelArg(add, 9, c_size_t(4), c_void_p(8)) == -49
launch(queues[0], add, 7)
finish(queues[0])
""")


def test_the_calls_and_their_arguments(one_kernel):
    calls = Calls(one_kernel)
    own = [call for call in calls.by_id.values() if call["api"] == "opencl"]
    assert [call["name"] for call in own] == [
        *["clCreateCommandQueue"] * 2, *["clCreateBuffer"] * 3, "clCreateProgramWithSource", "clBuildProgram",
        "clCreateKernel", *["clSetKernelArg"] * 5, "clEnqueueNDRangeKernel", "clFinish"]
    assert {call["parent"] for call in own} == {None}
    assert [call["args"]["size"] for call in calls.named("clCreateBuffer")] == [4096, 8192, 12288]
    assert "kernel void add(" in own[5]["args"]["source"] and own[6]["args"]["options"] == "-DQUICK"
    assert own[11]["args"]["arg_value"] == "e8030000"
    assert (own[12]["status"], own[12]["args"]["arg_value"]) == (-49, None)
    assert "failed with CL_INVALID_ARG_INDEX" in run("commands", one_kernel).stdout


def test_each_vulkan_call_has_a_parent(one_kernel):
    calls = Calls(one_kernel)
    enqueue, finish = calls.enqueues[0]["id"], calls.named("clFinish")[0]["id"]
    assert [(call["name"], call["parent"]) for call in calls.by_id.values() if call["api"] == "vulkan"] == [
        ("vkBeginCommandBuffer", finish), ("vkCmdBindPipeline", enqueue), ("vkCmdPushConstants", enqueue),
        ("vkCmdBindDescriptorSets", enqueue), ("vkCmdDispatch", enqueue), ("vkEndCommandBuffer", finish)]
    assert [(call["name"], call["parent"]) for call in calls.of_kind("queue_call")] == [
        ("vkQueueSubmit", finish), ("vkWaitForFences", finish)]
    wait, = calls.of_kind("host_wait")
    assert (wait["command"], wait["handle"]) == (finish, calls.of_kind("queue_call")[0]["args"]["fence"])


def test_arguments_in_descriptors_and_push_constants(one_kernel):
    table = records("shaders", one_kernel, "--kernel", "add", kind="argument")
    assert [(row["name"], row["route"], row["binding"], row["size"]) for row in table] == [
        ("a", "descriptor", 0, 4096), ("b", "descriptor", 1, 8192), ("sum", "descriptor", 2, 12288),
        ("count", "push-constant", None, None)]
    held = {data["sgpr"]: data["value"]
            for data in records("shaders", one_kernel, "--kernel", "add", kind="user_data")}
    assert held[table[3]["sgpr"]] == 1000
    assert "did you mean" in run("shaders", one_kernel, "--kernel", "ad", status=2).stderr.lower()


def test_a_pipeline_that_is_made_late_is_blamed(one_kernel):
    calls = Calls(one_kernel)
    kernel, = calls.of_kind("kernel")
    assert [step["name"] for step in kernel["compiled_by"]] == [
        "clCreateProgramWithSource", "clBuildProgram", "clCreateKernel"]
    assert (kernel["line"], kernel["code"][0]["delayed"]) == (2, calls.enqueues[0]["id"])


def test_an_opencl_call_names_a_point(one_kernel):
    enqueue = Calls(one_kernel).enqueues[0]["id"]
    dispatch, = records("shaders", one_kernel, "--at", f"call:{enqueue}", kind="dispatch")
    assert (dispatch["enqueue"], dispatch["workgroups"]) == (enqueue, [7, 1, 1])
    assert "has no packets" in run("state", one_kernel, "--at", "call:0", status=2).stderr


def test_the_layers_of_the_user_stay_and_come_first(tmp_path):
    path = capture_on_stand_in(tmp_path, "for size in (1, 2, 3): launch(queues[0], add, size)",
                               env={"OPENCL_LAYERS": TEST_PROGRAMS / "libuser_layer.so"})
    assert len(Calls(path).named("clFlush")) == 3
    assert_each_has_its_own(path, 3, "inferred")


def test_no_layer_records_no_calls(tmp_path):
    path = capture_on_stand_in(tmp_path, MANY, options=["--no-layer"])
    assert "no OpenCL calls" in run("commands", path, status=2).stderr


@pytest.mark.parametrize("options", [["--submissions", "3-4"], ["--last-frames", "1"]])
def test_part_of_a_run_has_the_calls_that_it_needs(tmp_path, options):
    path = capture_on_stand_in(tmp_path, MANY, options=options)
    count = len(tied_dispatches(path))
    assert 0 < count < 40
    assert_each_has_its_own(path, count, "inferred")
    assert [row["name"] for row in records("shaders", path, "--kernel", "add", kind="argument")
            if row["set_by"] is not None] == ["a", "b", "sum", "count"]


# Mesa 25.2 and later have no Clover.
if glob.glob("/usr/lib*/*/gallium-pipe/pipe_radeonsi.so") and glob.glob("/usr/lib*/*/libMesaOpenCL.so.1"):
    def test_clover_is_tied_by_size_and_submits_the_same(tmp_path):
        clover = {"chip": "vega10", "env": {"OCL_ICD_VENDORS": "libMesaOpenCL.so.1"}}
        path = capture(tmp_path / "with.pm4cap", SAMPLE, 80, **clover)
        assert_each_has_its_own(path, 80, "inferred")
        bare = capture(tmp_path / "without.pm4cap", SAMPLE, 80, options=["--no-layer"], **clover)
        packets = [[(one["submission"], one["name"]) for one in records("decode", each, kind="packet")]
                   for each in (path, bare)]
        assert packets[0] == packets[1]
