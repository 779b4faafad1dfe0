#include "cp/shader_loads.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "cp/isa/program.hpp"

namespace pm4 {
namespace {

/// 8 system SGPRs of a merged stage, and 32 of user data.
constexpr std::uint64_t kInitialSgprs = 40;
/// This bounds the work on dwords that are no code.
constexpr std::size_t kMaxLoadsOfTable = 4096;

/// What an SGPR held at the start, plus an offset.
struct Derivation {
  std::uint32_t sgpr = 0;
  std::uint32_t offset = 0;
  bool is_indexed = false;
};

std::optional<Derivation> derivation_of(const isa::Program& program, isa::NodeId id, unsigned depth = 0) {
  constexpr unsigned kMaxDepth = 8;
  const isa::Node& node = program.nodes[id];
  if (node.op == isa::Op::Sgpr && node.value < kInitialSgprs)
    return Derivation{static_cast<std::uint32_t>(node.value)};
  if (depth == kMaxDepth) return std::nullopt;
  const auto of = [&](isa::NodeId other) { return derivation_of(program, other, depth + 1); };
  if (node.op == isa::Op::Pair || node.op == isa::Op::Low) return of(node.a);
  std::optional<Derivation> found;
  if (node.op == isa::Op::Phi) {
    found = of(program.inputs_of(node).front());
    if (!found) found = of(program.inputs_of(node).back());
  } else if (node.op == isa::Op::Add) {
    found = of(node.a);
    if (const isa::Node& other = program.nodes[node.b]; found && other.op == isa::Op::Constant) {
      found->offset += static_cast<std::uint32_t>(other.value);
      return found;
    }
    if (const auto second = of(node.b)) found = found ? std::nullopt : second;
  }
  if (found) found->is_indexed = true;
  return found;
}

void add_load(const isa::Program& program, const isa::Site& site, ShaderLoads& to) {
  const std::optional<Derivation> from = derivation_of(program, site.pointer);
  to.has_others |= !from;
  if (!from) return;
  TableLoads& table = to.tables[from->sgpr];
  const isa::Node& pointer = program.nodes[site.pointer];
  const isa::NodeId pair = pointer.op == isa::Op::Add ? pointer.a : site.pointer;
  if (const auto high = derivation_of(program, program.nodes[pair].b); high && high->sgpr == from->sgpr + 1)
    table.use = PointerUse::Wide;
  const isa::Node& more = program.nodes[site.scalar_offset];
  const bool is_constant = more.op == isa::Op::Constant;
  const std::uint64_t offset =
      from->offset + static_cast<std::uint32_t>(site.instruction.immediate) + (is_constant ? more.value : 0);
  if (table.sizes.size() < kMaxLoadsOfTable) {
    Bytes& size = table.sizes[Bytes{offset & 0xfffffffc}];
    size = std::max(size, to_bytes(Dwords{site.instruction.result_dwords}));
  }
  table.is_indexed |= from->is_indexed || !is_constant || table.sizes.size() == kMaxLoadsOfTable;
}

}  // namespace

bool TableLoads::touches(Bytes offset, Bytes size) const {
  return is_indexed || std::ranges::any_of(sizes, [&](const auto& load) {
           return load.first < offset + size && offset < load.first + load.second;
         });
}

void ShaderLoads::add(std::span<const std::uint32_t> code, Generation generation) {
  // With the narrower masks, a comparison never seems to overwrite a pointer.
  const isa::Program program = isa::Program::of(code, generation, generation >= Generation::Gfx10 ? 32 : 64);
  has_others |= !code.empty() && program.blocks.empty();
  for (const isa::Site& site : program.sites) {
    if (site.is_scalar() && site.instruction.space == isa::Space::Pointer && !site.writes())
      add_load(program, site, *this);
  }
}

const TableLoads* ShaderLoads::through(std::uint32_t sgpr) const {
  const auto found = tables.find(sgpr);
  return found == tables.end() ? nullptr : &found->second;
}

}  // namespace pm4
