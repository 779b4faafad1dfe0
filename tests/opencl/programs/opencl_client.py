"""A bare client of OpenCL's loader, for scripts that the tests capture."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

cl = ctypes.CDLL("libOpenCL.so.1")
GPU, OUT_OF_ORDER, PROFILING, READ_WRITE, COPY_HOST_PTR = 4, 1, 2, 1, 32
SOURCE = b"""
kernel void add(global const uint* a, global const uint* b, global uint* sum, uint count) {
  size_t i = get_global_id(0);
  if (i < count) sum[i] = a[i] + b[i];
}
// kernel void mark(int commented_out) {}
__kernel __attribute__((vec_type_hint(uint)))
void mark(global uint* values, /* unused */ short spare, uint mark) { values[get_global_id(0)] = mark; }
kernel void skip_one(global uint* unused, global uint* values) { values[get_global_id(0)] = 1; }
kernel void talk(uint mark) { if (get_global_id(0) == 0) printf("%u\\n", mark); }
"""


def sizes(values):
    return None if values is None else (c_size_t * len(values))(*values)


def handles(values):
    return (len(values), (c_void_p * len(values))(*values) if values else None)


def call(name, *args):
    status = getattr(cl, name)(*args)
    assert status == 0, (name, status)


def create(name, *args):
    function, status = getattr(cl, name), c_int()
    function.restype = c_void_p
    handle = function(*args, byref(status))
    assert status.value == 0, (name, status)
    return c_void_p(handle)


def first_gpu():
    platforms, count, found = (c_void_p * 8)(), c_uint(), c_void_p()
    call("clGetPlatformIDs", 8, platforms, byref(count))
    assert any(cl.clGetDeviceIDs(c_void_p(platform), c_uint64(GPU), 1, byref(found), None) == 0
               for platform in platforms[:count.value])
    return found


device = first_gpu()
context = create("clCreateContext", None, 1, byref(device), None, None)


def new_queue(properties=0):
    return create("clCreateCommandQueue", context, device, c_uint64(properties))


def new_buffer(size=1 << 20, data=None):
    flags = READ_WRITE | (COPY_HOST_PTR if data else 0)
    return create("clCreateBuffer", context, c_uint64(flags), c_size_t(size), data)


def from_source(source=SOURCE):
    return create("clCreateProgramWithSource", context, 1, byref(c_char_p(source)), None)


def build(program, options=None):
    call("clBuildProgram", program, 0, None, options, None, None)
    return program


def set_arguments(kernel, *values):
    for index, value in enumerate(values):
        call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(value)), byref(value))
    return kernel


def new_kernel(program, name, *values):
    return set_arguments(create("clCreateKernel", program, name.encode()), *values)


def enqueue(name, queue, *args, after=(), event=False):
    made = c_void_p()
    call(name, queue, *args, *handles(after), byref(made) if event else None)
    return made


def launch(queue, kernel, size, local=(64,), **events):
    size = size if isinstance(size, tuple) else (size * 64,)
    return enqueue("clEnqueueNDRangeKernel", queue, kernel, len(size), None, sizes(size), sizes(local),
                   **events)


def read(queue, buffer, size):
    enqueue("clEnqueueReadBuffer", queue, buffer, 1, c_size_t(0), c_size_t(size),
            ctypes.create_string_buffer(size))


def fill(queue, buffer, size):
    enqueue("clEnqueueFillBuffer", queue, buffer, byref(c_uint(7)), c_size_t(4), c_size_t(0), c_size_t(size))


def copy(queue, source, target, size):
    enqueue("clEnqueueCopyBuffer", queue, source, target, c_size_t(0), c_size_t(0), c_size_t(size))


def finish(*queues):
    for queue in queues:
        call("clFinish", queue)
