// Makes every pixel orange.
// chips: gfx900:gfx9 gfx1010:gfx10 gfx1030:gfx10 gfx1100:gfx11 gfx1150:gfx11 gfx1201:gfx12

  v_mov_b32 v0, 0x38003c00  // Green is 0.5 and red 1, as 16-bit floats.
  v_mov_b32 v1, 0x3c000000  // Alpha is 1 and blue 0.
.if GFX < 11
  exp mrt0 v0, v0, v1, v1 done compr vm
.else
  s_setprio 2  // As in vertex.s.
  exp mrt0 v0, v1, off, off done
  s_setprio 0
  s_nop 0
  s_nop 0
.endif
  s_endpgm
