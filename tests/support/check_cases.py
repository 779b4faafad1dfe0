"""For each rule, streams that trip it and a near miss for each.

A case is a template with one `<bad|good>` or more. Dwords and field positions are those of AMD's tables.
"""

import re
from typing import NamedTuple


class Case(NamedTuple):
    rule: str
    template: str
    offset: int = 0
    gpu: str = "gfx10.3"
    queue: str = "gfx"
    scope: str = "fragment"
    severity: str = ""  # Where it is not the rule's.
    is_inferred: bool = False  # Although it has the rule's severity.
    good_has: str = ""  # Another rule, which the text without the mistake breaks.

    def text(self, is_bad):
        return re.sub(r"<([^<>|]*)\|([^<>|]*)>", r"\1" if is_bad else r"\2", self.template)


FLUSH = ".raw 0xc0004600 0x407"
DISPATCH = ".raw 0xc0031502 1 1 1 1"
DRAW = ".raw 0xc0012d00 3 2"
CALL = "INDIRECT_BUFFER ib_base=0x10000 ib_size=8"
COMPUTE_STATE = (".set COMPUTE_PGM_LO=0x100 COMPUTE_PGM_HI=0 COMPUTE_PGM_RSRC1=0 COMPUTE_PGM_RSRC2=0"
                 " COMPUTE_START_X=0 COMPUTE_START_Y=0 COMPUTE_START_Z=0 COMPUTE_NUM_THREAD_X=1"
                 " COMPUTE_NUM_THREAD_Y=1 COMPUTE_NUM_THREAD_Z=1")
DRAW_STATE = (".set SPI_SHADER_PGM_LO_VS=0x100 SPI_SHADER_PGM_HI_VS=0 SPI_SHADER_PGM_RSRC1_VS=0"
              " SPI_SHADER_PGM_RSRC2_VS=0 VGT_SHADER_STAGES_EN=0 VGT_PRIMITIVE_TYPE=4 SPI_SHADER_POS_FORMAT=4"
              " PA_CL_CLIP_CNTL={DX_RASTERIZATION_KILL=1}; NUM_INSTANCES")
WAIT = "WAIT_REG_MEM mem_poll_addr=0x2000 reference=1"


def write(value, address=0x2000):
    return f".raw 0xc0033700 0x100500 {address} 0 {value}"


def fence(selectors):
    return f".raw 0xc0064900 0x528 {selectors} 0x2000 0 1 0 0"


def wait(function, reference, mask):
    return f".raw 0xc0053c00 0x1{function} 0x2000 0 {reference} {mask} 4; {FLUSH}"


COPY = ".raw 0xc0055000 <0|0x80000000> 0x1000 0 0x2000 0 256"

STREAMS = [
    Case("hazard-read-after-write", f"{COPY}; .raw 0xc0044000 0x100501 0x2000 0 0x3000 0", 7),
    Case("hazard-write-after-read", f"{COPY}; {write(1, 0x1000)}", 7),
    Case("hazard-write-after-write", f"{COPY}; {write(1)}", 7),
    Case("bad-header", f"{FLUSH}; .raw <0x40000000|0xffff1000>; {FLUSH}", 2),
    Case("bad-header", f".raw <0x40000000|0xffff1000>; {FLUSH}", severity="warning"),
    Case("unknown-opcode", f".raw <0xc0000100|0xc0001000> 0; {FLUSH}"),
    Case("wrong-length", f".raw <0xc0041502|0xc0031502> 1 1 1 1; {FLUSH}; {FLUSH}"),
    Case("wrong-length", ".raw <0xc0011602|0xc0021602 0x1000> 0 1", queue="compute"),
    Case("wrong-length", f"{FLUSH}; .raw <0xc0027602|0xc0017602> 0x207 1; {DISPATCH}", 2),
    Case("wrong-length", f".raw <0xc0043700|0xc0033700> 0x100500 0x1000 0 5; {FLUSH}"),
    Case("wrong-length", ".raw <0xc0026100 0x1000 0 0|0xc0016100 0x1000 0>", gpu="gfx8"),
    Case("overrun", f"{FLUSH}; .raw <0xc0021000|0xc0011000> 0 0", 2),
    Case("legacy-packet", f".raw <0xc0017602|0xc0037602> 0x207 1 1 1; {FLUSH}", 3),
    Case("legacy-packet", f".raw <0x80000000|0xffff1000>; {FLUSH}"),
    Case("reserved-bits", ".raw 0xc0004600 <0x10407|0x407>"),
    Case("reserved-bits", ".raw <0xc0004608|0xc0004602> 0x407"),
    Case("reserved-bits", ".raw 0xc0031502 1 1 1 <0x8001|1>", gpu="gfx9"),
    Case("reserved-bits", ".raw 0xc0033700 <0x100000|0x100500> 0x100000 1 5"),
    Case("reserved-bits", ".raw 0xc0053c00 3 0x2004 <1|0> 0 1 4"),
    Case("undefined-value", ".raw 0xc0053c00 <0x7|0x3> 0x2004 0 0 1 4"),
    Case("reserved-bits", ".raw 0xc0065800 0 <0x100|0xffffffff> 0x1ffffff 0 0 10 0"),
    Case("reserved-bits", ".raw 0xc0033700 <0x1100500|0x100500> 0x1000 0 5", gpu="gfx11"),
    Case("undefined-value", ".raw 0xc0054900 <0x500|0x700> 0 0 0 0 0", gpu="gfx8", queue="compute"),
    Case("undefined-value", ".raw 0xc0004600 <0x3d|0x24>", gpu="gfx8"),
    Case("register-count", ".raw 0xc003bb04 <1|2> 0x020d020c 1 0", gpu="gfx11"),
    Case("packet-not-on-gpu", ".raw <0xc0017900 0x242|0xc0016800 0x256> 4", gpu="gfx6"),
    Case("packet-not-on-queue", f"<{DRAW}|{DISPATCH}>", queue="compute"),
    Case("register-out-of-space", ".raw 0xc0017602 <0x2e0c|0x20c> 1"),
    Case("register-out-of-space", ".raw 0xc001ba04 <0x400|0x20c> 1", gpu="gfx11"),
    Case("register-out-of-space", ".raw 0xc0035f00 0x1000 0 0x3f0 <0x11|0x10>"),
    Case("register-out-of-space", ".raw 0xc0016900 <0x800|0x200> 0"),
    Case("register-out-of-space", ".raw 0xc0032400 0 <0x2c4c|0x4c> 0x4d 2"),
    Case("register-not-on-gpu", ".raw 0xc0027600 <0x48|0x8> 0 0", gpu="gfx11"),
    Case("register-not-on-gpu", ".raw 0xc0017600 <0x48|0x8> 1", gpu="gfx11"),
    Case("register-not-on-gpu", ".raw 0xc0026900 0x326 <1|0> 0", gpu="gfx11"),
    Case("register-not-on-queue", ".raw 0xc0017602 <0xc|0x240> 1", queue="compute"),
    Case("register-not-on-queue", ".raw 0xc0017900 <0x242|0x380> 1", queue="compute"),
    Case("unknown-register", ".raw 0xc0017602 <0x3ff|0x240> 1"),
    Case("unknown-register", ".raw 0xc0027602 <0x24f|0x24e> 1 1"),
    Case("unknown-register", ".raw 0xc0017900 <0x90c|0x243> 1"),
    Case("unknown-register", ".raw 0xc0017900 <0x909|0x242> 4", severity="note"),
    Case("misaligned-address", ".raw 0xc0064900 0x528 <0x40000000|0x20000000> 0x1004 1 1 0 0"),
    Case("misaligned-address", ".raw 0xc0033700 0x100500 <0x1002|0x1004> 0 1"),
    Case("misaligned-address", "ATOMIC_MEM atomic=<ADD_64|ADD_32> addr=0x1004"),
    Case("misaligned-address", ".raw 0xc0011602 <2|4> 1"),
    Case("misaligned-address", ".raw 0xc0002a00 <0|2> 0xc0042700 3 0x1001 0 3 0", 2, gpu="gfx8"),
    Case("misaligned-address", ".raw 0xc0042700 3 <0x1001|0x1002> 0 3 0", gpu="gfx7"),
    Case("misaligned-address", ".raw 0xc0042700 3 <0x1001|0x1002> 0 3 0", severity="warning"),
    Case("misaligned-address", ".raw 0xc0012600 0x1001 0 0xc0017a00 0x20000243 <1|2> 0xc0033500 3 0 3 0"),
    Case("misaligned-address", ".raw 0xc0055000 <0x40000000|0> 0x1000 0 0x2002 0 4"),
    Case("misaligned-address", ".raw 0xc0022000 <0x10000|0x30000> 0x1008 0"),
    Case("address-not-shifted", ".raw 0xc0027602 0x20c 0x100000 <0xffff8000|0xffff80>", severity="warning"),
    Case("address-not-shifted", ".raw 0xc0017600 <0x9|0x89> 0x8000", gpu="gfx11", severity="warning"),
    Case("address-not-shifted", ".raw 0xc0027602 0x20c 0 <0x17f|0x7f>", gpu="vega10", severity="warning"),
    Case("non-canonical-address", ".raw 0xc0033700 0x100500 0x8000 <0x00120000|0xffff8000> 1"),
    Case("null-address", write(1, "<0|0x1000>")),
    Case("null-address", "DMA_DATA src_addr=0 dst_addr=0x1000 byte_count=<4|0>"),
    Case("ib-size", ".raw 0xc0023f00 0x10000 0 <0|8>"),
    Case("ib-alignment", ".raw 0xc0023f00 <0x10010|0x10020> 0 8"),
    Case("ib-padding", ".raw 0xc0023f00 0x10000 0 <9|16>"),
    Case("ib-not-valid", ".raw 0xc0023f00 0x10000 0 <8|0x800008>", queue="compute"),
    Case("chain-not-last", f"{CALL} chain=<1|0>; {FLUSH}; {FLUSH}", scope="ib"),
    Case("chain-not-last", f"<{FLUSH}|COND_EXEC addr=0x1000 exec_count=4>; {CALL} chain=1; {FLUSH}", 2,
         severity="warning"),
    Case("call-on-compute", f"{FLUSH}; {FLUSH}; {CALL} chain=<0|1>", 4, queue="compute", scope="ib"),
    Case("call-on-compute", f"<{DISPATCH}|{write(1)}>; {CALL}", 5, queue="compute", severity="warning"),
    Case("call-on-compute", f"{CALL}; <{FLUSH}|{write(1)}>", queue="compute", severity="warning"),
    Case("skip-into-packet", f".raw 0xc0032200 0x1000 0 0 <6|7>; {FLUSH}; {DISPATCH}; {FLUSH}"),
    Case("skip-past-end", f".raw 0xc0032200 0x1000 0 0 <4|3>; {DRAW}", scope="ib"),
    Case("skip-past-end", f".raw 0xc0032200 0x1000 0 0 <3|2>; {FLUSH}", severity="warning"),
    Case("skip-past-end", f".raw 0xc0032200 0x1000 0 0 9; <{FLUSH}|{CALL}>", severity="warning"),
    Case("wait-never-passes", wait(3, "<0x100|0>", 0xff)),
    Case("wait-never-passes", wait(1, "<0|1>", 0xff)),
    Case("wait-never-passes", wait(4, 0, "<0|1>")),
    Case("wait-never-passes", wait(6, "<0xff|0xfe>", 0xff)),
    Case("wait-not-satisfied", f"{write('<2|1>')}; {WAIT}", 5),
    Case("wait-not-satisfied", f"{write(1, '<0x2004|0x2000>')}; {WAIT}", 5, is_inferred=True),
    Case("wait-not-satisfied", f"{write('<7|1>', '<0x2004|0x2000>')}; {WAIT}", 5, severity="note"),
    Case("wait-not-satisfied", f"<{WAIT}; {write(1)}|{write(1)}; {WAIT}>", is_inferred=True),
    Case("wait-not-satisfied", f"{write(1)}; {WAIT}; {write('<0|1>')}; {WAIT}", 17),
    Case("wait-not-satisfied", f"{fence(0x20000000)}; <{WAIT}|{FLUSH}>; {write(0)}; {WAIT}", 20,
         good_has="hazard-write-after-write"),
    Case("wait-not-satisfied", f"{fence('<0|0x20000000>')}; {WAIT}", 8, is_inferred=True),
    Case("wait-not-satisfied", f"{write(0)}; DMA_DATA data=1 dst_addr=0x1f00 byte_count=<256|260>; {WAIT}",
         12),
    Case("wait-not-satisfied", f"{write('<2|1>')}; {DISPATCH}; {WAIT}", 10, is_inferred=True),
    Case("wait-not-satisfied", f"{write('<0|1>')}; {DISPATCH}; {WAIT}; {write(0)}", 10, severity="note"),
    Case("wait-not-satisfied", f"{write(1)}; DMA_DATA data=<0|1> dst_addr=0x2000 byte_count=64 cp_sync=1; "
         f"{WAIT}", 12),
    Case("wait-not-satisfied", f"{wait(5, 5, 0xffffffff)}; {write('<5|6>')}", is_inferred=True),
    Case("wait-not-satisfied", f"{wait(6, 5, 0xffffffff)}; {write('<6|7>')}", is_inferred=True),
    Case("wait-not-satisfied", f"{write('<0|5>')}; {wait(5, 5, 0xffffffff)}; {write(6)}", 5),
    Case("cache-action-ignored", "RELEASE_MEM event_type=<CS_DONE|BOTTOM_OF_PIPE_TS> gl2_wb=1 address=4096"),
    Case("cache-action-ignored", "RELEASE_MEM event_type=PS_DONE gl2_inv=<1|0> address=0x1000", gpu="gfx11"),
    Case("event-index", ".raw 0xc0004600 <0x007|0x407>"),
    Case("event-index", ".raw 0xc0064900 <0x52f|0x62f> 0 0 0 0 0 0"),
    Case("event-packet", ".raw 0xc0064900 <0x507|0x528> 0 0 0 0 0 0"),
    Case("event-packet", ".raw <0xc0004600 0x21e|0xc0024600 0x21e 0x1000 0>"),
    Case("event-packet", ".raw 0xc0004600 <0x14|0x16>"),
    Case("event-packet", ".raw 0xc0004600 <0x528|0x407>"),
    Case("event-not-on-queue", ".raw 0xc0004600 <0x410|0x407>", queue="compute"),
    Case("wrong-initiator", ".raw 0xc0031502 1 1 1 <0|1>"),
    Case("wrong-initiator", ".raw 0xc0012d00 3 <0|2>"),
    Case("state-not-set", f"<{DISPATCH}; {COMPUTE_STATE}|{COMPUTE_STATE}; {DISPATCH}>; .pad",
         scope="submission"),
    Case("state-not-set", f"<{DRAW}; {DRAW_STATE}|{DRAW_STATE}; {DRAW}>; .pad", scope="submission"),
    Case("state-not-set", f"<{FLUSH}|SET_BASE base_index=PATCH_TABLE_BASE address=0x1000>; {COMPUTE_STATE};"
         " DISPATCH_INDIRECT; .pad", 18, scope="submission"),
    Case("state-not-set", f"<{FLUSH}|{CALL}>; {DISPATCH}; .pad", 2, scope="submission"),
    Case("driver-quirk", ".raw 0xc0024600 0x115 <0x100c|0x1010> 0; RELEASE_MEM", gpu="gfx9"),
    Case("driver-quirk", ".raw 0xc0016900 <0xce|0x115> 0", gpu="gfx12"),
    Case("driver-quirk", ".raw 0xc0016900 <0x1b7|0x1b8> 0", gpu="gfx11"),
    Case("driver-quirk", ".raw 0xc0016900 <0x212|0x211> 0", gpu="gfx10"),
    Case("driver-quirk", ".raw 0xc0065800 0 0xffffffff <0x1ffffff|0xffffff> 0 0 10 0"),
]

# These are submitted through the tap. DATA is a writable page, and CODE a read-only one.
CLIENT = """
DATA, CODE, A, B = (VA + 0x10000 * n for n in range(1, 5))
def pad(dwords): return [0xFFFF1000] * (-len(dwords) % 8) + dwords
def write(va, count=1): return [0xC0023700 + (count << 16), 0x100500, va & 0xFFFFFFFF, va >> 32] + [1] * count
def wait(va): return [0xC0053C00, 0x13, va & 0xFFFFFFFF, va >> 32, 1, 0xFFFFFFFF, 4]
def program(low, high):
    return [0xC0027602, 0x20C, low & 0xFFFFFFFF, high, 0xC0027602, 0x212, 0, 0,
            0xC0067602, 0x204, 0, 0, 0, 1, 1, 1]
def writable(va, dwords):
    handle = gpu.create(pack(dwords))
    gpu.ioctl(GEM_VA, struct.pack("4I3Q", handle, 0, MAP, 0xE, va, 0, PAGE))
    return handle
def run(dwords): gpu.run(pad(dwords))
data = writable(DATA, [0])
gpu.load(CODE, [0])
SHADER = program(CODE >> 8, 0x80)
"""

CAPTURES = [
    Case("unmapped-address", "run(write(DATA + <PAGE|PAGE - 4>))", 3),
    Case("unmapped-address", "run(write(DATA + PAGE - 4, <2|1>))", 2),
    Case("unmapped-address", "gpu.load(A, pad([0xFFFF1000])); gpu.submit(ib_chunk(<B|A>, 8))"),
    Case("freed-address", "run(write(DATA)); <gpu.free(data)|pass>; run(write(DATA))", 3),
    Case("write-to-read-only", "run(write(<CODE|DATA>))", 3),
    Case("address-not-shifted", "run(<program(CODE, 0x8000)|SHADER> + dispatch(1))", 19),
    Case("ib-nesting", "gpu.load(B, pad([0xFFFF1000]))\n"
         "gpu.load(A, pad(indirect_buffer(B, 8, <False|True>))); run(indirect_buffer(A, 8))", 4),
    Case("ib-cycle", "gpu.load(A, pad(<[]|[0xC0032200, DATA & 0xFFFFFFFF, 0x8000, 0, 4]>"
         " + indirect_buffer(VA, 8, True)))\nrun(indirect_buffer(A, <8|16>, True))", 4),
    Case("ib-not-saved", "writable(A, [<0|0xFFFF1000>] * 8); run(indirect_buffer(A, 8))"),
    Case("bad-header", "gpu.load(A, [<0|0xFFFF1000>] * 8); run(indirect_buffer(A, 8))"),
    Case("state-not-set", "run(SHADER + dispatch(1)); run(<[]|SHADER> + dispatch(1))", 3, severity="warning"),
    Case("state-not-set", "gpu.load(A, pad(dispatch(1)))\n"
         "gpu.submit(ib_chunk(A, 8), *<[]|[(10, bytes(32))]>)", 3),
    Case("wait-not-satisfied", "run(wait(DATA)); gpu.load(A, pad(write(DATA)))\n"
         "gpu.submit(ib_chunk(A, 8, <GFX|COMPUTE>))", 1, severity="note"),
]
