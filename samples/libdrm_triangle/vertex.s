// Puts vertices 0, 1 and 2 at (-0.5, 0.5), (0, -0.5) and (0.5, 0.5).
// chips: gfx900:gfx9 gfx1010:gfx10 gfx1030:gfx10 gfx1100:gfx11 gfx1150:gfx11 gfx1201:gfx12

.macro position index
  v_and_b32 v2, 1, \index
  v_cvt_f32_u32 v1, \index
  v_cvt_f32_u32 v2, v2
  v_fma_f32 v1, v1, 0.5, -0.5
  v_sub_f32 v2, 0.5, v2
  v_mov_b32 v3, 0
  v_mov_b32 v4, 1.0
  exp pos0 v1, v2, v3, v4 done
.endm

// Turns on as many lanes as a byte of s3 says.
.macro lanes shift
  s_bfe_u32 s0, s3, 8 << 16 | \shift
  s_lshl_b32 s0, s0, 16
  s_bfe_u64 exec, -1, s0
.endm

.if GFX < 11
  position v0
.else
  // NGG: a wave has some vertices and some primitives. Each primitive arrives in v0, ready to export.
  s_setprio 2  // GFX11.5 needs exports to run at this priority, and to be followed by a lower one.
  lanes 0
  s_cbranch_execz primitives
  .if GFX >= 12
    position v3
    s_wait_expcnt 0
  .else
    position v5
    s_waitcnt expcnt(0)
  .endif
primitives:
  lanes 8
  s_cbranch_execz end
  exp prim v0, off, off, off done
end:
  s_setprio 0
  s_nop 0
  s_nop 0
.endif
  s_endpgm
