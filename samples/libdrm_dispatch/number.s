// Each thread writes its own number to that dword of a buffer. A workgroup is one wave of 64 threads.
// The buffer's address is in s0 and s1, and the thread's place in its workgroup in v0.
// chips: tahiti:gfx6 bonaire:gfx6 polaris10:gfx8 gfx900:gfx9 gfx90a:gfx9 gfx942:gfx9 gfx1010:gfx10 gfx1030:gfx10
// chips: gfx1100:gfx11 gfx1150:gfx11 gfx1201:gfx12

.if GFX >= 12
  s_lshl_b32 s2, ttmp9, 6  // The workgroup's number
.else
  s_lshl_b32 s2, s2, 6
.endif
  v_or_b32 v0, s2, v0
  v_lshlrev_b32 v1, 2, v0
.if GFX >= 9
  global_store_dword v1, v0, s[0:1]
.else
  s_mov_b32 s2, 4096     // With the address, these make a descriptor: its size,
  s_mov_b32 s3, 0x27fac  // and a format of one dword.
  buffer_store_dword v0, v1, s[0:3], 0 offen
.endif
  s_endpgm
