#pragma once

// What memory holds while the Machine runs: what packets wrote, over what the job's input or program has
// there.

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "cp/machine/mapped_memory.hpp"
#include "cp/machine/outcome.hpp"
#include "cp/machine/pattern.hpp"

namespace pm4::machine {

/// How one job sees memory.
struct View {
  std::shared_ptr<const Memory> saved;  ///< These two may be null.
  std::shared_ptr<const MappedMemory> mapped;
  /// For a recorded job, when it was submitted. What was written before then may have been replaced.
  std::uint64_t trusted_from = 0;

  /// Stores on the chip are always there.
  std::optional<MappedMemory::Extent> find(Location at) const;
  /// The first byte of the span that faults.
  std::optional<Location> find_fault(Span span, bool writes) const;
};

/// Some bytes as they were at one time.
struct Snapshot {
  Location start = 0;
  std::vector<Piece> pieces;
  std::vector<std::pair<Span, Site>> doubts;
};

struct Write {
  struct Copy {
    Location from;
  };
  struct Atomic {
    AtomicOp operation;
    std::uint64_t operand;
    std::uint64_t compare;
  };
  /// Any of the bytes may change.
  struct Doubt {};

  Span span;
  std::variant<Pattern, Copy, Snapshot, Atomic, Store, Doubt> content;  ///< A Store is a measurement.
  bool is_signal = false;  ///< A fence, which no shader is taken to overwrite unless it is seen to.

  /// Whether it writes all of its span. Of the measurements, only a clock and two counts fill theirs.
  bool is_sure() const {
    return !std::holds_alternative<Doubt>(content) &&
           (!std::holds_alternative<Store>(content) || span.size() <= 16);
  }
  /// What it has yet to read. Empty if nothing.
  Span source() const {
    const Copy* copy = std::get_if<Copy>(&content);
    return copy != nullptr ? Span::of(copy->from, Bytes{span.size()}) : Span{};
  }
};

struct Reading : Observed {
  bool is_live = false;     ///< It is the program's own memory.
  bool is_certain = false;  ///< No shader or CPU can have had a hand in it.
};

class MachineMemory {
 public:
  /// Past this many separate ranges, all become unknown.
  static constexpr std::size_t kMostRanges = 1 << 19;

  /// Counts the changes.
  std::uint64_t time() const { return time_; }
  std::uint64_t tick() { return ++time_; }

  /// The bytes that `mask` has a bit in. The others read as zero.
  Reading read(const View& view, Location at, std::uint64_t mask) const;
  /// Who may have changed some of the span unseen. Null if nobody.
  const Site* doubter(const View& view, Span span) const;
  /// Of the bytes that some write is seen to reach, or else the span's end.
  Location first_doubted(Span span) const {
    const auto [part, by] = doubted_.first_in(span);
    return by != nullptr ? part.start : span.end;
  }
  /// Whether any packet so far may have written anywhere.
  bool has_doubted_all() const { return all_doubted_.has_value(); }
  /// The dwords, doubted or not, up to the first that has no value. Unless `is_kept`, they may be a view of
  /// live memory.
  SharedDwords fetch(const View& view, Location at, Dwords size, bool is_kept) const;
  Snapshot snapshot(const View& view, Span span, bool is_kept) const;

  /// A writer without a name is the CPU.
  /// Returns false if all became unknown, past kMostRanges.
  bool apply(const View& view, const Write& write, const Site& writer);
  void doubt_all(const Site& writer);
  /// What was written while a shader ran that may write anywhere keeps its value, but is not certain.
  void unsettle() { settled_from_ = time_ + 1; }
  void forget(Span span);

 private:
  struct Stamp {
    Site writer;
    std::uint64_t time = 0;
    bool is_signal = false;
  };
  struct Written {
    Pattern pattern;
    Stamp stamp;
  };

  Piece piece_at(const View& view, Span span) const;
  std::optional<std::uint64_t> value_at(const View& view, Location at, std::uint64_t mask) const;
  template <class Visit>
  void for_each_doubt(const View& view, Span span, Visit&& visit) const;
  void put(const View& view, Span span, const Pattern& pattern, const Stamp& stamp);
  void put(const View& view, Span span, const Snapshot& from, const Stamp& stamp);

  RangeMap<Written> written_;  ///< Of live memory, only the short writes.
  bool has_own_values_ = false;
  RangeMap<Site> doubted_;
  std::optional<Stamp> all_doubted_;  ///< By the last packet that may have written anywhere.
  std::uint64_t settled_from_ = 0;
  std::uint64_t time_ = 0;
};

constexpr std::uint64_t mask_of(Bytes size) {
  return size.count >= 8 ? UINT64_MAX : (std::uint64_t{1} << 8 * size.count) - 1;
}

/// The bytes from the first to the last that the mask has a bit in.
Span span_of(Location at, std::uint64_t mask);

}  // namespace pm4::machine
