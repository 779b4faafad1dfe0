"""The tap, driven by a bare client that does what drivers seldom do."""

import pytest

from support.capture import needs_virtual_device
from support.capture_client import dispatch_sizes, run_client, run_client_on_strict_kernel
from support.program import records, run

pytestmark = needs_virtual_device


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.pm4cap"


def statuses(path):
    return [ib["status"] for ib in records("decode", path, kind="ib")]


def test_calls_chains_cycles_and_missing_targets(path):
    run_client(path, """
        gpu.load(VA, indirect_buffer(VA + PAGE, 5) + indirect_buffer(VA + 9 * PAGE, 5)
                 + indirect_buffer(VA + 2 * PAGE, 9, chain=True))
        gpu.load(VA + PAGE, dispatch(1))
        gpu.load(VA + 2 * PAGE, dispatch(2) + indirect_buffer(VA, 12, chain=True))
        gpu.submit(ib_chunk(VA, 12))""")
    assert dispatch_sizes(path) == [1, 2]
    assert statuses(path) == ["present", "present", "missing", "present", "cycle"]


def test_addresses_follow_every_way_of_mapping(path):
    run_client(path, """
        page = lambda x: pack(dispatch(x)).ljust(PAGE, b"\\0")
        first, second = gpu.create(page(1) + page(2) + page(3)), gpu.create(page(4) + page(5))
        submit_all = lambda: gpu.submit(*(ib_chunk(VA + i * PAGE, 5) for i in range(3)))
        gpu.bind(first, VA, 3 * PAGE)
        gpu.bind(second, VA + PAGE, offset=PAGE, operation=REPLACE)
        submit_all()
        gpu.bind(0, VA, operation=CLEAR)
        gpu.bind(second, VA + PAGE, operation=UNMAP)
        submit_all()
        gpu.free(first)
        gpu.create(page(6))  # It gets the same handle.
        submit_all()""")
    assert dispatch_sizes(path) == [1, 5, 3, 3]
    assert statuses(path) == ["present"] * 3 + ["missing", "missing", "present"] + ["missing"] * 3


def test_an_ib_may_span_buffers_or_run_off_their_end(path):
    run_client(path, """
        gpu.load(VA, [0] * 1021 + dispatch(8)[:3])
        gpu.submit(ib_chunk(VA + PAGE - 12, 5))
        gpu.load(VA + PAGE, dispatch(8)[3:])
        gpu.submit(ib_chunk(VA + PAGE - 12, 5))""")
    assert statuses(path) == ["partial", "present"]
    assert dispatch_sizes(path, "--submissions", 1) == [8]


def test_memory_that_the_cpu_may_not_reach_is_missing(path):
    run_client(path, "gpu.load(VA, dispatch(1), flags=2); gpu.submit(ib_chunk(VA, 5))")
    assert statuses(path) == ["missing"]


def test_an_ib_in_the_programs_own_memory(path):
    run_client_on_strict_kernel(path, """
        memory = ctypes.create_string_buffer(pack(dispatch(3)), PAGE)
        answer = gpu.ioctl(GEM_USERPTR, struct.pack("2Q2I", ctypes.addressof(memory), PAGE, 0, 0))[1]
        gpu.bind(struct.unpack("2Q2I", answer)[3], VA)
        gpu.submit(ib_chunk(VA, 5))""")
    assert dispatch_sizes(path) == [3]


def test_a_gang_with_waits_and_signals(path):
    run_client(path, """
        gpu.load(VA, dispatch(1))
        gpu.submit(ib_chunk(VA, 5, SDMA), ib_chunk(VA, 5, GFX, flags=2), ib_chunk(VA, 5, COMPUTE, ring=2),
                   (4, pack([11, 12])), (5, pack([13])), (8, struct.pack("IIQ", 14, 0, 1 << 40)),
                   (9, struct.pack("IIQIIQ", 15, 0, 6, 16, 0, 0)), (3, struct.pack("4IQ", SDMA, 0, 1, 9, 77)),
                   (99, pack([1])))""")
    submission, = records("decode", path, kind="submission")
    assert (submission["queue"], submission["queue_index"], submission["context"]) == ("compute", 2, 1)
    assert [tuple(wait.values()) for wait in submission["waits"]] == [(11, None), (12, None), (14, 1 << 40)]
    assert [tuple(point.values()) for point in submission["signals"]] == [(13, None), (15, 6), (16, None)]
    assert [set(dependency.values()) for dependency in submission["dependencies"]] == [{"sdma", 1, 9, 77}]
    assert [(ib["queue"], ib["status"], ib["preamble"]) for ib in records("decode", path, kind="ib")] == [
        ("sdma", "present", False), ("gfx", "present", True), ("compute", "present", False)]


def test_the_kernels_answers(path):
    done = run_client_on_strict_kernel(path, """
        for answer in (errno.EINTR, errno.EAGAIN, errno.ENOMEM, 0):
            gpu.run(dispatch(1), answer=answer)
        gpu.load(VA, dispatch(2))
        assert gpu.submit(ib_chunk(VA, 5), answer=errno.EINVAL) == -1 and ctypes.get_errno() == errno.EINVAL
        ctypes.set_errno(errno.EDOM)
        assert gpu.submit(ib_chunk(VA, 5)) == 0 and ctypes.get_errno() == errno.EDOM
        gpu.run(dispatch(3))""", options=["--submissions", "0-2"])
    assert "captured 3 submissions" in done.stderr
    assert dispatch_sizes(path) == [1, 2, 2]
    assert [found["seq"] for found in records("decode", path, kind="submission")] == [100, None, 101]
    assert not records("decode", path, kind="device")[0]["virtual"]
    assert "submission 1 never ran: the kernel refused it (Invalid argument)" in run("decode", path).stderr


@pytest.mark.parametrize("options", [[], ["--last-frames", 9]], ids=["whole", "recorder"])
@pytest.mark.parametrize("later", [[], [2]])
def test_a_submission_that_the_driver_gives_up_on(path, later, options):
    done = run_client_on_strict_kernel(path, f"""
        for _ in range(3): gpu.run(dispatch(1), answer=errno.ENOMEM)
        for size in {later}: gpu.run(dispatch(size))""", options=options)
    assert f"captured {1 + len(later)} submission" in done.stderr
    assert dispatch_sizes(path) == [1, *later]
    notes = run("decode", path).stderr
    assert "submission 0 never ran: the kernel refused it (Cannot allocate memory)" in notes
    assert "left out: 2 attempts" in notes


def test_a_submission_that_the_driver_gives_up_on_has_its_number(path):
    run_client_on_strict_kernel(path, """
        for answer in (errno.ENOMEM, errno.EINTR, errno.ENOMEM): gpu.run(dispatch(0), answer=answer)
        for size in (1, 2): gpu.run(dispatch(size))""", options=["--submissions", 1])
    assert dispatch_sizes(path) == [1]


def test_a_submission_is_in_the_file_before_the_kernel_gets_it(path):
    done = run_client_on_strict_kernel(path, "gpu.run(dispatch(5), answer=0xFFFF)", status=137)
    assert "signal 9" in done.stderr
    assert dispatch_sizes(path) == [5]
    assert "whether the kernel accepted submission 0" in run("decode", path).stderr


def test_bad_pointers_do_not_crash_the_program(path):
    run_client(path, """
        gpu.ioctl(CS, struct.pack("4IQ", 1, 0, 3, 0, 8))
        gpu.ioctl(CS, struct.pack("4IQ", 1, 0, 0xFFFFFFFF, 0, 0))
        gpu.submit(ib_chunk(VA, 0x3FFFFFFF))
        gpu.run(dispatch(1))""")
    assert dispatch_sizes(path) == [1]


def test_two_devices_have_their_own_addresses(path):
    run_client(path, """
        other = Device()
        gpu.load(VA, dispatch(1))
        other.load(VA, dispatch(2))
        for device in (gpu, other, gpu):
            device.submit(ib_chunk(VA, 5))""")
    assert dispatch_sizes(path) == [1, 2, 1]
    assert [submission["device"] for submission in records("decode", path, kind="submission")] == [0, 1, 0]


def test_a_device_that_is_closed_and_opened_again(path):
    run_client(path, """
        gpu.load(VA, dispatch(1))
        gpu.submit(ib_chunk(VA, 5))
        os.close(gpu.descriptor)
        Device().run(dispatch(2))""")
    assert dispatch_sizes(path) == [1, 2]


def test_threads_forks_and_children_share_one_capture(path):
    run_client(path, """
        for i in range(12):
            gpu.load(VA + i * PAGE, dispatch(i))
        def submit(i):
            for _ in range(100):
                gpu.submit(ib_chunk(VA + i * PAGE, 5))
        # Before the threads start: a fork while one of them is mapping would copy a held lock of the shim.
        gpu.submit(*(ib_chunk(VA + i * PAGE, 5) for i in range(5)))
        threads = [threading.Thread(target=submit, args=[i]) for i in range(1, 5)]
        for thread in threads:
            thread.start()
        for i in range(5, 8):
            if os.fork() == 0:
                submit(i)
                os._exit(0)
        for thread in threads:
            thread.join()
        assert [os.wait()[1] for _ in range(3)] == [0] * 3
        os.chdir("/")
        again = "import sys; sys.path[0] = %r; from amdgpu_client import *; Device().run(dispatch(8))"
        os.execv(sys.executable, [sys.executable, "-BSc", again % sys.path[0]])""")
    assert sorted(dispatch_sizes(path)) == sorted([*range(5), *list(range(1, 8)) * 100, 8])
    assert run("decode", path, "--brief").stderr == ""
    pids = [device["pid"] for device in records("decode", path, kind="device")]
    assert (len(pids), len(set(pids))) == (5, 4)


def test_the_program_may_close_or_replace_our_descriptor(path, tmp_path):
    victim = tmp_path / "victim"
    run_client(path, f"""
        def ours():
            links = {{int(n): os.path.realpath("/proc/self/fd/" + n) for n in os.listdir("/proc/self/fd")}}
            return next(number for number, target in links.items() if target.endswith(".pm4cap"))
        gpu.run(dispatch(1))
        os.close(ours())
        gpu.run(dispatch(2))
        os.dup2(os.open({str(victim)!r}, os.O_WRONLY | os.O_CREAT), ours())
        gpu.run(dispatch(3))""")
    assert dispatch_sizes(path) == [1, 2, 3]
    assert victim.read_bytes() == b""


def test_a_file_that_cannot_grow_stops_the_capture_and_not_the_program(path):
    done = run_client(path, """
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        for size in range(50):
            gpu.run(dispatch(size))
        print("alive")""")
    assert done.stdout == "alive\n"
    assert done.stderr.count("File too large; capture has stopped, and the program runs on") == 1
    sizes = dispatch_sizes(path)
    assert len(sizes) > 2 and sizes == list(range(len(sizes)))


def test_memory_stays_flat(path):
    done = run_client(path, """
        def heap():
            return int(next(line for line in open("/proc/self/status") if "RssAnon" in line).split()[1])
        handle = gpu.create(pack(list(range(6000))))
        def work(offsets):
            for offset in offsets:
                gpu.bind(handle, VA + offset * 8 * PAGE, 6 * PAGE)
                gpu.submit(ib_chunk(VA + offset * 8 * PAGE + offset * 4, 256, SDMA))
                gpu.bind(handle, VA + offset * 8 * PAGE, operation=UNMAP)
        work(range(500))
        before = heap()
        work(range(500, 5500))
        print(heap() - before)""")
    assert int(done.stdout) < 200, "KiB"
