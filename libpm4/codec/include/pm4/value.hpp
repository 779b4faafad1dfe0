#pragma once

// What the typed packets and registers are made of.

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include <pm4/units.hpp>

namespace pm4 {
namespace build_detail {

enum class Presence : std::uint64_t { Omitted, Given, Named };

struct RawValue {
  std::uint64_t bits = 0;
  Presence presence = Presence::Omitted;

  constexpr bool is_given() const { return presence != Presence::Omitted; }
};

constexpr std::uint64_t sign_extended(Address address) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(address.value() << 16) >> 16);
}

/// A number beyond a float's range keeps its 64 bits, and so is refused as too wide.
constexpr std::uint64_t float_bits(double real) {
  const double size = real < 0 ? -real : real;
  const bool overflows =
      size > double{std::numeric_limits<float>::max()} && size <= std::numeric_limits<double>::max();
  return overflows ? std::bit_cast<std::uint64_t>(real)
                   : std::bit_cast<std::uint32_t>(static_cast<float>(real));
}

}  // namespace build_detail

inline namespace builders {

/// A member of a typed packet or register. It keeps all 64 bits of what it is given, so that a value that
/// does not fit is refused and never cut short, and it knows whether it was given at all.
template <class T>
struct Value {
  build_detail::RawValue raw;

  constexpr Value() = default;

  template <std::integral Number>
    requires(sizeof(Number) <= 8 && (std::integral<T> || std::same_as<T, Address>))
  constexpr Value(Number number) : raw{static_cast<std::uint64_t>(number), build_detail::Presence::Given} {}

  /// The high bits are filled in as drivers write them.
  constexpr Value(Address address)
    requires std::same_as<T, Address>
      : Value(build_detail::sign_extended(address)) {}

  constexpr Value(RegisterOffset offset)
    requires std::same_as<T, RegisterOffset>
      : raw{offset.dword, build_detail::Presence::Given} {}

  template <std::same_as<T> Enum>
    requires std::is_enum_v<Enum>
  constexpr Value(Enum name) : raw{static_cast<std::uint64_t>(name), build_detail::Presence::Given} {}

  template <std::floating_point Real>
    requires std::same_as<T, float>
  constexpr Value(Real real)
      : raw{build_detail::float_bits(static_cast<double>(real)), build_detail::Presence::Given} {}
};

/// A register field with named values. The tables do not name them all, so it takes a number too.
template <class Enum>
struct NamedValue {
  build_detail::RawValue raw;

  constexpr NamedValue() = default;
  constexpr NamedValue(Enum name) : raw{static_cast<std::uint64_t>(name), build_detail::Presence::Named} {}
  template <std::integral Number>
  constexpr NamedValue(Number number) : raw{Value<std::uint32_t>{number}.raw} {}
};

struct RegisterSetting {
  RegisterOffset offset;
  std::uint32_t value = 0;

  friend constexpr bool operator==(RegisterSetting, RegisterSetting) = default;
};

/// The flags of a type-3 header.
struct HeaderBits {
  /// Run only if the condition of SET_PREDICATION holds.
  bool predicate = false;
  /// The shader-type bit. By default it is set for dispatches.
  std::optional<bool> compute{};
  /// By default it is set for the register-pair packets of a graphics queue.
  std::optional<bool> reset_filter_cam{};
};

}  // namespace builders
}  // namespace pm4
