#include "analysis/check/rules.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <pm4/error.hpp>

#include "support/suggest.hpp"
#include "support/text.hpp"

namespace pm4 {

std::string_view name_of(Severity severity) {
  static constexpr std::array<std::string_view, 3> kNames = {"note", "warning", "error"};
  return kNames[static_cast<std::size_t>(severity)];
}

namespace lint {
namespace {

constexpr std::array kRules = std::to_array<RuleInfo>({
    {Rule::BadHeader, "bad-header", Severity::Error, "Dwords that start no packet",
     "correct the count of the packet before, or the size of the IB"},
    {Rule::UnknownOpcode, "unknown-opcode", Severity::Error, "An opcode that no source names",
     "correct the opcode, which is bits 15:8 of the header"},
    {Rule::WrongLength, "wrong-length", Severity::Error, "A length that the opcode cannot have",
     "the header's count is the packet's length in dwords, less 2"},
    {Rule::Overrun, "overrun", Severity::Error, "A packet that runs past the end of its IB",
     "correct the header's count, which is the length less 2, or the size of the IB"},
    {Rule::LegacyPacket, "legacy-packet", Severity::Warning, "A type-0 packet, or type-2 padding after GFX7",
     "if this is data, raise the count of the packet before; else use a type-3 packet"},
    {Rule::ReservedBits, "reserved-bits", Severity::Warning, "Bits set that no field has",
     "clear them; a value may be too wide for its field, or shifted for another generation"},
    {Rule::UndefinedValue, "undefined-value", Severity::Error, "A field with a value that has no meaning",
     "choose one of the values that `pm4 explain` lists for the packet"},
    {Rule::RegisterCount, "register-count", Severity::Error,
     "A packed write whose count differs from its pairs",
     "give an even count, and repeat the first register to fill the last pair"},
    {Rule::PacketNotOnGpu, "packet-not-on-gpu", Severity::Error, "A packet of another generation",
     "use a packet that this generation has"},
    {Rule::PacketNotOnQueue, "packet-not-on-queue", Severity::Error, "A packet of the other kind of queue",
     "submit it to the other queue, or leave it out"},
    {Rule::RegisterOutOfSpace, "register-out-of-space", Severity::Error,
     "A write outside the packet's register space",
     "give the offset in dwords from the start of the space, with the packet for that space"},
    {Rule::RegisterNotOnGpu, "register-not-on-gpu", Severity::Warning, "A register of another generation",
     "look up the register's offset on this generation with `pm4 explain`"},
    {Rule::RegisterNotOnQueue, "register-not-on-queue", Severity::Warning,
     "A graphics register on a compute queue", "use the COMPUTE_ registers"},
    {Rule::UnknownRegister, "unknown-register", Severity::Warning, "A register that no table names",
     "check the offset, and that the count does not run past the last register of the block"},
    {Rule::MisalignedAddress, "misaligned-address", Severity::Error,
     "An address that lacks the alignment of its field", "align the address"},
    {Rule::NonCanonicalAddress, "non-canonical-address", Severity::Warning, "An address of more than 48 bits",
     "put the low half first, and the high half as 16 bits or sign-extended"},
    {Rule::NullAddress, "null-address", Severity::Warning, "An access to address 0", "fill in the address"},
    {Rule::UnmappedAddress, "unmapped-address", Severity::Error, "An access to memory that is not mapped",
     "map the buffer before the submission, or correct the address or the size"},
    {Rule::FreedAddress, "freed-address", Severity::Error, "An access to memory that is no longer mapped",
     "keep the buffer mapped until the submission has finished"},
    {Rule::WriteToReadOnly, "write-to-read-only", Severity::Error,
     "A write to memory that is mapped read-only",
     "map the buffer with AMDGPU_VM_PAGE_WRITEABLE, or write elsewhere"},
    {Rule::AddressNotShifted, "address-not-shifted", Severity::Error,
     "A shader's or target's address given in bytes",
     "write the address >> 8 to the low register, and >> 40 to the high one"},
    {Rule::IbSize, "ib-size", Severity::Error, "An IB that is empty, or too long for its size field",
     "give an IB from 1 to 1048575 dwords; leave an empty one out, and split a long one"},
    {Rule::IbAlignment, "ib-alignment", Severity::Warning, "An IB that does not start on a 32-byte boundary",
     "align the start of the IB to 32 bytes"},
    {Rule::IbPadding, "ib-padding", Severity::Note, "An IB whose size is not a multiple of 8 dwords",
     "pad the IB with NOPs, ahead of any chain"},
    {Rule::IbNotValid, "ib-not-valid", Severity::Error, "An IB packet on a compute queue without VALID",
     "set bit 23 of the last dword"},
    {Rule::ChainNotLast, "chain-not-last", Severity::Error, "A chain that does not end its IB",
     "end the IB with the chain and pad ahead of it, or clear the chain bit to call"},
    {Rule::CallOnCompute, "call-on-compute", Severity::Error, "A call from an IB on a compute queue",
     "chain to the IB, or copy its packets in"},
    {Rule::IbNesting, "ib-nesting", Severity::Error, "A call from a called IB, or on GFX6 a chain from one",
     "call each IB from the first level, or copy its packets in"},
    {Rule::IbCycle, "ib-cycle", Severity::Error, "IBs that lead back to themselves with no way out",
     "end the last IB with NOPs in place of a chain that is left from an earlier use"},
    {Rule::IbNotSaved, "ib-not-saved", Severity::Note, "An IB of no packets, which may not be what ran",
     "if this is what ran, check the address, and that the IB is filled in time and kept until it has run"},
    {Rule::SkipIntoPacket, "skip-into-packet", Severity::Error, "A COND_EXEC that ends inside a packet",
     "make exec_count the sum of the lengths of whole packets, headers included"},
    {Rule::SkipPastEnd, "skip-past-end", Severity::Error, "A COND_EXEC that ends beyond its IB",
     "keep the packets that it skips in the same IB"},
    {Rule::WaitNeverPasses, "wait-never-passes", Severity::Error, "A wait that no value can end",
     "correct the mask, the reference or the function; the reference comes before the mask"},
    {Rule::WaitNotSatisfied, "wait-not-satisfied", Severity::Warning,
     "A wait that no packet of the input ends",
     "write a value that passes ahead of the wait, or from another queue or the CPU"},
    {Rule::EventIndex, "event-index", Severity::Error, "An event with the wrong index",
     "set event_index, bits 11:8, to the class of the event"},
    {Rule::EventPacket, "event-packet", Severity::Error, "An event in a packet or form that cannot carry it",
     "use RELEASE_MEM or its forerunners for _TS and _DONE events, and EVENT_WRITE for others"},
    {Rule::EventNotOnQueue, "event-not-on-queue", Severity::Warning, "A graphics event on a compute queue",
     "leave it out; CS_PARTIAL_FLUSH waits for the shaders of a compute queue"},
    {Rule::CacheActionIgnored, "cache-action-ignored", Severity::Warning,
     "Cache actions that the event cannot carry",
     "use an end-of-pipe event such as BOTTOM_OF_PIPE_TS, or act on the caches in an ACQUIRE_MEM after the "
     "wait"},
    {Rule::WrongInitiator, "wrong-initiator", Severity::Warning,
     "A draw or dispatch whose initiator contradicts it",
     "correct the initiator, which is the packet's last dword"},
    {Rule::HazardReadAfterWrite, "hazard-read-after-write", Severity::Warning,
     "A read that may not see an earlier write", "put a barrier between the two"},
    {Rule::HazardWriteAfterRead, "hazard-write-after-read", Severity::Warning,
     "A write that may overtake an earlier read", "put a barrier between the two"},
    {Rule::HazardWriteAfterWrite, "hazard-write-after-write", Severity::Warning,
     "A write that may land before an earlier one", "put a barrier between the two"},
    {Rule::StateNotSet, "state-not-set", Severity::Error,
     "A draw or dispatch that needs state that was never set",
     "set it in each submission, ahead of the first draw or dispatch"},
    {Rule::UserDataNotSet, "user-data-not-set", Severity::Warning, "User SGPRs that were never written",
     "write the user data, or lower USER_SGPR to what the shader takes"},
    {Rule::NullBase, "null-base", Severity::Error, "A shader, target or ring in use at address 0",
     "write the address, shifted as the register takes it, or turn off what uses it"},
    {Rule::WorkgroupSize, "workgroup-size", Severity::Error, "A workgroup of no threads, or of too many",
     "give each axis at least 1 thread, and all three together at most 1024"},
    {Rule::LdsSize, "lds-size", Severity::Error, "More LDS than a workgroup can have",
     "give LDS_SIZE in the chip's granules and not in bytes; `pm4 shaders` shows what it comes to"},
    {Rule::ShaderRegisters, "shader-registers", Severity::Error,
     "Counts of VGPRs or SGPRs that cannot be met",
     "give the counts in granules less 1, as the compiler does for this wave size, or make the workgroup "
     "smaller"},
    {Rule::ScratchSize, "scratch-size", Severity::Error,
     "A shader that has scratch on, and a ring of no size",
     "set WAVES and WAVESIZE for the largest shader, or clear SCRATCH_EN"},
    {Rule::CuMask, "cu-mask", Severity::Error, "A shader that no CU may run",
     "set the bits of the CUs to use; all ones allows any"},
    {Rule::ShaderMismatch, "shader-mismatch", Severity::Warning,
     "Registers that contradict the shader's code",
     "take the registers from the compiler that made the code"},
    {Rule::PrimitiveType, "primitive-type", Severity::Error,
     "No primitive type, or one that the stages cannot take",
     "set VGT_PRIMITIVE_TYPE, to DI_PT_PATCH if and only if tessellation is on"},
    {Rule::ShaderStages, "shader-stages", Severity::Error,
     "Geometry stages that cannot run as they are set up",
     "set the stages as `pm4 state` shows them for a like draw of a driver"},
    {Rule::IndexBuffer, "index-buffer", Severity::Warning,
     "More indices than the buffer has, or an unknown index size",
     "give max_size in indices, and at least index_count"},
    {Rule::PixelInputs, "pixel-inputs", Severity::Error, "Inputs that a pixel shader cannot be given",
     "enable at least one interpolant, in SPI_PS_INPUT_ADDR too, and take the rest from the compiler"},
    {Rule::ExportFormat, "export-format", Severity::Warning, "Exports that differ from what awaits them",
     "give each export that is awaited a format, without gaps, that suits its target's numbers"},
    {Rule::TargetSize, "target-size", Severity::Warning,
     "A target that is too small for the draw, or for its buffer",
     "give the target's size less 1, and keep the scissor and the allocation to that size"},
    {Rule::NoEffect, "no-effect", Severity::Warning, "A draw or dispatch that does nothing",
     "correct the value, or leave the work out"},
    {Rule::OverBudget, "over-budget", Severity::Error, "A frame that does more than --budget allows",
     "see where they come from with 'pm4 stats --by submission' or '--by call'"},
    {Rule::DriverQuirk, "driver-quirk", Severity::Note,
     "A slip that a released driver is known to get away with", "nothing, unless you are writing the driver"},
});
static_assert(std::ranges::is_sorted(kRules, {}, &RuleInfo::id));

}  // namespace

std::span<const RuleInfo, kRuleCount> rules() { return kRules; }

Rule find_rule(std::string_view name) {
  std::vector<std::string_view> names;
  for (const RuleInfo& rule : kRules) {
    if (equal_ignoring_case(rule.name, trim(name))) return rule.id;
    names.push_back(rule.name);
  }
  const std::string nearest = did_you_mean(name, names);
  throw Error{"no rule is named '" + std::string{name} + "'" +
              (nearest.empty() ? "; `pm4 check --list-rules` shows them" : nearest)};
}

}  // namespace lint
}  // namespace pm4
