#include "cp/machine/machine_text.hpp"

#include <array>

#include "codec/sync_text.hpp"
#include "cp/waits.hpp"

namespace pm4::machine {
namespace {

void write_found(Output& out, const Stuck& stuck, const SiteWriter& other) {
  const Observed& found = stuck.found;
  if (!can_pass(*stuck.poll)) {
    out << ", which no value passes";
  } else if (!found.value) {
    out << "; what is there is not known";
  } else if (found.writer) {
    other(out << "; " << Hex{*found.value} << " is there, from ", *found.writer);
  } else {
    out << "; " << Hex{*found.value} << " is there, which no packet wrote";
  }
}

}  // namespace

void write_site(Output& out, const Site& site) {
  if (site.name.empty()) {
    out << "IB " << site.root;
  } else {
    out.styled(Style::Name, site.name) << " at dword " << site.offset.count;
  }
  if (site.va) out << " (" << *site.va << ')';
}

void write_stuck(Output& out, const Stuck& stuck, Generation generation, const SiteWriter& other) {
  switch (stuck.cause) {
    case Stuck::Cause::Poll:
      write_poll(out << "waits until ", *stuck.poll, generation);
      return write_found(out, stuck, other);
    case Stuck::Cause::Counter:
      if (stuck.poll->function == CompareFunction::Greater) {
        out << "waits until the constant engine is ahead of the draw engine";
      } else {
        out << "waits until the constant engine is less than " << stuck.poll->reference << " ahead";
      }
      out << "; its lead is " << static_cast<std::int64_t>(*stuck.found.value);
      return;
    case Stuck::Cause::Rewind: out << "waits until its valid bit is set, and nothing can write it"; return;
    case Stuck::Cause::Loop: out << "jumps back without end"; break;
    case Stuck::Cause::LongLoop:
      out << "still jumps after " << kMostRounds << " rounds or " << kMaxRepeatedWork.count
          << " dwords, which are the limits";
      break;
    case Stuck::Cause::TooDeep: out << "calls more than " << kMaxCallDepth << " IBs deep"; return;
    case Stuck::Cause::BadPacket:
      out << "is not a packet that this queue can run; `pm4 check` says why";
      return;
  }
  if (!stuck.poll) return;
  write_poll(out << "; the last condition was ", *stuck.poll, generation);
  write_found(out, stuck, other);
}

void write_fault(Output& out, const Fault& fault) {
  const bool writes = fault.access == spec::Access::Write || fault.access == spec::Access::ReadWrite;
  out << (writes ? "writes " : fault.access == spec::Access::Execute ? "fetches packets from " : "reads ");
  out << fault.address << (fault.is_read_only ? ", which is mapped read-only" : ", which is not mapped");
}

void write_caveat(Output& out, const Caveat& caveat, const SiteWriter& other) {
  const auto subject = [&]() -> Output& {
    return caveat.address ? out << *caveat.address : out << "a value";
  };
  const auto write_cause = [&] {
    if (caveat.other) other(out << " after ", *caveat.other);
  };
  switch (caveat.kind) {
    case Caveat::Kind::Wait:
      out << "is assumed to pass: ";
      subject() << " is not known";
      return write_cause();
    case Caveat::Kind::Condition:
      out << "has an assumed outcome: ";
      subject() << " is not known";
      return write_cause();
    case Caveat::Kind::MissingIb:
      out << "is assumed to finish: its packets are not all known";
      return write_cause();
    case Caveat::Kind::Opaque: out << "is assumed to finish: what it does is not known"; return;
    case Caveat::Kind::GaveUp:
      out << "gives up waiting for ";
      subject();
      return;
    case Caveat::Kind::Stale:
      out << "reads ";
      other(subject() << " before the write of ", *caveat.other);
      out << " has landed";
      return;
    case Caveat::Kind::Overlap:
      out << "may read ";
      other(subject() << " before ", *caveat.other);
      out << " has written it, since no NOP or FENCE stands between them";
      return;
    case Caveat::Kind::Register:
      out << "is assumed to pass: the hardware may change "
          << (caveat.reg.empty() ? "the register" : caveat.reg);
      return;
    case Caveat::Kind::Fetched:
      other(out << "writes over ", *caveat.other);
      out << ", which may have been fetched already";
      return;
    case Caveat::Kind::Overtaken:
      out << "writes ";
      other(subject() << " while ", *caveat.other);
      out << " has yet to access it";
      return;
  }
}

std::string_view name_of(Stuck::Cause cause) {
  constexpr std::array kNames{"poll", "counter", "rewind", "loop", "long-loop", "too-deep", "bad-packet"};
  return kNames[static_cast<std::size_t>(cause)];
}

std::string_view name_of(Caveat::Kind kind) {
  constexpr std::array kNames{"wait",  "condition", "missing-ib", "opaque",  "gave-up",
                              "stale", "overtaken", "fetched",    "overlap", "register"};
  return kNames[static_cast<std::size_t>(kind)];
}

}  // namespace pm4::machine
