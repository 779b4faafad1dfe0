#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

#include <pm4/command_stream.hpp>

namespace pm4::detail {

/// Collects the registers of a helper, and sets them in as few packets as their offsets allow.
class Settings {
 public:
  explicit Settings(Target of) : target(of) {}

  template <TypedRegister... Registers>
  void add(const Registers&... registers) {
    (settings_.push_back(register_setting(target, registers)), ...);
  }
  void add(std::string_view name, std::uint32_t value) {
    settings_.push_back({register_offset(target, name), value});
  }
  void clear(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) add(name, 0);
  }
  void write_to(CommandStream& stream) {
    std::ranges::sort(settings_, {}, &RegisterSetting::offset);
    stream.set(settings_);
  }

  bool is_from(Generation generation) const { return target.generation >= generation; }
  bool is_before(Generation generation) const { return target.generation < generation; }

  const Target target;

 private:
  std::vector<RegisterSetting> settings_;
};

/// Throws Error, with the helper's name, unless the helpers for draws know the target.
void require_graphics(Target target, std::string_view helper);

}  // namespace pm4::detail
