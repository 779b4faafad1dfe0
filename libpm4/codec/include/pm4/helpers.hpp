#pragma once

// Common jobs whose packets differ between generations and queues. Each writes what RADV writes for the
// same job, or throws Error and writes nothing.

#include <cstdint>

#include <pm4/command_stream.hpp>

namespace pm4 {
inline namespace builders {

/// The graphics queue of GFX9 hangs unless occlusion counters are dumped right before each end-of-pipe event.
/// A `scratch` member is where they go: this much memory, aligned to 8 bytes. Other targets ignore it.
inline constexpr Bytes kScratchSize{256};

struct FenceSignal {
  Value<Address> address{};
  Value<std::uint64_t> value{};
  bool is_64_bit = false;
  /// Also interrupt the CPU, once the write has landed.
  bool interrupt = false;
  Value<Address> scratch{};
  /// First write back the colour, depth and L2 caches, as the kernel's fence does, so that whoever sees the
  /// value sees all earlier results.
  bool write_back_caches = false;
};

/// Writes a value once all earlier work has left the pipeline. The graphics queues of GFX7 and GFX8
/// write the value less one first.
void signal_fence(CommandStream& stream, const FenceSignal& fence);

struct TimestampWrite {
  Value<Address> address{};
  Value<Address> scratch{};
};

/// Writes the GPU's 64-bit clock once all earlier work has left the pipeline.
void write_timestamp(CommandStream& stream, const TimestampWrite& timestamp);

struct MemoryWait {
  Value<Address> address{};
  Value<std::uint32_t> value{};
  CompareFunction function = CompareFunction::Equal;
  Value<std::uint32_t> mask = 0xffffffff;
  /// Also hold up the prefetch parser, which reads indices and indirect arguments ahead of time.
  bool stall_prefetch = false;
};

/// Stalls the queue until a dword of memory, masked, compares true with the value. Refuses a wait that
/// no dword could end.
void wait_on_memory(CommandStream& stream, const MemoryWait& wait);

struct CacheFlush {
  // What to wait for first. Vertex and pixel shaders, colour and depth need a graphics queue.
  bool wait_for_vertex_shaders = false;
  bool wait_for_pixel_shaders = false;
  bool wait_for_compute_shaders = false;

  /// Write back and invalidate these, with their metadata, once all draws have finished.
  bool flush_color = false;
  bool flush_depth = false;

  bool invalidate_instruction = false;
  bool invalidate_scalar = false;
  /// With GL1, where there is one.
  bool invalidate_vector = false;
  bool write_back_l2 = false;
  /// Dirty lines are written back first.
  bool invalidate_l2 = false;

  /// GFX9 to GFX10.3 wait for colour and depth by writing this value here and polling for it, so the
  /// memory must hold another one before: count it up for each flush. Other targets ignore both.
  Value<Address> fence_address{};
  Value<std::uint32_t> fence_value{};
  Value<Address> scratch{};
};

/// Waits, acts on whole caches, and holds up later packets until that is done.
void flush_caches(CommandStream& stream, const CacheFlush& flush);

/// Points COMPUTE_PGM_LO and COMPUTE_PGM_HI at code, whose address is a multiple of 256.
void set_compute_shader(CommandStream& stream, Value<Address> code);

/// Runs an IB and returns. A compute queue can do that from its ring only, not from another IB.
void call_ib(CommandStream& stream, IbRange ib);

}  // namespace builders
}  // namespace pm4
