"""Compute shaders in GLSL, compiled by RADV and captured."""

from typing import NamedTuple

from support.capture import TEST_PROGRAMS, run_capture
from support.program import call

HEAD = """#version 450
layout(local_size_x = {0}, local_size_y = {1}) in;
layout(binding = 0) buffer A {{ float a[]; }};
layout(binding = 1) buffer B {{ float b[]; }};
layout(binding = 2) buffer C {{ float c[]; }};
layout(binding = 3) uniform U {{ uint uniform_n, uniform_m; }};
layout(push_constant) uniform P {{ uint n, m; }};
"""
IDS = """uint i = gl_GlobalInvocationID.x, j = gl_GlobalInvocationID.y;
uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y, gx = gl_WorkGroupID.x, gy = gl_WorkGroupID.y;
"""


class Kernel(NamedTuple):
    body: str
    size: tuple = (64, 1)
    groups: tuple = (16, 1)
    constants: tuple = (1024, 0)
    shared: str = ""


def compile_kernels(folder, kernels):
    """The arguments of run_kernels."""
    arguments = []
    for name, kernel in kernels.items():
        source, spirv = folder / f"{name}.comp", folder / f"{name}.spv"
        main = f"void main() {{\n{IDS}{kernel.body}\n}}\n"
        source.write_text(f"{HEAD.format(*kernel.size)}{kernel.shared}\n{main}")
        call("glslangValidator", "-V", "-o", spirv, source)
        arguments += [spirv, *kernel.groups, *kernel.constants]
    return arguments


def capture_kernels(path, arguments, chip, driver, perftest=""):
    run_capture(path, TEST_PROGRAMS / "run_kernels", *arguments, chip=chip, driver=driver,
                env={"RADV_PERFTEST": perftest})
    return path
