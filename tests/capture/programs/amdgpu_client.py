"""A bare client of amdgpu's ioctls, laid out as in the kernel's amdgpu_drm.h."""

import ctypes
import mmap
import os
import struct
import threading

libc = ctypes.CDLL(None, use_errno=True)
libc.ioctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_void_p]
libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
libc.mmap.restype = ctypes.c_void_p
libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]

GEM_CLOSE, GEM_CREATE, GEM_MMAP, CS, GEM_VA, GEM_USERPTR, USERQ = 0x09, 0x40, 0x41, 0x44, 0x48, 0x51, 0x56
CTX = 0x42
MAP, UNMAP, CLEAR, REPLACE = 1, 2, 3, 4
GFX, COMPUTE, SDMA = 0, 1, 2
PAGE = 4096
VA = 0xFFFF800000100000
kept = threading.local()


def dispatch(x):
    """DISPATCH_DIRECT. The tests tell submissions apart by its size."""
    return [0xC0031502, x, 1, 1, 1]


def indirect_buffer(va, size, chain=False):
    return [0xC0023F00, va & 0xFFFFFFFF, va >> 32, size | chain << 20 | 1 << 23]


def ib_chunk(va, size, engine=GFX, ring=0, flags=0):
    return 1, struct.pack("IIQIIII", 0, flags, va, size * 4, engine, 0, ring)


def pack(dwords):
    return struct.pack(f"{len(dwords)}I", *dwords)


class Device:
    def __init__(self, descriptor=None):
        self.descriptor = os.open("/dev/dri/renderD128", os.O_RDWR) if descriptor is None else descriptor
        self.context, = struct.unpack_from("I", self.ioctl(CTX, pack([1, 0, 0, 0]))[1])

    def ioctl(self, number, argument):
        """Returns the result and the argument as it is afterwards."""
        block = ctypes.create_string_buffer(argument, len(argument))
        return libc.ioctl(self.descriptor, 3 << 30 | len(argument) << 16 | 0x6400 | number, block), block.raw

    def create(self, data, flags=0):
        """A buffer in GTT. As RADV does with its preamble, it is unmapped again once it is filled."""
        size = -(-len(data) // PAGE) * PAGE
        handle, = struct.unpack_from("I", self.ioctl(GEM_CREATE, struct.pack("4Q", size, PAGE, 2, flags))[1])
        refused, answer = self.ioctl(GEM_MMAP, struct.pack("Q", handle))
        if refused:
            return handle
        offset, = struct.unpack("Q", answer)
        memory = libc.mmap(None, size, mmap.PROT_WRITE, mmap.MAP_SHARED, self.descriptor, offset)
        ctypes.memmove(memory, data, len(data))
        libc.munmap(memory, size)
        return handle

    def bind(self, handle, va, size=PAGE, offset=0, operation=MAP):
        self.ioctl(GEM_VA, struct.pack("4I3Q", handle, 0, operation, 0xA, va, offset, size))

    def load(self, va, dwords, flags=0):
        handle = self.create(pack(dwords), flags)
        self.bind(handle, va, -(-len(dwords) * 4 // PAGE) * PAGE, operation=REPLACE)
        return handle

    def free(self, handle):
        self.ioctl(GEM_CLOSE, struct.pack("Q", handle))

    def request(self, chunks, context, flags):
        """The argument of CS. It is good until the thread makes another."""
        payloads = [ctypes.create_string_buffer(data, len(data)) for _, data in chunks]
        headers = [(ctypes.c_uint64 * 2)(kind | len(data) // 4 << 32, ctypes.addressof(payload))
                   for (kind, data), payload in zip(chunks, payloads)]
        pointers = (ctypes.c_uint64 * len(chunks))(*map(ctypes.addressof, headers))
        kept.request = payloads, headers, pointers
        return struct.pack("4IQ", context, 0, len(chunks), flags, ctypes.addressof(pointers))

    def submit(self, *chunks, answer=0):
        """Each chunk is an id and its bytes. `answer` is for strict_kernel.cpp."""
        return self.ioctl(CS, self.request(chunks, self.context, answer))[0]

    def run(self, dwords, va=VA, answer=0):
        """Submits dwords from a buffer that is made for the purpose."""
        handle = self.load(va, dwords)
        result = self.submit(ib_chunk(va, len(dwords)), answer=answer)
        self.free(handle)
        return result
