#pragma once

// What a shader's code asks of the hardware, whatever it is given.

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>

#include <pm4/gpu.hpp>
#include <pm4/units.hpp>

namespace pm4 {

/// Of the instructions that can be reached from the first.
struct CodeSummary {
  /// Every path ends in s_endpgm or a jump, within the code and through known instructions. If not, the code
  /// may use more than the rest says.
  bool is_understood = false;
  bool runs_off_end = false;  ///< A path goes on past the last dword.
  bool jumps = false;         ///< It goes on at an address in registers, as a prolog does, or calls one.
  Bytes size;
  std::uint32_t vgprs = 0;         ///< It names no fewer.
  bool uses_lds = false;           ///< Its own, and not only to move values between lanes or to interpolate.
  bool uses_scratch = false;       ///< With scratch instructions. GFX6 to GFX8 have none.
  std::uint64_t exports = 0;       ///< A bit for each target: 0-7 colour, 8 depth, 9 null, 12-16 position, 20
                                   ///< primitive, 32-63 parameters.
  std::uint64_t done_exports = 0;  ///< Those that have the bit DONE.
  std::uint64_t interpolants = 0;  ///< A bit for each attribute that it reads.
  std::bitset<128> initial_sgprs;  ///< Those whose first value it computes with, on some path.
  std::optional<std::uint32_t> wave_size;  ///< If it handles EXEC at one width only.
};

/// Takes any dwords, and analyses them anew: keep the result.
CodeSummary summarise_code(std::span<const std::uint32_t> code, Gpu gpu, std::uint32_t wave_size);

}  // namespace pm4
