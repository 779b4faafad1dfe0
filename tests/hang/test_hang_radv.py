"""Hangs with RADV's own report, and with a capture of the same run."""

import re

import pytest

from support import kernel as k
from support.capture import SAMPLES, capture, needs_virtual_device
from support.capture_client import run_client_on_strict_kernel
from support.hang import Report, report
from support.inputs import saved
from support.program import records
from support.stand_ins import capture_with_hang_report

COUNTER = 0xFFFF800100002000
GPU = ("--gpu", "navi21")


def listed(name, dwords):
    return f"{dwords[0]:08x} {name}:\n" + "".join(f"{dword:08x} \n" for dword in dwords[1:])


def trace_point(number, counter=COUNTER):
    return (listed("WRITE_DATA", k.write_data(counter, number))
            + f"c0001000 NOP:\n                 Trace point ID: {number}\n{0xCAFE0000 | number:08x} \n")


def trace_log(last_reached, *parts):
    return (f"Trace ID: {last_reached:x}\n------------------ main IB begin - GFX ------------------\n"
            + "".join(parts) + "------------------- main IB end - GFX -------------------\n")


DRAW = "         CmdBindPipeline -> CmdDraw:\n" + listed("DRAW_INDEX_AUTO", k.DRAW)
DISPATCH = "         CmdDispatch:\n" + listed("DISPATCH_DIRECT", k.DISPATCH)


def test_the_trace_id_is_hex_and_brackets_one_call(tmp_path):
    parts = [(DRAW if number == 17 else DISPATCH) + trace_point(number) for number in range(1, 20)]
    found = report(tmp_path, trace_log(16, *parts), options=GPU)
    assert found.verdict["packet"] == "DRAW_INDEX_AUTO" and found.says("call") == "CmdBindPipeline -> CmdDraw"
    assert found.says("position") == "between trace point 16 and trace point 17"
    assert "trace-markers" in found.caveats


def test_a_secondarys_trace_points_are_not_the_primarys(tmp_path):
    secondary = DISPATCH + trace_point(1, COUNTER + 4) + DISPATCH + trace_point(2, COUNTER + 4)
    log = trace_log(2, trace_point(1), secondary, trace_point(2), DRAW, trace_point(3))
    assert report(tmp_path, log, options=GPU).verdict["packet"] == "DRAW_INDEX_AUTO"


def test_no_call_is_named_across_a_cut(tmp_path):
    unnamed_draw = listed("DRAW_INDEX_AUTO", k.DRAW)
    log = trace_log(90, trace_point(1), DISPATCH, trace_point(90), unnamed_draw, trace_point(91))
    found = report(tmp_path, log, options=GPU)
    assert found.verdict["packet"] == "DRAW_INDEX_AUTO"
    assert not found.claims("call") and "spliced-listing" in found.caveats


def test_a_listing_without_the_last_trace_point_names_no_packet(tmp_path):
    found = report(tmp_path, trace_log(9, trace_point(1), DRAW, trace_point(2)), options=GPU)
    assert found.verdict["packet"] is None and "trace-point-missing" in found.caveats


@pytest.mark.parametrize("page, says", [
    (0x800100041000, "VK_OBJECT_TYPE_BUFFER 0x2a, at 0x800100040000 to 0x800100050000, which had been freed"),
    (0x800100080000, "the page is in a buffer, at 0x800100080000"),
    (0x800100091000, "4096 bytes past the end of a buffer, at 0x800100080000"),
    (0x8001000000, "shifted left by 8 bits (0x800100000000) falls in"),
])
def test_the_fault_is_looked_up_among_the_reports_buffers(tmp_path, page, says):
    freed, live = "VA=0000800100040000-0000800100050000", "VA=0000800100080000-0000800100090000"
    saved(tmp_path, trace_log(1, trace_point(1), DRAW, trace_point(2)), "trace.log")
    saved(tmp_path, f"VM fault report.\n\nFailing VM page: {page:#x}\n"
                    "GCVM_L2_PROTECTION_FAULT_STATUS: 0x601430\n", "vm_fault.log")
    saved(tmp_path, "".join(f"timestamp={time}, {where}, destroyed={gone}, is_virtual=0\n"
                            for time, where, gone in [(1, freed, 0), (3, live, 0), (5, freed, 1)]),
          "bo_history.log")
    saved(tmp_path, "".join(f"timestamp={time}, {freed}, binding_type={what}, "
                            "object_type=VK_OBJECT_TYPE_BUFFER, object_handle=0x2a\n"
                            for time, what in [(2, "bind"), (4, "unbind")]),
          "addr_binding_report.log")
    assert says in Report(tmp_path, *GPU).says("buffer")


class Run:
    """A capture of the vector_add sample, and the dumps that a kernel would write if it hung."""

    def __init__(self, path):
        self.path = path
        decoded = records("decode", path)
        self.pid = decoded[0]["pid"]
        self.dispatches = [record for record in decoded if record.get("name") == "DISPATCH_DIRECT"]
        self.submission = self.dispatches[0]["submission"]
        self.ibs = [(int(ib["va"], 0), ib["dwords"]) for ib in decoded
                    if ib["kind"] == "ib" and ib["link"] == "root" and ib["submission"] == self.submission]

    def dump(self, pid=None, contents=None, **options):
        address, size = self.ibs[-1]
        fetched = (int(self.dispatches[0]["va"], 0) - address) // 4 + 5
        ibs = [(va, (contents or [0]) * dwords) for va, dwords in self.ibs]
        return k.devcoredump([k.job(42, self.ibs)], ibs, pid=pid or self.pid,
                             registers=k.fetching(address, size, fetched, 3 + 4 * len(ibs)), **options)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    return Run(capture(tmp_path_factory.mktemp("hang") / "run.pm4cap", SAMPLES / "vector_add", chip="navi31"))


@needs_virtual_device
def test_a_capture_supplies_the_ib_and_the_call(tmp_path, sample):
    found = report(tmp_path, sample.dump(), sample.path)
    assert found.verdict["packet"] == "DISPATCH_DIRECT" and "zero-ib" in found.caveats
    assert f"submission {sample.submission} " in found.says("capture")
    (suspect,) = [packet for packet in found.of_kind("packet") if packet["role"] == "suspect"]
    assert suspect["va"] == sample.dispatches[0]["va"]
    assert "vkCmdDispatch(" in found.says("call")


@needs_virtual_device
@pytest.mark.parametrize("difference", [{"pid": 1}, {"contents": [k.NOP]}, {"chip": k.NAVI21}])
def test_the_same_addresses_in_another_run_are_no_match(tmp_path, sample, difference):
    found = report(tmp_path, sample.dump(**difference), sample.path)
    assert found.verdict["packet"] is None and "capture-mismatch" in found.caveats


@needs_virtual_device
def test_the_fault_is_looked_up_among_the_captures_buffers(tmp_path, sample):
    page = sample.ibs[-1][0] & ~0xFFF
    found = report(tmp_path, sample.dump(fault=(page, 0x00541040)), sample.path)
    assert "the page is in read-only buffer" in found.says("buffer")


@needs_virtual_device
def test_a_real_report_is_matched_with_its_capture(tmp_path):
    path = capture_with_hang_report(tmp_path, SAMPLES / "vector_add")
    (folder,) = tmp_path.glob("radv_dumps_*")
    # The shim writes no trace point, so say that it reached the last one before a dispatch.
    log = folder / "trace.log"
    text = log.read_text()
    reached = int(re.findall(r"Trace point ID: (\d+)", text[:text.index("DISPATCH_DIRECT")])[-1])
    log.write_text(text.replace("Trace ID: 0", f"Trace ID: {reached:x}"))
    found = Report(folder, path)
    assert found.verdict["packet"] == "DISPATCH_DIRECT" and "vkCmdDispatch(" in found.says("call")
    assert "virtual-gpu" in found.caveats


REUSED_IB = """
for size in (1, 2, 3):
    gpu.run(dispatch(size) if size != 2 else [0xC0012D00, 3, 2, 0xC0001000, 0], va=0x100000)
"""


@needs_virtual_device
def test_the_user_fence_picks_among_submissions_that_reuse_an_ib(tmp_path):
    path = tmp_path / "run.pm4cap"
    run_client_on_strict_kernel(path, REUSED_IB)
    pid = records("decode", path, kind="device")[0]["pid"]
    second = records("decode", path, kind="submission")[1]["seq"]

    def joined(user_fence):
        job = k.job(42, [(0x100000, 5)], user_fence=user_fence)
        return report(tmp_path, k.devcoredump([job], [(0x100000, [0] * 5)], pid=pid, chip=k.NAVI21), path)

    assert joined(second).verdict["packet"] == "DRAW_INDEX_AUTO"
    assert joined(second).claims("capture")[0]["evidence"] == "exact"
    assert joined(second + 1).verdict["packet"] == "DISPATCH_DIRECT"
    for user_fence, rule in [(None, "reused-ib"), (second + 50, "capture-mismatch")]:
        assert joined(user_fence).verdict["packet"] is None and rule in joined(user_fence).caveats
