#include "cp/isa/opcodes.hpp"

#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include <pm4/chips.hpp>

#include "cp/isa/memory_opcodes.hpp"
#include "cp/isa/scalar_opcodes.hpp"
#include "cp/isa/vector_opcodes.hpp"

namespace pm4::isa {
namespace {

constexpr std::size_t kFormatCount = static_cast<std::size_t>(Format::Export) + 1;

/// The opcodes of one generation.
class OpcodeIndex {
 public:
  void fill(Generation generation, bool is_cdna2) {
    column_ = generation >= Generation::Gfx12   ? 4
              : generation >= Generation::Gfx11 ? 3
              : generation >= Generation::Gfx10 ? 2
              : is_gcn3(generation)             ? 1
                                                : 0;
    add(Format::Sop1, rows::kSop1);
    add(Format::Sop2, rows::kSop2);
    add(Format::Sopk, rows::kSopk);
    add(Format::Sopc, rows::kSopc);
    add(Format::Sopp, rows::kSopp);
    add(Format::Smem, rows::kSmem);
    add_comparisons();
    add(Format::Vop3, rows::kVop3);
    add(Format::Vop3, rows::kVop2, kFirstVop2);
    add(Format::Vop3, rows::kVop1, first_vop1(generation));
    add(Format::Vop3p, rows::kVop3p);
    add(Format::Vopd, rows::kVopd);
    add(Format::Ds, rows::kDs);
    add(Format::Mubuf, rows::kMubuf);
    add(Format::Mtbuf, rows::kMtbuf);
    add(Format::Mimg, rows::kMimg);
    add(Format::Flat, rows::kFlat);
    if (is_cdna2) add(Format::Vop3, rows::kCdna2);
  }

  const Opcode* find(Format format, std::uint32_t code) const {
    const auto& table = tables_[static_cast<std::size_t>(format)];
    return code < table.size() ? table[code] : nullptr;
  }

 private:
  void put(Format format, std::uint32_t code, const Opcode& row) {
    auto& table = tables_[static_cast<std::size_t>(format)];
    if (table.size() <= code) table.resize(code + 1);
    table[code] = &row;
  }
  void add(Format format, std::span<const Opcode> all, std::uint32_t first = 0) {
    for (const Opcode& row : all) {
      if (row.codes[column_] >= 0) put(format, first + static_cast<std::uint32_t>(row.codes[column_]), row);
    }
  }

  /// Each type has a run of comparisons, and a second one that writes EXEC.
  void add_comparisons() {
    using enum Action;
    constexpr std::array kUnsigned{OtherCompare, LtU, Eq, LeU, GtU, Ne, GeU, OtherCompare};
    constexpr std::array kSigned{OtherCompare, LtI, Eq, LeI, GtI, Ne, GeI, OtherCompare};
    for (const Opcode& type : rows::kComparisons) {
      if (type.codes[column_] < 0) continue;
      const std::uint32_t to_exec = column_ >= 3 ? 0x80 : column_ == 1 && type.count == 1 ? 1 : 0x10;
      for (std::uint32_t i = 0; i < type.count; ++i) {
        Opcode row{.action = type.action == LtU   ? kUnsigned[i]
                             : type.action == LtI ? kSigned[i]
                                                  : type.action,
                   .shape = type.shape};
        const std::uint32_t code = static_cast<std::uint32_t>(type.codes[column_]) + i;
        put(Format::Vop3, code, comparisons_.emplace_back(row));
        row.flags = Opcode::kExec;
        put(Format::Vop3, code + to_exec, comparisons_.emplace_back(row));
      }
    }
  }

  std::size_t column_ = 0;
  std::array<std::vector<const Opcode*>, kFormatCount> tables_;
  std::deque<Opcode> comparisons_;
};

}  // namespace

const Opcode* find_opcode(Gpu gpu, Format format, std::uint32_t code) {
  static std::array<std::once_flag, kGenerationCount> is_filled;
  static std::array<OpcodeIndex, kGenerationCount> indices;
  const bool is_mi200 = gpu.chip != nullptr && gpu.chip->variant == Variant::Mi200;
  const Generation generation = is_mi200 ? Generation::Gfx9_4 : gpu.generation;
  const auto index = static_cast<std::size_t>(generation);
  std::call_once(is_filled[index],
                 [&] { indices[index].fill(generation, generation == Generation::Gfx9_4); });
  return indices[index].find(format, code);
}

}  // namespace pm4::isa
