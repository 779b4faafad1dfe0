"""More of amdgpu's ioctls for capture's bare client, laid out as in the kernel's headers."""

import ctypes
import errno
import mmap
import struct
import time

from amdgpu_client import (CS, CTX, GEM_CREATE, GEM_MMAP, GEM_VA, GFX, MAP, PAGE, VA, Device, ib_chunk, libc,
                           pack)

INFO, WAIT_CS, FENCE_TO_HANDLE, USERQ_SIGNAL = 0x45, 0x49, 0x54, 0x57
TO_FD, TO_HANDLE = 0x2D, 0x2E
SYNC_CREATE, SYNC_TO_FD, SYNC_TO_HANDLE = 0xBF, 0xC1, 0xC2
SYNC_WAIT, SYNC_QUERY, SYNC_SIGNAL = 0xCA, 0xCB, 0xCD
FOR_SUBMIT, AVAILABLE = 2, 4
FOREVER = (1 << 63) - 1


def write_data(va, value):
    return [0xC0033700, 5 << 8 | 1 << 20, va & 0xFFFFFFFF, va >> 32, value]


def wait_until(va, value):
    return [0xC0053C00, 1 << 4 | 3, va & 0xFFFFFFFF, va >> 32, value, 0xFFFFFFFF, 4]


def address_of(array):
    return ctypes.addressof(array)


def error_of(function, *arguments, **options):
    """The name of the errno with which it fails, or None."""
    try:
        function(*arguments, **options)
    except OSError as error:
        return errno.errorcode[error.errno]
    return None


def soon(condition):
    while not condition():
        time.sleep(0.001)


class Kernel(Device):
    free_va = VA

    def call(self, number, layout, *values):
        """The argument's fields afterwards. Raises OSError."""
        result, answer = self.ioctl(number, struct.pack(layout, *values))
        if result != 0:
            raise OSError(ctypes.get_errno(), "")
        return struct.unpack(layout, answer)

    def new(self, size=PAGE, domain=2, flags=0):
        return self.call(GEM_CREATE, "4Q", size, PAGE, domain, flags)[0]

    def view(self, handle, size=PAGE):
        offset, = self.call(GEM_MMAP, "Q", handle)
        memory = libc.mmap(None, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, self.descriptor,
                           offset)
        return (ctypes.c_uint32 * (size // 4)).from_address(memory)

    def map(self, handle, va=None, size=PAGE, operation=MAP, flags=0xE, offset=0):
        if va is None:
            va, self.free_va = self.free_va, self.free_va + 16 * PAGE
        self.call(GEM_VA, "4I3Q", handle, 0, operation, flags, va, offset, size)
        return va

    def memory(self, dwords=(), flags=0xE):
        """A page: its GPU address, its dwords and its handle."""
        handle = self.new()
        view = self.view(handle)
        view[:len(dwords)] = list(dwords)
        return self.map(handle, flags=flags), view, handle

    def ib(self, dwords, engine=GFX):
        return ib_chunk(self.memory(dwords)[0], len(dwords), engine)

    def job(self, *chunks, context=None):
        """Returns its sequence number."""
        result, answer = self.ioctl(CS, self.request(chunks, context or self.context, 0))
        if result != 0:
            raise OSError(ctypes.get_errno(), "")
        return struct.unpack_from("Q", answer)[0]

    def is_busy(self, sequence, engine=GFX, timeout=0, context=None):
        return self.call(WAIT_CS, "2Q4I", sequence, timeout, engine, 0, 0, context or self.context)[0] == 1

    def reset_flags(self, context):
        return self.call(CTX, "4I", 4, 0, context, 0)[0]

    def info(self, query, layout, *arguments):
        answer = ctypes.create_string_buffer(struct.calcsize(layout))
        self.call(INFO, "Q6I", address_of(answer), len(answer), query, *(*arguments, 0, 0, 0, 0)[:4])
        return struct.unpack(layout, answer.raw)

    def sync_object(self):
        return self.call(SYNC_CREATE, "2I", 0, 0)[0]

    def on_point(self, number, handle, point, layout, *rest):
        handles, points = (ctypes.c_uint32 * 1)(handle), (ctypes.c_uint64 * 1)(point)
        self.call(number, "2Q" + layout, address_of(handles), address_of(points), *rest)
        return points[0]

    def signal(self, handle, point):
        self.on_point(SYNC_SIGNAL, handle, point, "2I", 1, 0)

    def wait(self, handle, point, flags=0, timeout=0):
        self.on_point(SYNC_WAIT, handle, point, "q4I", timeout, 1, flags, 0, 0)

    def value(self, handle, submitted=False):
        return self.on_point(SYNC_QUERY, handle, 0, "2I", 1, submitted)


def waits(handle, point):
    return 8, struct.pack("IIQ", handle, 0, point)


def signals(handle, point):
    return 9, struct.pack("IIQ", handle, 0, point)


def user_fence(handle, offset):
    return 2, pack([handle, offset])
