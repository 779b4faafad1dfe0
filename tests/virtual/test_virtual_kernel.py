"""The virtual device's ioctls. The expected answers are those of the kernel's source."""

import textwrap

import pytest

from support.capture import needs_virtual_device
from support.capture_client import run_client
from support.hang import Report
from support.program import ROOT, records

pytestmark = needs_virtual_device
PRELUDE = f"""sys.path.insert(0, {str(ROOT / "tests" / "virtual" / "programs")!r})
from kernel_client import *
import select, socket
gpu = Kernel()
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.pm4cap"


@pytest.fixture
def run_script(path):
    return lambda script, **options: run_client(path, PRELUDE + textwrap.dedent(script), **options)


def test_sequence_numbers_and_user_fences(run_script, path):
    run_script("""
        va, data, handle = gpu.memory()
        assert [gpu.job(gpu.ib(write_data(va, n)), user_fence(handle, 8)) for n in (5, 6)] == [1, 2]
        assert data[:4] == [6, 0, 2, 0] and not gpu.is_busy(2)
        assert gpu.job(gpu.ib(write_data(va, 7), COMPUTE)) == 1
        assert error_of(gpu.is_busy, 3) == "EINVAL"
        """)
    assert [each["seq"] for each in records("decode", path, kind="submission")] == [1, 2, 1]


def test_a_descriptor_looks_like_its_node(run_script):
    run_script("""
        link = f"/proc/self/fd/{gpu.descriptor}"
        assert os.readlink(link) == "/dev/dri/renderD128"
        assert os.fstat(gpu.descriptor).st_rdev == os.makedev(226, 128)
        assert os.listdir("/dev/dri") == ["card0", "renderD128"]
        handle = gpu.new()
        assert error_of(Kernel(os.dup(gpu.descriptor)).view, handle) is None
        assert error_of(Kernel(os.open(link, os.O_RDWR)).view, handle) == "ENOENT"
        """)


def test_bad_arguments(run_script):
    run_script("""
        va, data, handle = gpu.memory()
        ib = gpu.ib(write_data(va, 1))
        assert [error_of(*call) for call in [
            (gpu.job,), (gpu.job, ib_chunk(va, 5, GFX, ring=1)), (gpu.job, ib_chunk(va, 5, 7)),
            (gpu.job, *[ib] * 193), (gpu.job, ib, (99, pack([1]))),
            (gpu.job, ib, user_fence(handle, PAGE)), (gpu.job, ib, signals(9, 1)),
            (gpu.job, ib, waits(gpu.sync_object(), 1)), (gpu.map, handle, va), (gpu.map, handle, VA - 1),
            (gpu.map, handle, 1 << 47), (gpu.map, handle, None, 2 * PAGE), (gpu.new, PAGE, 2, 1 << 40),
            (gpu.info, 0x7f, "I")]] == ["EINVAL"] * 14
        assert [error_of(*call) for call in [
            (gpu.job, ib, waits(9, 1)), (gpu.map, 99), (gpu.map, handle, va + PAGE, PAGE, UNMAP),
            (gpu.view, 99), (gpu.wait, 99, 1)]] == ["ENOENT"] * 5
        assert error_of(gpu.view, gpu.new(flags=2)) == "EPERM" and error_of(gpu.new, 1 << 40) == "ENOMEM"
        assert error_of(gpu.call, CS, "4IQ", gpu.context, 0, 1, 0, 8) == "EFAULT"
        assert data[0] == 0
        """)


def test_buffers_are_zeros_and_may_be_huge(run_script):
    run_script("""
        for _ in range(2):
            va, data, handle = gpu.memory()
            assert not any(data)
            data[:] = [7] * len(data)
            gpu.free(handle)
        before, = gpu.info(0x10, "Q")
        huge = gpu.new(5 << 30, 4)
        assert gpu.info(0x10, "Q") == (before + (5 << 30),)
        gpu.job(gpu.ib(write_data(gpu.map(huge, 1 << 40, 5 << 30) + (5 << 30) - 4, 3)))
        assert gpu.view(huge, 5 << 30)[-1] == 3
        """)


def test_a_timeline_follows_its_jobs(run_script):
    run_script("""
        va, data, _ = gpu.memory()
        timeline = gpu.sync_object()
        assert [error_of(gpu.wait, timeline, 1, flags) for flags in (0, FOR_SUBMIT)] == ["EINVAL", "ETIME"]
        gpu.job(gpu.ib(wait_until(va, 1)), signals(timeline, 3))
        gpu.job(gpu.ib(write_data(va + 4, 9), COMPUTE), waits(timeline, 2), signals(timeline, 5))
        gpu.signal(timeline, 8)
        gpu.wait(timeline, 8, AVAILABLE)
        assert (gpu.value(timeline), gpu.value(timeline, True), data[1]) == (0, 8, 0)
        sync_file = gpu.call(FENCE_TO_HANDLE, "4IQ2I", gpu.context, COMPUTE, 0, 0, 1, 2, 0)[0]
        assert select.select([sync_file], [], [], 0)[0] == []
        data[0] = 1
        assert select.select([sync_file], [], [])[0] and (gpu.value(timeline), data[1]) == (8, 9)
        """)


def test_a_job_keeps_what_is_unmapped_after_its_submission(run_script):
    run_script("""
        (gate, opened, _), (va, data, handle) = gpu.memory(), gpu.memory()
        job = gpu.job(gpu.ib(wait_until(gate, 1) + write_data(va, 4)))
        gpu.free(handle)
        opened[0] = 1
        assert not gpu.is_busy(job, timeout=FOREVER) and data[0] == 4
        """)


def test_the_members_of_a_gang_run_side_by_side(run_script):
    run_script("""
        va, data, _ = gpu.memory()
        gpu.job(gpu.ib(wait_until(va, 1) + write_data(va + 4, 2), COMPUTE),
                gpu.ib(write_data(va, 1) + wait_until(va + 4, 2) + write_data(va + 8, 3)))
        assert data[:3] == [1, 2, 3]
        """)


def test_buffers_and_timelines_pass_to_another_process(run_script):
    run_script("""
        ours, theirs = socket.socketpair()
        if os.fork() == 0:
            other = Kernel()
            buffer, timeline = socket.recv_fds(theirs, 1, 2)[1]
            va = other.map(other.call(TO_HANDLE, "2Ii", 0, 0, buffer)[0])
            timeline = other.call(SYNC_TO_HANDLE, "2IiI", 0, 0, timeline, 0)[0]
            other.wait(timeline, 1, FOR_SUBMIT, FOREVER)
            other.job(other.ib(wait_until(va, 6) + write_data(va + 4, 7)), signals(timeline, 2))
            other.wait(timeline, 2, 0, FOREVER)
            os._exit(0)
        va, data, handle = gpu.memory([5])
        timeline = gpu.sync_object()
        socket.send_fds(ours, [b"x"], [gpu.call(TO_FD, "2Ii", handle, 0, 0)[2],
                                       gpu.call(SYNC_TO_FD, "2IiI", timeline, 0, 0, 0)[2]])
        assert data[0] == 5
        gpu.signal(timeline, 1)
        gpu.wait(timeline, 2, AVAILABLE, FOREVER)
        data[0] = 6
        gpu.wait(timeline, 2, 0, FOREVER)
        assert data[1] == 7 and os.wait()[1] == 0
        """)


def test_a_hang_loses_only_its_own_context(run_script, path):
    done = run_script("""
        va, data, _ = gpu.memory([2])
        innocent = gpu.call(CTX, "4I", 1, 0, 0, 0)[0]
        gpu.job(gpu.ib(write_data(va + 4, 1)))
        gpu.job(gpu.ib(wait_until(va, 1)))
        behind = gpu.job(gpu.ib(write_data(va + 8, 1)))
        other = gpu.job(gpu.ib(write_data(va + 12, 1)), context=innocent)
        assert error_of(gpu.is_busy, behind, timeout=FOREVER) == "ECANCELED"
        assert not gpu.is_busy(other, timeout=FOREVER, context=innocent) and data[:4] == [2, 1, 0, 1]
        assert (gpu.reset_flags(gpu.context), gpu.reset_flags(innocent)) == (1 | 4, 1)
        assert error_of(gpu.job, gpu.ib(write_data(va, 1))) == "ECANCELED"
        """)
    assert "hung at WAIT_REG_MEM" in done.stderr
    found = Report(path)
    assert (found.verdict["seq"], found.verdict["packet"]) == (2, "WAIT_REG_MEM")
    assert "submission 1" in found.says("capture") and "which holds 0x2" in found.says("packet")


@pytest.mark.parametrize("job, packet, says", [
    ("gpu.ib(write_data(0x7000123000 + 8, 1))", "WRITE_DATA", "writes to 0x7000123008, which is not mapped"),
    ("gpu.ib(write_data(gpu.memory(flags=2)[0], 1))", "WRITE_DATA", "which is read-only"),
    ("gpu.ib(wait_until(0x7000123000, 1))", "WAIT_REG_MEM", "reads 0x7000123000, which is not mapped"),
    ("gpu.ib(indirect_buffer(0x7000123000, 8))", "INDIRECT_BUFFER", "has an IB at 0x7000123000"),
    ("ib_chunk(0x7000123000, 8)", None, "the job has an IB at 0x7000123000"),
    ("gpu.ib(indirect_buffer(VA, 4, chain=True))", "INDIRECT_BUFFER", "jumps back without end")])
def test_each_way_to_lose_the_device(run_script, path, job, packet, says):
    run_script(f"assert error_of(gpu.is_busy, gpu.job({job}), timeout=FOREVER) == 'ECANCELED'",
               env={"PM4_LOCKUP_TIMEOUT": 50})
    found = Report(path)
    assert found.verdict["packet"] == packet and says in found.says("packet")


def test_a_job_that_is_stuck_when_the_program_ends(run_script, path):
    run_script("gpu.job(gpu.ib(wait_until(gpu.memory()[0], 1)))")
    assert "as the program ended" in Report(path).says("finding")


def test_a_wait_for_what_a_shader_writes(run_script):
    """The shader is two v_mov, a global_store_dword of 1 through its first user data, and s_endpgm."""
    run_script("""
        code = gpu.memory([0x7E000280, 0x7E020281, 0xDC708000, 0x100, 0xBF810000, *[0xBF9F0000] * 16])[0]
        va, data, _ = gpu.memory()
        set_sh = lambda offset, *values: [0xC0007602 | len(values) << 16, offset, *values]
        state = (set_sh(0x20C, code >> 8 & 0xFFFFFFFF, code >> 40 & 0xFF) + set_sh(0x212, 0, 4)
                 + set_sh(0x207, 1, 1, 1) + set_sh(0x240, va & 0xFFFFFFFF, va >> 32))
        job = gpu.job(gpu.ib(state + dispatch(1) + wait_until(va, 1) + write_data(va + 64, 5), COMPUTE))
        assert not gpu.is_busy(job, COMPUTE, FOREVER) and data[16] == 5
        """, chip="navi21")


def test_a_user_mode_queue_runs_at_its_doorbell(run_script, path):
    run_script("""
        (ring_va, ring, _), (va, data, _), doorbells = gpu.memory(), gpu.memory(), gpu.new(domain=0x40)
        doorbell, area = gpu.view(doorbells), ctypes.c_uint64(va + 2048)
        queue = gpu.call(USERQ, "6I6Q", 1, 0, COMPUTE, doorbells, 4, 0, ring_va, PAGE,
                         va, va + 8, address_of(area), 8)[0]
        def push(dwords):
            for dword in dwords:
                ring[data[2] % len(ring)] = dword
                data[2] += 1
            doorbell[8] = data[2]
        push(write_data(va + 16, 1))
        soon(lambda: data[0] == 5)
        assert data[4] == 1
        done = (ctypes.c_uint32 * 1)(gpu.sync_object())
        for value in range(300):
            push(write_data(va + 16, value))
            gpu.call(USERQ_SIGNAL, "2I4Q2I", queue, 0, address_of(done), 1, 0, 0, 0, 0)
            gpu.wait(done[0], 0, timeout=FOREVER)
            assert (data[4], data[0]) == (value, data[2])
        push(write_data(0x7000123000, 1))
        signal = lambda: gpu.call(USERQ_SIGNAL, "2I4Q2I", queue, 0, 0, 0, 0, 0, 0, 0)
        soon(lambda: error_of(signal) == "ECANCELED")
        """, chip="navi31")
    assert Report(path).verdict["fault"] == "0x7000123000"
