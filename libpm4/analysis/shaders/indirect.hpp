#pragma once

// The sizes of indirect draws and dispatches, from memory as it was at the submit.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "trace/packet_link.hpp"
#include "trace/walker.hpp"

namespace pm4 {

struct IndirectWork {
  /// Each is the number of its dwords.
  enum class Form : std::uint8_t { Grid = 3, Vertices = 4, Indices = 5 };
  using Arguments = std::array<std::uint32_t, 5>;
  static constexpr std::size_t kMostListed = 64;

  std::uint64_t packet = 0;  ///< As in PacketId::index.
  Form form = Form::Grid;
  /// How many draws or grids there are. Empty if memory has that, and it is not known.
  std::optional<std::uint64_t> count;
  bool has_count_in_memory = false;
  std::vector<Arguments> arguments;  ///< Of the first so many. None if they are not known.
  /// A packet of the submission that may change the count or the arguments before they are read.
  std::optional<PacketLink> writer;
  /// Its writes are known to reach those bytes, so what they held before is left out.
  bool is_overwritten = false;

  /// Empty unless it is just one grid.
  std::optional<std::array<std::uint32_t, 3>> grid() const {
    if (form != Form::Grid || count != 1U || arguments.empty()) return std::nullopt;
    return std::array{arguments[0][0], arguments[0][1], arguments[0][2]};
  }
};

/// Those of one submission. The first question about an indirect packet costs a walk.
class IndirectSizes {
 public:
  /// The session outlives this.
  IndirectSizes(const Session& session, std::size_t submission, const Contents& contents);

  std::optional<IndirectWork> copy_at(const Step& step) {
    const IndirectWork* work = at(step);
    return work != nullptr ? std::optional{*work} : std::nullopt;
  }
  /// Null unless the step is an indirect draw or dispatch of which something is known.
  const IndirectWork* at(const Step& step) {
    if (step.kind != Step::Kind::Packet) return nullptr;
    const Category category = step.packet.category();
    return category == Category::Draw || category == Category::Dispatch ? find(step.packet, step.id.index)
                                                                        : nullptr;
  }

 private:
  const IndirectWork* find(const Packet& work, std::uint64_t index);

  const Session* session_;
  std::size_t submission_;
  std::shared_ptr<const Contents> contents_;
  std::optional<std::vector<IndirectWork>> all_;
};

}  // namespace pm4
