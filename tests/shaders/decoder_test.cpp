// Every opcode that LLVM's disassembler knows, against pm4's decoder.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <pm4/chips.hpp>
#include <pm4/error.hpp>

#include "analysis/shaders/llvm.hpp"
#include "cp/isa/instruction.hpp"

namespace pm4::isa {
namespace {

constexpr std::array kLeftOut{"_fork",      "_join",      "s_rfe",     "subvector",
                              "s_setvskip", "s_code_end", "bvh_stack", "_block"};

using Words = std::array<std::uint32_t, 5>;

/// A first dword, with the place and the number of its opcodes, and the dwords that may follow.
struct Encoding {
  std::uint32_t first;
  unsigned shift;
  std::uint32_t opcodes;
  std::vector<std::uint32_t> seconds{0};
};

/// Results go to register 8, and sources are register 0 or a literal. LLVM wants unused fields to be 0.
std::vector<Encoding> encodings_of(Generation generation) {
  const bool is_gcn = is_gcn3(generation);
  const std::vector<std::uint32_t> three_sources{
      0x04020100, 0x00020100, 0x00000100, 0x00020100 | 106 << 18, 0x00000100 | 255 << 9, 0x1c020100,
      0x18020100, 0x18000100, 0};
  std::vector<Encoding> all{{0xbe880000, 8, 256},
                            {0xbe8800ff, 8, 256},
                            {0xbe800000, 8, 256},
                            {0x80080000, 23, 96},
                            {0x8008ff00, 23, 96},
                            {0xb0080001, 23, 29},
                            {0xbf000000, 16, 128},
                            {0xbf00ff00, 16, 128},
                            {0xbf800000, 16, 128},
                            {0x00100100, 25, 62},
                            {0x001000ff, 25, 62},
                            {0x001000fa, 25, 62, {0xff00e400}},
                            {0x7e100100, 9, 128},
                            {0x7e1000ff, 9, 128},
                            {0x7c000100, 17, 256},
                            {is_gcn ? 0xd0000008 : 0xd4000008, 16, is_gcn ? 0x380U : 0x400U, three_sources},
                            {is_gcn ? 0xd3804008 : 0xcc004008, 16, 128, three_sources},
                            {0xd8000000, is_gcn ? 17U : 18U, 256, {0x08000000, 0}}};
  if (generation >= Generation::Gfx11) all.push_back({0xc8100100, 22, 14, {0x08080101}});
  if (generation >= Generation::Gfx12) {
    all.insert(all.end(), {{0xf4000200, 13, 64, {0xf8000000}},
                           {0xc4000000, 14, 256, {0x00800008, 0x00900008}},
                           {0xee00007c, 14, 256, {8, 0x00100008, 0}},
                           {0xd0c00000, 14, 256, {8, 0x00100008}},
                           {0xe4c00000, 14, 256, {8}},
                           {0xe4400001, 14, 256, {8}}});
    return all;
  }
  const bool is_rdna3 = generation >= Generation::Gfx11;
  const std::uint32_t no_base = generation < Generation::Gfx9 ? 0 : is_gcn ? 0x7f : is_rdna3 ? 0x7c : 0x7d;
  const std::uint32_t global = generation < Generation::Gfx9 ? 0 : is_rdna3 ? 0x20000 : 0x8000;
  all.insert(all.end(),
             {{is_gcn ? 0xc0020200 : 0xf4000200, 18, 256},
              {0xe0000000, 18, 128, {0x800}},
              {0xe0004000, 18, 128, {0x800}},
              {0xe8080000, is_gcn || is_rdna3 ? 15U : 16U, 8, {0x800}},
              {0xdc000000 | global, 18, 128, {0x08000000 | no_base << 16, no_base << 16}},
              {0xdc000000 | global | (is_rdna3 ? 0x4000 : 0x10000), 18, 128, {0x08000000 | no_base << 16}},
              {0xf0000300, 18, 128, {0x800}},
              {0xf0000100, 18, 128, {0x800}}});
  return all;
}

bool has(const std::string& text, const char* part) { return text.find(part) < text.find(' '); }

/// How many registers the first operand has, if it starts at register 8.
unsigned registers_at_8(const std::string& text, char file) {
  const std::string operand = text.substr(std::min(text.find(' '), text.size()));
  if (operand.size() < 3 || operand[1] != file) return 0;
  if (operand[2] != '[') return operand[2] == '8' ? 1 : 0;
  const auto first = static_cast<unsigned>(std::stoul(operand.substr(3)));
  const auto last = static_cast<unsigned>(std::stoul(operand.substr(operand.find(':') + 1)));
  return first == 8 ? last - first + 1 : 0;
}

/// Empty if nothing is wrong.
std::string fault_of(const Instruction& ours, const std::string& text) {
  const Action action = ours.action();
  const Opcode& opcode = *ours.opcode;
  const bool is_access = ours.space != Space::None;
  if (is_access && ours.format != Format::Ds) {
    const bool stores = has(text, "store");
    const bool is_atomic = has(text, "atomic");
    if (stores != (action == Action::Store) || is_atomic != (action == Action::Atomic) ||
        has(text, "load") != (action == Action::Load)) {
      return "another access";
    }
  }
  if (has(text, "branch") != ours.is_branch() ||
      has(text, "cmpx") != (ours.is_vector_alu() && opcode.has(Opcode::kExec)))
    return "another flow";
  for (std::size_t i = 0; i < opcode.sources(); ++i) {
    const Operand source = ours.sources[i];
    if (source > kVgpr0 + 8 && text.find(std::to_string(source - kVgpr0)) == std::string::npos)
      return "another source";
  }
  const char file = ours.result >= kVgpr0 ? 'v' : 's';
  const unsigned theirs = registers_at_8(text, file);
  const unsigned written = is_access ? ours.result_dwords : dwords_of(opcode.result(), 64);
  // An instruction without a result may have a source there.
  const bool may_only_read = !ours.is_vector_alu() && ours.format != Format::Sop2 &&
                             ours.format != Format::Ds && action != Action::Load && written == 0;
  // These have fewer in a wave of 64. LLVM counts the operand of a swap, and too few channels with a level.
  const bool varies = ((action == Action::Matrix || has(text, "load_tr")) && written >= theirs) ||
                      (has(text, "cmpswap") && 2 * written == theirs) ||
                      (has(text, "load_mip") && written == 2);
  return theirs == 0 || theirs == written || may_only_read || varies ? "" : "another result";
}

class Decoder : public testing::TestWithParam<const char*> {};

TEST_P(Decoder, AgreesWithLlvmOnEveryOpcode) {
  const Gpu gpu = *find_gpu(GetParam());
  std::optional<LlvmDisassembler> llvm;
  try {
    llvm.emplace(std::string{gpu.chip->llvm_name}, false);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  std::map<std::string, std::string> faults;
  std::map<std::string, bool> is_known;
  for (const Encoding& encoding : encodings_of(gpu.generation)) {
    for (std::uint32_t opcode = 0; opcode < encoding.opcodes; ++opcode) {
      for (const std::uint32_t second : encoding.seconds) {
        const Words words{encoding.first | opcode << encoding.shift, second};
        std::string text;
        const std::size_t size = llvm->decode(words, text);
        if (size == 0 || text.find("Invalid") != std::string::npos) continue;
        const std::string name = text.substr(0, text.find(' '));
        const std::optional<Decoded> ours = decode(words, 0, gpu);
        is_known[name] = ours && ours->first.opcode != nullptr;
        if (!is_known[name]) continue;
        const std::string fault = ours->first.size != size ? "another size" : fault_of(ours->first, text);
        if (!fault.empty()) faults[name].assign(fault).append(": ").append(text);
      }
    }
  }
  for (const auto& [name, fault] : faults) ADD_FAILURE() << fault;
  // What moves the program counter in other ways ends the analysis, and so may what only accelerators have.
  const auto may_be_unknown = [&](const std::string& name) {
    return !gpu.chip->has_graphics ||
           std::ranges::any_of(kLeftOut, [&](const char* part) { return has(name, part); });
  };
  for (const auto& [name, known] : is_known) EXPECT_TRUE(known || may_be_unknown(name)) << name;
  EXPECT_GT(is_known.size(), 1000U);
}

INSTANTIATE_TEST_SUITE_P(Chips, Decoder,
                         testing::Values("polaris10", "vega20", "mi300", "navi10", "navi21", "navi31",
                                         "strix1", "navi48"),
                         [](const auto& each) { return std::string{each.param}; });

}  // namespace
}  // namespace pm4::isa
