# Waits.

enum EngineSel "The part of the command processor that runs a packet."
  0 ME amd=micro_engine
  1 PFP amd=prefetch_parser
  2 CE @6-10/gfx

enum CompareFunction "How a value, once masked, is compared with the reference."
  0 ALWAYS amd=always_pass
  1 LESS amd=less_than_ref_value
  2 LESS_EQUAL amd=less_than_equal_to_the_ref_value
  3 EQUAL amd=equal_to_the_reference_value
  4 NOT_EQUAL amd=not_equal_reference_value
  5 GREATER_EQUAL amd=greater_than_or_equal_reference_value
  6 GREATER amd=greater_than_reference_value

enum MemSpace "Whether an address names a register or memory."
  0 REGISTER amd=register_space
  1 MEMORY amd=memory_space

enum WaitOperation "A plain wait, or one that first writes a register."
  0 WAIT_REG_MEM
  1 WR_WAIT_WR_REG @7+
  2 WAIT_REG_MEM_COND @10+/gfx
  3 WAIT_MEM_PREEMPTABLE @8+

packet WAIT_REG_MEM 0x3c sync
  "Stalls until a register or a dword of memory, masked, compares true with a reference."
  length 7
  1[2:0]      function        CompareFunction
  1[5:4]      mem_space       MemSpace
  1[7:6]      operation       WaitOperation
  1[9:8]      engine_sel      EngineSel:!CE "the engine that waits"
  1[23:22]    mes_intr_pipe   count @10+
  1[24]       mes_action      flag @10+
  1[26:25]    cache_policy    CachePolicy @7-11
  1[26:25]    temporal        Temporal @12
  2[31:2]+3   mem_poll_addr   address:read if mem_space=MEMORY
  2[17:0]     reg_poll_addr   register:mmio if mem_space=REGISTER operation=!WR_WAIT_WR_REG
  2[17:0]     reg_write_addr1 register:mmio if mem_space=REGISTER operation=WR_WAIT_WR_REG
                              "is given the reference first"
  3[17:0]     reg_write_addr2 register:mmio if mem_space=REGISTER operation=WR_WAIT_WR_REG "is then polled"
  4           reference       bits
  5           mask            bits "applied to the polled value"
  6[15:0]     poll_interval   count
  6[31]       optimize_ace_offload_mode flag @9+/mec
  differs extra engine_sel @compute "Mesa builds the packet the same way for both queues."

packet WAIT_REG_MEM64 0x93 sync @9+
  "Stalls until a 64-bit value, masked, compares true with a reference."
  length 9
  1[2:0]      function        CompareFunction
  1[5:4]      mem_space       MemSpace
  1[7:6]      operation       WaitOperation
  1[9:8]      engine_sel      EngineSel:!CE @gfx "the engine that waits"
  1[23:22]    mes_intr_pipe   count @10+
  1[24]       mes_action      flag @10+
  1[26:25]    cache_policy    CachePolicy @9-11
  1[26:25]    temporal        Temporal @12
  2[31:3]+3   mem_poll_addr   address:read if mem_space=MEMORY
  2[17:0]     reg_poll_addr   register:mmio if mem_space=REGISTER operation=!WR_WAIT_WR_REG
  2[17:0]     reg_write_addr1 register:mmio if mem_space=REGISTER operation=WR_WAIT_WR_REG
                              "is given the reference first"
  3[17:0]     reg_write_addr2 register:mmio if mem_space=REGISTER operation=WR_WAIT_WR_REG "is then polled"
  4+5         reference       bits
  6+7         mask            bits "applied to the polled value"
  8[15:0]     poll_interval   count
  8[31]       optimize_ace_offload_mode flag @mec

packet PFP_SYNC_ME 0x42 sync @me
  "Stalls the prefetch parser until the micro engine has caught up with it."
  length 2
