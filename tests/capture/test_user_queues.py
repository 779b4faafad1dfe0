"""A user-mode queue's ring is cut into submissions, by a client that lays it out as amdgpu_drm.h says."""

from support.capture import needs_virtual_device
from support.capture_client import dispatch_sizes, run_client_on_strict_kernel
from support.program import records

pytestmark = needs_virtual_device

# The ring has 16 dwords, and the write pointer follows it. Each submission has 9, so the second wraps.
CLIENT = """
import array
memory = gpu.create(bytes(PAGE))
gpu.bind(memory, VA)
offset, = struct.unpack("Q", gpu.ioctl(GEM_MMAP, struct.pack("Q", memory))[1])
ring = (ctypes.c_uint32 * 18).from_address(libc.mmap(None, PAGE, 3, mmap.MAP_SHARED, gpu.descriptor, offset))
gpu.ioctl(USERQ, struct.pack("6I6Q", 1, 0, COMPUTE, 0, 0, 0, VA, 64, 0, VA + 64, 0, 0))
for turn in range(3):
    ib = VA + (turn + 1) * PAGE
    gpu.load(ib, dispatch(10 + turn))
    handles, points = array.array("I", [20 + turn, 30, 40 + turn]), array.array("Q", [turn + 1])
    at = handles.buffer_info()[0]
    wait = struct.pack("2I5Q2H3IQ", 1, 0, at, at + 4, points.buffer_info()[0], 0, 0, 1, 0, 1, 0, 0, 0)
    gpu.ioctl(USERQ + 2, wait)
    for dword in indirect_buffer(ib & 0xFFFFFFFFFFFF, 5) + dispatch(20 + turn):
        ring[ring[16] % 16] = dword
        ring[16] += 1
    for repeat in range(2):
        gpu.ioctl(USERQ + 1, struct.pack("2I4Q2I", 1, 0, at + 8, 1, 0, 0, 0, 0))
"""


def test_each_signal_ends_a_submission(tmp_path):
    path = tmp_path / "ring.pm4cap"
    run_client_on_strict_kernel(path, CLIENT)
    assert dispatch_sizes(path) == [10, 20, 11, 21, 12, 22]
    found = records("decode", path, kind="submission")
    assert [(each["queue"], each["context"]) for each in found] == [("compute", 1)] * 3
    assert found[2]["waits"] == [{"syncobj": 22, "point": None}, {"syncobj": 30, "point": 3}]
    assert found[2]["signals"] == [{"syncobj": 42, "point": None}]
    assert [packet["offset"] for packet in records("decode", path, kind="packet")
            if packet["name"] == "INDIRECT_BUFFER"] == [0, 9, 2]


def test_its_submissions_can_be_chosen(tmp_path):
    run_client_on_strict_kernel(tmp_path / "ring.pm4cap", CLIENT, options=["--submissions", "1"])
    assert dispatch_sizes(tmp_path / "ring.pm4cap") == [11, 21]
