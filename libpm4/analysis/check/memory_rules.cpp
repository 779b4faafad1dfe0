#include "analysis/check/memory_rules.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "api/vulkan/resources.hpp"
#include "trace/calls/mapping.hpp"

namespace pm4::lint {
namespace {

using spec::Access;

/// A copy can span many mappings of a sparse resource. Those past this many are taken on trust.
constexpr int kMostMappingsOfAccess = 16;
constexpr std::size_t kMostUpperHalves = 64;

std::string describe_use(const Context& context, const AddressUse& use) {
  if (!use.size) return fmt::format("{} is {}", use.name, context.describe(use.va));
  return fmt::format("{} names {} bytes at {}", use.name, use.size->count, context.describe(use.va));
}

/// Why a bad address may do no harm.
std::string_view doubt_of(const Step& step, const AddressUse& use) {
  if (use.source == AddressUse::Source::Register && !use.name.starts_with("COMPUTE_PGM")) {
    return "other state may keep the register from being used";
  }
  if (step.packet.category() == Category::State) return "no later packet may use the address";
  return step.is_conditional ? "the packet may be skipped" : "";
}

}  // namespace

bool MemoryRules::begin_submission() {
  const BufferMap* buffers = context_->device().buffers.get();
  if (buffers != nullptr && buffers->entries().empty()) buffers = nullptr;
  if (std::exchange(buffers_, buffers) != buffers && buffers != nullptr) mappings_.emplace(*buffers);
  return buffers_ != nullptr;
}

/// The mapping that holds an address now, or null.
const BufferMap::Entry* MemoryRules::find(Address va) { return mappings_->find(va, context_->index()); }

/// Whether one mapping holds all of an access, and allows it.
bool MemoryRules::is_plainly_mapped(const AddressUse& use) {
  const BufferMap::Entry* entry = find(use.va);
  return entry != nullptr && use.va.value() + use.size.value_or(Bytes{1}).count <= entry->end() &&
         (!use.writes() || entry->is_writable());
}

/// Whether it is mapped once the low bits, which may hold a swizzle, are taken away.
bool MemoryRules::is_mapped_unswizzled(AddressUse use) {
  for (unsigned bits = 1; bits <= use.swizzle_bits; ++bits) {
    use.va = Address{use.va.value() >> bits << bits};
    if (is_plainly_mapped(use)) return true;
  }
  return false;
}

bool MemoryRules::is_writable(Address va) {
  const BufferMap::Entry* entry = buffers_ != nullptr ? find(va) : nullptr;
  return entry != nullptr && entry->is_writable();
}

std::optional<Address> MemoryRules::early_end(Address va, Bytes size) {
  if (buffers_ == nullptr) return std::nullopt;
  std::uint64_t at = va.value();
  for (int i = 0; i < kMostMappingsOfAccess && at < va.value() + size.count; ++i) {
    const BufferMap::Entry* entry = find(Address{at});
    if (entry == nullptr) return i == 0 ? std::nullopt : std::optional{Address{at}};
    at = entry->end();
  }
  return std::nullopt;
}

void MemoryRules::check_root(const Ib& ib, const Place& place) {
  if (buffers_ == nullptr || !ib.va || ib.size.count == 0 || ib.kind() != Root::Kind::Ib) return;
  check_mapping(
      place, {.va = *ib.va, .size = to_bytes(ib.size), .access = Access::Read, .name = "the submission"}, {});
}

void MemoryRules::visit(const Step& step, const Effects& effects) {
  for (const AddressUse& use : effects.addresses) {
    const bool is_null = use.va == Address{};
    if (use.access == Access::None) continue;
    // A ring's addresses are the kernel's, which can start at 0.
    if ((buffers_ == nullptr && !is_null) || step.ib->kind() == Root::Kind::Ring) continue;
    if (use.evidence() != Evidence::Exact) continue;
    if (buffers_ != nullptr && is_plainly_mapped(use)) {
      if (effects.launch && effects.launch->indices != Indices::Own &&
          use.source == AddressUse::Source::Field)
        check_arguments(step, use);
      continue;
    }
    if (buffers_ != nullptr && is_mapped_unswizzled(use)) continue;
    if (buffers_ != nullptr && is_wait_for_no_backend(effects, use)) {
      if (Finding* finding = context_->add(Rule::DriverQuirk, step)) {
        finding->message =
            "the virtual device has no render backend, so RADV waits 4 GiB past its occlusion query";
      }
    } else if (buffers_ != nullptr) {
      check_mapping(place_of(step), use, doubt_of(step, use));
    } else if (Finding* finding = context_->add(Rule::NullAddress, step)) {
      finding->message = fmt::format("{} is 0", use.name);
    }
  }
}

/// The address of a destroyed indirect buffer stays mapped if its memory lives on, or was given to another.
void MemoryRules::check_arguments(const Step& step, const AddressUse& use) {
  const Session& session = context_->session();
  const std::size_t submission = context_->index();
  if (!session.trace().calls || !context_->is_enabled(Rule::FreedAddress)) return;
  const Located now = session.resources().find(use.va, submission, Resource::Type::Buffer);
  if (now && !now.is_freed && now.resource->type == Resource::Type::Buffer) return;
  const std::shared_ptr<const CallMapping> mapping = session.calls_of(submission);
  const MappedCall* call = mapping->writer_of(step.id.index);
  if (call == nullptr) return;
  const std::string_view argument = use.name == "count_addr" ? "countBuffer" : "buffer";
  const Resource* buffer = vulkan::resource_of(session.resources(), call->call.args()[argument], submission);
  if (buffer == nullptr || !buffer->is_freed_at(submission) || !buffer->overlaps(use.va, Bytes{1})) return;
  if (Finding* finding = context_->add(Rule::FreedAddress, step, use.va.value())) {
    finding->message = fmt::format("{}, but the call's buffer there was destroyed before submission {}",
                                   describe_use(*context_, use), *buffer->freed_before);
  }
}

/// RADV waits on the last dword of the last backend's counts. With no backend, that offset is -4 in 32 bits.
bool MemoryRules::is_wait_for_no_backend(const Effects& effects, const AddressUse& use) {
  constexpr std::uint64_t kWrappedOffset = 0xfffffffc;
  constexpr std::uint64_t kIsWritten = 0x80000000;
  return context_->device().is_virtual && effects.sync && effects.sync->poll &&
         effects.sync->poll->reference == kIsWritten && find(use.va) == nullptr &&
         find(Address{use.va.value() - kWrappedOffset}) != nullptr;
}

void MemoryRules::check_mapping(const Place& place, const AddressUse& use, std::string_view doubt) {
  const std::uint64_t end = use.va.value() + use.size.value_or(Bytes{1}).count;
  std::uint64_t at = use.va.value();
  for (int i = 0; i < kMostMappingsOfAccess && at < end; ++i) {
    const BufferMap::Entry* entry = find(Address{at});
    if (entry == nullptr) {
      report_absent(place, use, Address{at}, doubt);
      return;
    }
    if (use.writes() && !entry->is_writable() && !entry->is_sparse()) {
      if (Finding* finding = context_->add(Rule::WriteToReadOnly, place, use.va.value(), doubt)) {
        finding->message = fmt::format("{}, but the {} bytes at {:#x} are mapped read-only",
                                       describe_use(*context_, use), entry->size.count, entry->va.value());
      }
      return;
    }
    at = entry->end();
  }
}

void MemoryRules::report_absent(const Place& place, const AddressUse& use, Address absent,
                                std::string_view doubt) {
  const std::uint64_t subject = use.va.value();
  if (absent != use.va) {
    if (Finding* finding = context_->add(Rule::UnmappedAddress, place, subject, doubt)) {
      finding->message =
          fmt::format("{}, but mapped memory ends at {:#x}", describe_use(*context_, use), absent.value());
    }
  } else if (const BufferMap::Entry* freed = buffers_->find(absent, context_->index())) {
    if (Finding* finding = context_->add(Rule::FreedAddress, place, subject, doubt)) {
      finding->message = fmt::format("{}, but the {} bytes at {:#x} were unmapped before submission {}",
                                     describe_use(*context_, use), freed->size.count, freed->va.value(),
                                     *freed->freed_before);
    }
  } else if (const auto meant = use.source == AddressUse::Source::Register && use.access == Access::Execute
                                    ? unshifted(use.va)
                                    : std::nullopt) {
    if (Finding* finding = context_->add(Rule::AddressNotShifted, place, subject)) {
      finding->message =
          fmt::format("{} leads to {:#x}, which is not mapped; it holds the low bits of {:#x}, which is",
                      use.name, use.va.value(), meant->value());
    }
  } else if (Finding* finding = context_->add(Rule::UnmappedAddress, place, subject, doubt)) {
    finding->message = describe_use(*context_, use) + ", where nothing is mapped";
  }
}

/// The mapped address whose low 32 bits are in the low register of a shader's address, if there is one.
std::optional<Address> MemoryRules::unshifted(Address va) {
  constexpr std::uint64_t kShaderAlignment = 256;
  const std::uint64_t low = va.value() / kShaderAlignment & UINT32_MAX;
  if (low % kShaderAlignment != 0) return std::nullopt;
  const auto [known, is_new] = upper_halves_.try_emplace(buffers_);
  std::vector<std::uint64_t>& halves = known->second;
  for (std::size_t i = 0; is_new && i < buffers_->entries().size() && halves.size() < kMostUpperHalves; ++i) {
    const std::uint64_t half = buffers_->entries()[i].va.value() >> 32;
    if (std::ranges::find(halves, half) == halves.end()) halves.push_back(half);
  }
  for (const std::uint64_t half : halves) {
    if (const Address meant{half << 32 | low}; find(meant) != nullptr) return meant;
  }
  return std::nullopt;
}

}  // namespace pm4::lint
