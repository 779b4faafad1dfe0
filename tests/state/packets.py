"""Packets as dwords, for GFX10.3. Opcodes and offsets are those of Mesa's sid.h and gfx103.json."""

from support.capture_client import run_client
from support.dwords import packet, split
from support.program import write_dwords

# Byte offsets, as Mesa's names give them.
DB_DEPTH_CONTROL, DB_EQAA, CB_COLOR_CONTROL, CB_COLOR0_BASE = 0x28800, 0x28804, 0x28808, 0x28C60
PA_CL_VPORT_XSCALE, PA_SC_RASTER_CONFIG = 0x2843C, 0x28350
USER_DATA_VS_0, COMPUTE_PGM_LO, COMPUTE_USER_DATA_0 = 0xB130, 0xB830, 0xB900
GRBM_GFX_INDEX, VGT_PRIMITIVE_TYPE, VGT_INDEX_TYPE = 0x30800, 0x30908, 0x3090C
SH_BASE, CONTEXT_BASE, UCONFIG_BASE = 0xB000, 0x28000, 0x30000

TARGET = ("--gpu", "navi21", "--queue", "gfx", "--input-format", "raw")


def put(register, *values):
    spaces = ((UCONFIG_BASE, 0x79), (CONTEXT_BASE, 0x69), (SH_BASE, 0x76))
    base, opcode = next(space for space in spaces if register >= space[0])
    return packet(opcode, (register - base) // 4, *values)


def modify(register, mask, data):
    return packet(0x51, (register - CONTEXT_BASE) // 4, mask, data)


def load(register, va, count):
    return packet(0x9F, *split(va), (register - CONTEXT_BASE) // 4, count)


def draw(vertices=3):
    return packet(0x2D, vertices, 2)


def dispatch(x=1):
    return packet(0x15, x, 1, 1, 1)


def write_data(va, *values):
    return packet(0x37, 5 << 8, *split(va), *values)


def call(va, size, chain=False):
    return packet(0x3F, *split(va), size | chain << 20 | 1 << 23)


def cond_exec(*packets):
    body = join(*packets)
    return packet(0x22, 0x1000, 0, 0, len(body)) + body


def join(*packets):
    return [dword for one in packets for dword in one]


CLEAR_STATE, PUSH_STATE, POP_STATE = packet(0x12, 0), packet(0x12, 1), packet(0x12, 2)
CS_PARTIAL_FLUSH, PS_PARTIAL_FLUSH = packet(0x46, 0x407), packet(0x46, 0x410)
INVALIDATE_L2 = packet(0x58, 0, 0xFFFFFFFF, 0xFFFFFF, 0, 0, 10, 1 << 14)
NOP = [0xFFFF1000]


def stream(path, *packets):
    return write_dwords(path, join(*packets))


def capture_of(path, *submissions, memory=()):
    """Each submission lists its IBs as (engine, dwords). `memory` lists more buffers as (va, dwords)."""
    run_client(path, f"""
        for va, dwords in {list(memory)}:
            gpu.load(va, dwords)
        va = VA
        for ibs in {list(submissions)}:
            chunks = []
            for engine, dwords in ibs:
                gpu.load(va, dwords)
                chunks.append(ib_chunk(va, len(dwords), engine))
                va += 0x10000
            gpu.submit(*chunks)
        """)
    return path
