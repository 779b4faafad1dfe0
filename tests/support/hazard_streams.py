"""Statements that read or write one buffer, by each agent. The shaders' dwords are from LLVM's assembler."""

DATA, OTHER, CODE = 0x400000, 0x500000, 0x100000
GENERATIONS = ["gfx8", "gfx9", "gfx10.3", "gfx11", "gfx12"]

# buffer_load_dword, buffer_store_dword and s_buffer_load_dword at s[0:3], and s_endpgm.
OLD = ([0xE0500000, 0x80000100], [0xE0700000, 0x80000100], [0xC0220140, 0], 0xBF810000)
SHADERS = {
    "gfx8": OLD, "gfx9": OLD,
    "gfx10.3": ([0xE0300000, 0x80000100], [0xE0700000, 0x80000100], [0xF4200140, 0xFA000000], 0xBF810000),
    "gfx11": ([0xE0500000, 0x80000100], [0xE0680000, 0x80000100], [0xF4200140, 0xF8000000], 0xBFB00000),
    "gfx12": ([0xC405007C, 0x800001, 0], [0xC406807C, 0x800001, 0], [0xF4020140, 0xF8000000], 0xBFB00000),
}
# A buffer descriptor's last word: XYZW, one dword a record, and raw bounds.
FORMAT = {"gfx8": 0x27FAC, "gfx9": 0x27FAC, "gfx10.3": 0x31016FAC, "gfx11": 0x30016FAC, "gfx12": 0x30016FAC}


def prologue(gpu, queue="gfx"):
    *instructions, end = SHADERS[gpu]
    code = [f".data {CODE + 256 * i} [{' '.join(map(hex, [*one, *[end] * 8]))}]"
            for i, one in enumerate(instructions)]
    return "\n".join([".pm4s 1", f".gpu {gpu}", f".queue {queue}", *code, ""])


def dispatch(gpu, shader, address=DATA):
    number = ["load", "store", "scalar load"].index(shader)
    return (f".set COMPUTE_PGM_LO={(CODE >> 8) + number} COMPUTE_PGM_HI=0 COMPUTE_PGM_RSRC1=0x41"
            " COMPUTE_PGM_RSRC2=8 COMPUTE_NUM_THREAD_X=64 COMPUTE_NUM_THREAD_Y=1 COMPUTE_NUM_THREAD_Z=1"
            f" COMPUTE_USER_DATA_0={address} COMPUTE_USER_DATA_1=0 COMPUTE_USER_DATA_2=256"
            f" COMPUTE_USER_DATA_3={FORMAT[gpu]}; .raw 0xc0031502 1 1 1 5")


def dma(source, destination, control=0, command=0):
    """It goes past L2 up to GFX8."""
    return f".raw 0xc0055000 {control} {source:#x} 0 {destination:#x} 0 {256 | command:#x}"


def indirect(gpu):
    return (f".raw 0xc0021102 1 {DATA} 0; " + dispatch(gpu, "load", OTHER).rsplit(";", 1)[0] +
            "; .raw 0xc0011602 0 5")


def accesses(gpu):
    """By name. Those that write come first."""
    return {
        "store": dispatch(gpu, "store"), "dma write": dma(OTHER + 0x1000, DATA),
        "packet write": f".raw 0xc0033700 0x100500 {DATA} 0 1",
        "load": dispatch(gpu, "load"), "scalar load": dispatch(gpu, "scalar load"),
        "dma read": dma(DATA, OTHER + 0x2000), "arguments": indirect(gpu),
        "packet read": f".raw 0xc0044000 0x100501 {DATA} 0 {OTHER + 0x3000} 0",
    }
