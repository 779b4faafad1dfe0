#include "cp/machine/machine_memory.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "cp/atomics.hpp"

namespace pm4::machine {
namespace {

constexpr std::size_t kMostLiveWriters = 1 << 15;

/// What the job's input has at the start of a span.
Piece saved_piece(const View& view, Span span) {
  if (view.saved == nullptr || span.start >= kGds) return {span};
  const Location origin = span.start & ~Location{3};
  const auto vmid = static_cast<Vmid>(origin >> kAddressBits);
  const Dwords wanted{(span.end - origin + 3) / 4};
  const DwordView dwords = view.saved->read(vmid, Address{origin}, wanted);
  const auto up_to = [&](std::uint64_t count) { return span.within({origin, origin + 4 * count}); };
  if (dwords.size() == 0) return {up_to(view.saved->gap(vmid, Address{origin}, wanted).count)};
  std::size_t count = dwords.size();
  if (dwords.unknown != nullptr) {
    for (count = 1; count < dwords.size() && dwords.is_known(count) == dwords.is_known(0);) ++count;
    if (!dwords.is_known(0)) return {up_to(count)};
  }
  Piece piece{up_to(count), Pattern::borrowing(origin, dwords.dwords)};
  // To hold on to each submission of a capture would keep all of it in memory.
  if (view.trusted_from == 0) piece.pattern.owner = view.saved;
  return piece;
}

/// Whether the input says that a pattern still holds.
bool is_borne_out(const View& view, Span span, const Pattern& pattern) {
  std::array<std::byte, 8> ours{};
  std::array<std::byte, 8> theirs{};
  const Piece saved = saved_piece(view, span);
  if (span.size() > ours.size() || !pattern.is_known() || !saved.pattern.is_known() ||
      saved.span.end != span.end)
    return false;
  pattern.copy_out(span, ours.data());
  saved.pattern.copy_out(span, theirs.data());
  return ours == theirs;
}

}  // namespace

Span span_of(Location at, std::uint64_t mask) {
  if (mask == 0) return {at, at};
  return Span::of(at, Bytes{(std::uint64_t{64} - std::countl_zero(mask) + 7) / 8})
      .within({at + std::countr_zero(mask) / 8, UINT64_MAX});
}

std::optional<MappedMemory::Extent> View::find(Location at) const {
  if (mapped == nullptr || at >= kGds) return MappedMemory::Extent{Bytes{Address::kMask + 1}};
  return mapped->find(Address{at});
}

std::optional<Location> View::find_fault(Span span, bool writes) const {
  for (Location at = span.start; at < span.end;) {
    const std::optional<MappedMemory::Extent> extent = find(at);
    if (!extent || (writes && !extent->is_writable && !extent->is_sparse)) return at;
    at += extent->size.count;
  }
  return std::nullopt;
}

/// The first stretch of a span that comes from one place.
Piece MachineMemory::piece_at(const View& view, Span span) const {
  const std::optional<MappedMemory::Extent> extent = view.find(span.start);
  if (!extent) return {span};
  span = span.within(Span::of(span.start, extent->size));
  if (extent->is_sparse) return {span, {.width = 1}};
  if (extent->bytes != nullptr) return {span, {.origin = span.start, .bytes = extent->bytes}};
  const auto [part, written] = written_.first_in(span);
  if (written == nullptr || part.start > span.start) {
    Piece saved = saved_piece(view, written == nullptr ? span : Span{span.start, part.start});
    if (extent->is_zeroed && !saved.pattern.is_known()) saved.pattern = {.width = 1};
    return saved;
  }
  if (written->stamp.time >= view.trusted_from) return {part, written->pattern};
  Piece saved = saved_piece(view, part);
  return saved.pattern.is_known() ? saved : Piece{saved.span, written->pattern};
}

std::optional<std::uint64_t> MachineMemory::value_at(const View& view, Location at,
                                                     std::uint64_t mask) const {
  std::uint64_t value = 0;
  for (Span left = span_of(at, mask); left.size() != 0;) {
    const Piece piece = piece_at(view, left);
    if (!piece.pattern.is_known()) return std::nullopt;
    piece.pattern.copy_out(piece.span, reinterpret_cast<std::byte*>(&value) + (left.start - at));
    left.start = piece.span.end;
  }
  return value & mask;
}

template <class Visit>
void MachineMemory::for_each_doubt(const View& view, Span span, Visit&& visit) const {
  doubted_.for_each(span, visit);
  if (!all_doubted_ && view.trusted_from == 0) return;
  const auto doubt_if_writable = [&](Span part) {
    if (!all_doubted_ || part.size() == 0 || part.start >= kConstantRam) return;
    const std::optional<MappedMemory::Extent> extent = view.find(part.start);
    if (extent && extent->is_writable && !extent->is_sparse) visit(part, all_doubted_->writer);
  };
  Location at = span.start;
  written_.for_each(span, [&](Span part, const Written& written) {
    const Stamp& stamp = written.stamp;
    doubt_if_writable({std::exchange(at, part.end), part.start});
    if (stamp.time < view.trusted_from && !is_borne_out(view, part, written.pattern)) {
      visit(part, stamp.writer);
    } else if (all_doubted_ && stamp.time < all_doubted_->time && !stamp.is_signal) {
      doubt_if_writable(part);
    }
  });
  doubt_if_writable({at, span.end});
}

const Site* MachineMemory::doubter(const View& view, Span span) const {
  const Site* found = nullptr;
  for_each_doubt(view, span,
                 [&found](Span /*part*/, const Site& by) { found = found != nullptr ? found : &by; });
  return found;
}

Reading MachineMemory::read(const View& view, Location at, std::uint64_t mask) const {
  Reading reading;
  reading.value = value_at(view, at, mask);
  const Span span = span_of(at, mask);
  const std::optional<MappedMemory::Extent> extent = view.find(at);
  reading.is_live = extent && extent->bytes != nullptr;
  std::uint64_t latest = 0;
  std::uint64_t earliest = UINT64_MAX;
  written_.for_each(span, [&](Span part, const Written& written) {
    if (reading.is_live && written.pattern.is_known() && reading.value) {
      // The CPU has written there since, if the value is another.
      std::uint64_t left = *reading.value;
      written.pattern.copy_out(part, reinterpret_cast<std::byte*>(&left) + (part.start - at));
      if ((left & mask) != *reading.value) return;
    }
    if (written.stamp.time > latest && !written.stamp.writer.name.empty())
      reading.writer = written.stamp.writer;
    latest = std::max(latest, written.stamp.time);
    earliest = std::min(earliest, written.stamp.time);
  });
  if (const Site* by = doubter(view, span)) {
    reading.is_doubted = true;
    reading.writer = *by;
  }
  reading.is_certain =
      reading.is_known() && !reading.is_live && view.trusted_from == 0 && earliest >= settled_from_;
  return reading;
}

SharedDwords MachineMemory::fetch(const View& view, Location at, Dwords size, bool is_kept) const {
  const Span span = Span::of(at, to_bytes(size));
  std::vector<Piece> pieces;
  for (Location end = at; end < span.end; end = pieces.back().span.end) {
    Piece piece = piece_at(view, {end, span.end});
    if (!piece.pattern.is_known()) break;
    pieces.push_back(std::move(piece));
  }
  if (pieces.empty()) return {};
  const std::uint64_t count = (pieces.back().span.end - at) / 4;
  const Pattern& first = pieces.front().pattern;
  if (pieces.size() == 1 && first.bytes != nullptr && (at - first.origin) % 4 == 0 &&
      reinterpret_cast<std::uintptr_t>(first.bytes) % 4 == 0 &&
      (!is_kept || view.find(at)->bytes == nullptr)) {
    const auto* dwords = reinterpret_cast<const std::uint32_t*>(first.bytes + (at - first.origin));
    return {DwordView{{dwords, count}}, first.owner != nullptr ? first.owner : view.saved};
  }
  std::vector<std::uint32_t> dwords(count + 1);
  for (const Piece& piece : pieces)
    piece.pattern.copy_out(piece.span, reinterpret_cast<std::byte*>(dwords.data()) + (piece.span.start - at));
  dwords.pop_back();
  return SharedDwords::from(std::move(dwords));
}

Snapshot MachineMemory::snapshot(const View& view, Span span, bool is_kept) const {
  Snapshot taken{span.start};
  for (Location at = span.start; at < span.end; at = taken.pieces.back().span.end) {
    Piece& piece = taken.pieces.emplace_back(piece_at(view, {at, span.end}));
    if (is_kept) piece.pattern.own(piece.span);
  }
  for_each_doubt(view, span, [&taken](Span part, const Site& by) { taken.doubts.emplace_back(part, by); });
  return taken;
}

void MachineMemory::put(const View& view, Span span, const Pattern& pattern, const Stamp& stamp) {
  doubted_.erase(span);
  while (span.size() != 0) {
    const std::optional<MappedMemory::Extent> extent = view.find(span.start);
    if (!extent || (!extent->is_writable && !extent->is_sparse)) return;
    const Span part = span.within(Span::of(span.start, extent->size));
    span.start = part.end;
    if (extent->is_sparse) continue;
    const bool is_live = extent->bytes != nullptr;
    if (is_live && part.size() > 8) {
      written_.erase(part);
    } else {
      Pattern kept = pattern;
      kept.own(part);
      written_.assign(part, {std::move(kept), stamp});
    }
    has_own_values_ |= !is_live;
    if (is_live && pattern.is_known()) pattern.copy_out(part, extent->bytes);
    if (is_live && !pattern.is_known()) doubted_.assign(part, stamp.writer);
  }
}

void MachineMemory::put(const View& view, Span span, const Snapshot& from, const Stamp& stamp) {
  const std::uint64_t shift = span.start - from.start;
  for (const Piece& piece : from.pieces) {
    Pattern pattern = piece.pattern;
    pattern.origin += shift;
    put(view, piece.span.moved(shift), pattern, stamp);
  }
  for (const auto& [part, by] : from.doubts) doubted_.assign(part.moved(shift), by);
}

bool MachineMemory::apply(const View& view, const Write& write, const Site& writer) {
  const Stamp stamp{writer, tick(), write.is_signal};
  const Span span = write.span;
  if (const auto* pattern = std::get_if<Pattern>(&write.content)) {
    put(view, span, *pattern, stamp);
  } else if (std::holds_alternative<Write::Copy>(write.content)) {
    const Span source = write.source();
    put(view, span, snapshot(view, source, source.overlaps(span)), stamp);
    // Nothing says in which order an engine copies.
    if (source.overlaps(span) && source.start != span.start) doubted_.assign(span, writer);
  } else if (const auto* taken = std::get_if<Snapshot>(&write.content)) {
    put(view, span, *taken, stamp);
  } else if (const auto* atomic = std::get_if<Write::Atomic>(&write.content)) {
    const Reading old = read(view, span.start, mask_of(Bytes{span.size()}));
    const auto result = atomic_result(atomic->operation, old.value, atomic->operand, atomic->compare);
    put(view, span, result ? Pattern{span.start, *result, 8} : Pattern{}, stamp);
    const bool needs_old = !atomic_result(atomic->operation, std::nullopt, atomic->operand, atomic->compare);
    if (old.is_doubted && needs_old) doubted_.assign(span, *old.writer);
  } else if (const auto* what = std::get_if<Store>(&write.content);
             what != nullptr && span.size() >= 8 && view.mapped != nullptr &&
             view.mapped->measure(*what, Address{span.start})) {
    doubted_.erase({span.start, span.start + 8});
    written_.assign({span.start, span.start + 8}, {{}, stamp});
  } else {
    doubted_.assign(span, writer);
  }
  if (!has_own_values_ && written_.size() > kMostLiveWriters) written_.clear();
  if (written_.size() + doubted_.size() <= kMostRanges) return true;
  written_.clear();
  doubted_.clear();
  doubt_all(writer);
  return false;
}

void MachineMemory::doubt_all(const Site& writer) {
  all_doubted_ = Stamp{writer, tick()};
  unsettle();
}

void MachineMemory::forget(Span span) {
  written_.erase(span);
  doubted_.erase(span);
}

}  // namespace pm4::machine
