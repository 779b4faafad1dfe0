#pragma once

// What the typed packets and registers are made of.

#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <pm4/detail/raw_value.hpp>
#include <pm4/units.hpp>

namespace pm4 {
// The builders have a namespace of their own so that their many short names cannot clash with internal ones.
inline namespace builders {

/// A member of a typed packet or register. It keeps all 64 bits of what it is given, so that a value that
/// does not fit is refused and never cut short, and it knows whether it was given at all.
template <class T>
struct Value : detail::HasRawValue {
  constexpr Value() = default;

  template <std::integral Number>
    requires(sizeof(Number) <= 8 && (std::integral<T> || std::same_as<T, Address>))
  constexpr Value(Number number)
      : HasRawValue{{static_cast<std::uint64_t>(number), detail::Presence::Given}} {}

  /// The high bits are filled in as drivers write them.
  constexpr Value(Address address)
    requires std::same_as<T, Address>
      : Value(address.sign_extended()) {}

  constexpr Value(RegisterOffset offset)
    requires std::same_as<T, RegisterOffset>
      : HasRawValue{{offset.dword, detail::Presence::Given}} {}

  template <std::same_as<T> Enum>
    requires std::is_enum_v<Enum>
  constexpr Value(Enum name) : HasRawValue{{static_cast<std::uint64_t>(name), detail::Presence::Given}} {}

  template <std::floating_point Real>
    requires std::same_as<T, float>
  constexpr Value(Real real)
      : HasRawValue{{detail::float_bits(static_cast<double>(real)), detail::Presence::Given}} {}

  constexpr bool has_value() const { return raw.is_given(); }
  /// Throws Error if there is none, as for a field that does not apply to a decoded packet.
  constexpr T value() const {
    if (!has_value()) detail::throw_no_value();
    if constexpr (std::same_as<T, float>) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(raw.bits));
    } else if constexpr (std::same_as<T, RegisterOffset>) {
      return {static_cast<std::uint32_t>(raw.bits)};
    } else {
      return static_cast<T>(raw.bits);
    }
  }
  constexpr T value_or(T otherwise) const { return has_value() ? value() : otherwise; }
};

/// A register field with named values. The tables do not name them all, so it takes a number too.
template <class Enum>
struct NamedValue : detail::HasRawValue {
  constexpr NamedValue() = default;
  constexpr NamedValue(Enum name)
      : HasRawValue{{static_cast<std::uint64_t>(name), detail::Presence::Named}} {}
  template <std::integral Number>
  constexpr NamedValue(Number number) : HasRawValue{Value<std::uint32_t>{number}.raw} {}
};

/// A register and the bits to write to it.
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
