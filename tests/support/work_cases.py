"""Mistakes in the state of a draw or dispatch, to be planted in a whole one that has none.

A mistake is text with one `<bad|good>` or more, which goes between the state and the launch, or replaces the
launch if it has one. The limits are those of AMD's ISA documents, and the rest is as Mesa asserts it.
"""

from typing import NamedTuple

ALL = ("tahiti", "bonaire", "polaris10", "vega10", "mi200", "mi300", "navi10", "navi21", "navi31", "navi48")
DRAWING = ("vega10", "navi10", "navi21", "navi31", "strix1", "navi48")
RDNA = ALL[6:]
NGG = DRAWING[3:]


class Mistake(NamedTuple):
    rule: str
    template: str
    says: str
    chips: tuple = ()  # Without them, it holds for all.
    severity: str = ""  # Where it is not the rule's.


def rsrc2(fields):
    return f".set COMPUTE_PGM_RSRC2={{{fields}}}"


def threads(x, y=1):
    return f".set COMPUTE_NUM_THREAD_X={x} COMPUTE_NUM_THREAD_Y={y}"


def masks(count, last):
    return ".set " + " ".join(f"COMPUTE_STATIC_THREAD_MGMT_SE{i}={last if i == count - 1 else 0}"
                              for i in range(count))


WAVE32 = "DISPATCH_DIRECT cs_w32_en=1"
SCRATCH = rsrc2("SCRATCH_EN=1") + "; .set COMPUTE_TMPRING_SIZE="
DISPATCHES = [
    Mistake("workgroup-size", threads("<0|1>"), "NUM_THREAD_X is 0"),
    Mistake("workgroup-size", threads(32, "<33|32>"), "1056 threads", ALL[3:]),
    Mistake("workgroup-size", threads(32, "<64|32>"), "2048 threads", ALL[:3], "warning"),
    Mistake("workgroup-size", threads("<0x410040|0x3f0040>", 0x10001) + " COMPUTE_NUM_THREAD_Z=0x10001;"
            "DISPATCH_DIRECT partial_tg_en=1", "65 threads of 64"),
    Mistake("lds-size", rsrc2("LDS_SIZE=<129|128>"), "66048 bytes of LDS", ALL[1:]),
    Mistake("lds-size", rsrc2("LDS_SIZE=<129|128>"), "can have 32768", ("tahiti",)),
    Mistake("lds-size", rsrc2("LDS_SIZE=<129|128>"), "can have 163840", ("mi350",)),
    Mistake("shader-registers", rsrc2("USER_SGPR=<17|0>"), "USER_SGPR 17"),
    Mistake("shader-registers", rsrc2("USER_SGPR=9") + " COMPUTE_PGM_RSRC1={SGPRS=<0|1>} " +
            " ".join(f"COMPUTE_USER_DATA_{i}=0" for i in range(9)), "only 8", ALL[:2]),
    Mistake("shader-registers", f".set COMPUTE_PGM_RSRC1={{VGPRS=<32|31>}}; {WAVE32}", "264 VGPRs", RDNA),
    Mistake("shader-registers", threads(1024) + " COMPUTE_PGM_RSRC1={VGPRS=<16|15>}", "not fit", ALL[:8]),
    Mistake("shader-registers", threads(1024) + " COMPUTE_PGM_RSRC1={VGPRS=<24|23>}", "not fit", ALL[8:]),
    Mistake("shader-registers", threads(1024) + " COMPUTE_PGM_RSRC1={VGPRS=31 WGP_MODE=<0|1>}", "one CU",
            RDNA),
    Mistake("shader-registers", ".set COMPUTE_PGM_RSRC3={ACCUM_OFFSET=<2|1>}", "VGPR 12", ("mi200", "mi300")),
    Mistake("shader-registers", f".set COMPUTE_PGM_RSRC3={{SHARED_VGPR_CNT=<1|0>}}; {WAVE32}", "wave64",
            RDNA),
    Mistake("scratch-size", SCRATCH + "{WAVES=<0|32> WAVESIZE=1}", "WAVES is 0", ALL[:5] + ALL[6:8]),
    Mistake("scratch-size", SCRATCH + "{WAVES=32 WAVESIZE=<0|1>} COMPUTE_DISPATCH_SCRATCH_BASE_LO=1 "
            "COMPUTE_DISPATCH_SCRATCH_BASE_HI=0", "WAVESIZE is 0", ALL[3:]),
    Mistake("null-base", SCRATCH + "0x1020 COMPUTE_DISPATCH_SCRATCH_BASE_LO=<0|1> "
            "COMPUTE_DISPATCH_SCRATCH_BASE_HI=0", "scratch", ("mi300", "navi31", "navi48")),
    Mistake("null-base", ".set COMPUTE_PGM_LO=0 COMPUTE_PGM_HI=<0|1>", "compute shader is at address 0"),
    Mistake("cu-mask", masks(2, "<0|1>"), "no CU", ("tahiti",)),
    Mistake("cu-mask", masks(8, "<0|1>"), "no CU", ("navi31",)),
    Mistake("cu-mask", masks(4, "<0|1>"), "no CU", ("polaris10", "navi21", "mi300")),
    Mistake("cu-mask", masks(4, "<0|1>"), "no CU", ("mi200",), "warning"),
    Mistake("user-data-not-set", rsrc2("USER_SGPR=<4|2>") + " COMPUTE_USER_DATA_0=1 COMPUTE_USER_DATA_1=1",
            "COMPUTE_USER_DATA_2 and COMPUTE_USER_DATA_3"),
    Mistake("user-data-not-set", rsrc2("USER_SGPR=<3|0>") + " COMPUTE_USER_DATA_2=1", "USER_DATA_0", (),
            "note"),
    Mistake("no-effect", "DISPATCH_DIRECT dim_y=<0|1>", "dim_y is 0"),
    Mistake("no-effect", ".set COMPUTE_START_X=4; DISPATCH_DIRECT dim_x=4 force_start_at_000=<0|1>",
            "START_X"),
]

INDEXED = "DRAW_INDEX_2 index_base=0x50000 index_count=6"
DEPTH = (".set DB_DEPTH_CONTROL={Z_ENABLE=1 Z_WRITE_ENABLE=1 ZFUNC=1} DB_Z_INFO={FORMAT=3}"
         " DB_Z_READ_BASE=0x700 DB_Z_WRITE_BASE=0x700 DB_Z_READ_BASE_HI=0 DB_Z_WRITE_BASE_HI=0"
         " DB_DEPTH_VIEW=0")
DEPTH_SIZE = DEPTH + " DB_DEPTH_SIZE_XY={X_MAX=1023 Y_MAX=1023}"
DEPTH_12 = DEPTH + " DB_DEPTH_VIEW1=0"
PARAMETER = ".set SPI_VS_OUT_CONFIG={VS_EXPORT_COUNT=1} SPI_PS_IN_CONTROL={NUM_INTERP=1}"
TESSELLATION = (".set VGT_PRIMITIVE_TYPE=9 SPI_SHADER_PGM_LO_LS=1 SPI_SHADER_PGM_HI_LS=0"
                " SPI_SHADER_PGM_RSRC1_HS=0 SPI_SHADER_PGM_RSRC2_HS=0 VGT_TF_MEMORY_BASE=1"
                " VGT_TF_MEMORY_BASE_HI=0 VGT_LS_HS_CONFIG=1 VGT_SHADER_STAGES_EN={LS_EN=1 HS_EN=1 VS_EN=1}")
DRAWS = [
    Mistake("pixel-inputs", ".set SPI_PS_INPUT_ENA=<0x100|2> SPI_PS_INPUT_ADDR=0x102", "hangs"),
    Mistake("pixel-inputs", ".set SPI_PS_INPUT_ENA=<0x820|0x802> SPI_PS_INPUT_ADDR=0x822", "POS_W_FLOAT_ENA"),
    Mistake("pixel-inputs", ".set SPI_PS_INPUT_ADDR=<1|3>", "PERSP_CENTER_ENA, to which"),
    Mistake("pixel-inputs", ".set SPI_PS_INPUT_ADDR=0xffff SPI_PS_INPUT_ENA=<0x102|6>", "fill 17 VGPRs"),
    Mistake("pixel-inputs", PARAMETER + " SPI_PS_INPUT_CNTL_0=<2|1>", "parameter 2", DRAWING[:5], "warning"),
    Mistake("pixel-inputs", ".set SPI_PS_IN_CONTROL=<33|0>", "NUM_INTERP is 33", DRAWING[:5]),
    Mistake("export-format", ".set SPI_SHADER_COL_FORMAT=<0|9>", "no export for it"),
    Mistake("export-format", ".set SPI_SHADER_COL_FORMAT=<0x404|0x44>", "export 1 is ZERO"),
    Mistake("export-format", ".set SPI_SHADER_COL_FORMAT=<7|5>", "UINT16_ABGR to a target"),
    Mistake("export-format", ".set DB_SHADER_CONTROL={Z_EXPORT_ENABLE=1} SPI_SHADER_Z_FORMAT=<0|1>",
            "Z_FORMAT"),
    Mistake("export-format", ".set SPI_SHADER_POS_FORMAT=<0|4>", "no position"),
    Mistake("export-format", ".set PA_CL_VS_OUT_CNTL={VS_OUT_MISC_VEC_ENA=1} SPI_SHADER_POS_FORMAT=<4|0x44>",
            "awaits 2"),
    Mistake("null-base", ".set CB_COLOR0_BASE=<0|0x100>", "colour target 0 is at address 0"),
    Mistake("null-base", ".set CB_COLOR0_BASE=0 CB_COLOR_CONTROL={MODE=<1|0> ROP3=0xcc};"
            f"{DEPTH_SIZE}", "colour target 0", DRAWING[1:5]),
    Mistake("null-base", ".set SPI_SHADER_PGM_LO_PS=<0|1>", "pixel shader"),
    Mistake("null-base", DEPTH_SIZE + " DB_Z_WRITE_BASE=<0|0x700>", "depth target", DRAWING[1:5]),
    Mistake("null-base", DEPTH_SIZE + " DB_Z_INFO={FORMAT=3 TILE_SURFACE_ENABLE=<1|0>}", "HTILE",
            DRAWING[1:5]),
    Mistake("null-base", ".set CB_COLOR0_INFO={FORMAT=10 DCC_ENABLE=<1|0>}", "DCC_BASE", DRAWING[:3]),
    Mistake("null-base", ".set GE_POS_RING_BASE=<0|1>", "position ring", ("navi48",)),
    Mistake("null-base", PARAMETER + " SPI_PS_INPUT_CNTL_0=0 SPI_ATTRIBUTE_RING_BASE=<0|1>", "ring", NGG[:2]),
    Mistake("null-base", TESSELLATION + " VGT_TF_MEMORY_BASE=<0|1>", "tessellation factors", DRAWING[:3]),
    Mistake("address-not-shifted", ".set CB_COLOR0_BASE_EXT=<0x7fc0|0x7f>", "BASE_EXT", (), "warning"),
    Mistake("misaligned-address", ".set CB_COLOR0_BASE=0x30010 CB_COLOR0_ATTRIB3={COLOR_SW_MODE=<9|5>}",
            "65536 bytes", DRAWING[1:5], "warning"),
    Mistake("target-size", ".set CB_COLOR0_ATTRIB2={MIP0_WIDTH=1023 MIP0_HEIGHT=<511|1023>}", "is 1024x512"),
    Mistake("target-size", DEPTH + " DB_DEPTH_SIZE_XY={X_MAX=<63|1023> Y_MAX=1023}", "64x1024", DRAWING[1:5]),
    Mistake("target-size", DEPTH_12 + " DB_DEPTH_SIZE_XY={X_MAX=1023 Y_MAX=<63|1023>}", "1024x64",
            ("navi48",)),
    Mistake("target-size", ".set PA_SC_SCREEN_SCISSOR_BR=0x40004000 PA_SC_WINDOW_SCISSOR_BR=0x40004000"
            " PA_SC_MODE_CNTL_0=0 PA_CL_VTE_CNTL=<0|0x43f>", "reach to 16384x16384"),
    Mistake("target-size", ".set CB_COLOR0_VIEW={SLICE_START=<1|0>}", "no layer"),
    Mistake("primitive-type", ".set VGT_PRIMITIVE_TYPE=<0|1>", "DI_PT_NONE"),
    Mistake("primitive-type", ".set VGT_PRIMITIVE_TYPE=<9|4>", "tessellation off"),
    Mistake("primitive-type", TESSELLATION + " VGT_PRIMITIVE_TYPE=<4|9>", "tessellation on", DRAWING[:3]),
    Mistake("shader-stages", TESSELLATION + " VGT_LS_HS_CONFIG=<0|1>", "NUM_PATCHES", DRAWING[:3]),
    Mistake("shader-stages", ".set VGT_SHADER_STAGES_EN={PRIMGEN_EN=<0|1>}", "NGG", NGG[:2]),
    Mistake("index-buffer", f".set VGT_INDEX_TYPE=0; {INDEXED} max_size=<3|6>", "index buffer 3"),
    Mistake("index-buffer", f".set VGT_INDEX_TYPE=0; {INDEXED} max_size=<0|6>", "hangs", ("navi10",)),
    Mistake("index-buffer", f".set VGT_INDEX_TYPE=<3|2>; {INDEXED} max_size=6", "VGT_INDEX_TYPE is 3"),
    Mistake("state-not-set", f"<NOP|.set VGT_INDEX_TYPE=0>; {INDEXED} max_size=6", "VGT_INDEX_TYPE"),
    Mistake("state-not-set", ".set SPI_SHADER_GS_OUT_CONFIG_PS={NUM_INTERP=<1|0>}", "INPUT_CNTL_0",
            ("navi48",)),
    Mistake("scratch-size", ".set SPI_SHADER_PGM_RSRC2_PS={SCRATCH_EN=<1|0>}", "SPI_TMPRING", DRAWING[:5]),
    Mistake("cu-mask", ".set SPI_SHADER_PGM_RSRC3_PS={CU_EN=<0|1>}", "pixel shader"),
    Mistake("user-data-not-set", ".set SPI_SHADER_PGM_RSRC2_PS={USER_SGPR=<4|0>}", "USER_DATA_PS_3"),
    Mistake("no-effect", "DRAW_INDEX_AUTO index_count=<0|3>", "index_count is 0"),
    Mistake("no-effect", "DRAW_INDEX_AUTO index_count=<2|3>", "too few"),
    Mistake("no-effect", "NUM_INSTANCES num_instances=<0|2>", "NUM_INSTANCES"),
    Mistake("no-effect", ".set GE_MAX_VTX_INDX=<0|2>", "first one", DRAWING[1:]),
    Mistake("no-effect", ".set PA_SC_VPORT_SCISSOR_0_TL={TL_Y=<1024|1023>}", "empty scissor"),
    Mistake("no-effect", ".set PA_SC_SCREEN_SCISSOR_BR=<0|0x10001>", "empty scissor", DRAWING[:5]),
    Mistake("no-effect", ".set PA_CL_VPORT_YSCALE=<0|-512.0>", "viewport is empty"),
    Mistake("no-effect", ".set PA_SC_CLIPRECT_RULE=<0|0xffff>", "CLIPRECT_RULE"),
    Mistake("no-effect", ".set PA_SC_AA_MASK_X0Y0_X1Y0=0 PA_SC_AA_MASK_X0Y1_X1Y1=<0|1>", "no sample"),
    Mistake("no-effect", ".set PA_SU_SC_MODE_CNTL=<3|2>", "both front and back"),
    Mistake("no-effect", DEPTH_SIZE + " DB_DEPTH_CONTROL={Z_ENABLE=1 ZFUNC=<0|7>}", "NEVER", DRAWING[1:5]),
    Mistake("no-effect", ".set CB_TARGET_MASK=<0|1>", "CB_TARGET_MASK masks it"),
    Mistake("no-effect", ".set CB_SHADER_MASK=<0|1>", "CB_SHADER_MASK has no export"),
    Mistake("no-effect", ".set CB_SHADER_MASK=0 DB_RENDER_CONTROL={DEPTH_COPY=<0|1>}", "no export",
            DRAWING[:5]),
    Mistake("no-effect", ".set CB_COLOR0_INFO={FORMAT=<0|10>}", "no format"),
    Mistake("no-effect", ".set CB_COLOR_CONTROL={MODE=<0|1> ROP3=0xcc}", "CB_DISABLE"),
    Mistake("no-effect", ".set CB_COLOR_CONTROL={MODE=1 ROP3=<0|0xcc>}", "ROP3"),
]

# Against the code at 0x10000, which is assembled for navi21.
CODE = [
    ("v_mov_b32 v<8|7>, 0", "", "uses 9 VGPRs"),
    ("v_mov_b32 v15, 0", ".set COMPUTE_PGM_RSRC1={VGPRS=1}; DISPATCH_DIRECT cs_w32_en=<0|1>", "8 in wave64"),
    ("v_or_b32 v0, s1, v0", rsrc2("TGID_X_EN=1 TGID_Y_EN=<0|1>"), "reads s1"),
    ("ds_write_b32 v0, v0", rsrc2("LDS_SIZE=<0|1>"), "uses LDS"),
    ("scratch_store_dword v0, v0, off", f"<NOP|{SCRATCH}0x1020>", "SCRATCH_EN"),
    ("v_cmp_eq_u32 vcc_lo, 0, v0; s_and_saveexec_b32 s0, vcc_lo; s_or_b32 exec_lo, exec_lo, s0",
     "DISPATCH_DIRECT cs_w32_en=<0|1>", "is for wave32"),
]
RULES = {mistake.rule for mistake in DISPATCHES + DRAWS} | {"shader-mismatch"}
