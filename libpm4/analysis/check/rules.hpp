#pragma once

// The rules of the check. docs/check.md gives the fact behind each.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <pm4/check.hpp>

namespace pm4::lint {

enum class Rule : std::uint8_t {
  BadHeader,
  UnknownOpcode,
  WrongLength,
  Overrun,
  LegacyPacket,
  ReservedBits,
  UndefinedValue,
  RegisterCount,
  PacketNotOnGpu,
  PacketNotOnQueue,
  RegisterOutOfSpace,
  RegisterNotOnGpu,
  RegisterNotOnQueue,
  UnknownRegister,
  MisalignedAddress,
  NonCanonicalAddress,
  NullAddress,
  UnmappedAddress,
  FreedAddress,
  WriteToReadOnly,
  AddressNotShifted,
  IbSize,
  IbAlignment,
  IbPadding,
  IbNotValid,
  ChainNotLast,
  CallOnCompute,
  IbNesting,
  IbCycle,
  IbNotSaved,
  SkipIntoPacket,
  SkipPastEnd,
  WaitNeverPasses,
  WaitNotSatisfied,
  EventIndex,
  EventPacket,
  EventNotOnQueue,
  CacheActionIgnored,
  WrongInitiator,
  HazardReadAfterWrite,
  HazardWriteAfterRead,
  HazardWriteAfterWrite,
  StateNotSet,
  UserDataNotSet,
  NullBase,
  WorkgroupSize,
  LdsSize,
  ShaderRegisters,
  ScratchSize,
  CuMask,
  ShaderMismatch,
  PrimitiveType,
  ShaderStages,
  IndexBuffer,
  PixelInputs,
  ExportFormat,
  TargetSize,
  NoEffect,
  OverBudget,
  DriverQuirk,
};
inline constexpr std::size_t kRuleCount = static_cast<std::size_t>(Rule::DriverQuirk) + 1;

struct RuleInfo {
  Rule id;
  std::string_view name;
  Severity severity;
  std::string_view summary;
  std::string_view fix;  ///< Unless a finding has a better one.
};

/// In the order of the enumerators.
std::span<const RuleInfo, kRuleCount> rules();
inline const RuleInfo& info_of(Rule rule) { return rules()[static_cast<std::size_t>(rule)]; }
/// In any letter case. Throws Error with the nearest names.
Rule find_rule(std::string_view name);

}  // namespace pm4::lint
