#include "cp/isa/code_summary.hpp"

#include "cp/isa/program.hpp"

namespace pm4 {

CodeSummary summarise_code(std::span<const std::uint32_t> code, Gpu gpu, std::uint32_t wave_size) {
  return isa::Program::of(code, gpu, wave_size == 32 ? 32 : 64).summary;
}

}  // namespace pm4
