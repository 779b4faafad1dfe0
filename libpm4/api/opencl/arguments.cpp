#include "api/opencl/arguments.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "api/opencl/calls.hpp"
#include "api/opencl/source.hpp"

namespace pm4::opencl {
namespace {

using Kind = Argument::Kind;
using Route = Argument::Route;

constexpr std::size_t kMostArguments = 1024;
constexpr std::size_t kLargestBlock = 4096;

void read_value(Argument& argument, const api::HostCall& set) {
  const api::Value args = set.call.args();
  const api::Value value = args["arg_value"];
  argument.set_by = &set;
  argument.memory = args["memobj"];
  if (argument.memory) {
    const api::HostCall* const maker = maker_of(argument.memory);
    const api::Value made = maker != nullptr ? maker->call.args() : api::Value{};
    argument.kind = made["image_format"] ? Kind::Image : Kind::Buffer;
    if (const api::Value size = made["size"] ? made["size"] : made["buffer_create_info"].at(1))
      argument.size = Bytes{size.number()};
  } else if (!args["arg_size"]) {
    argument.kind = Kind::Pointer;
    argument.va = Address{value.number()};
  } else if (value) {
    argument.kind = Kind::Value;
    argument.bytes = value.text();
  } else {
    // A null buffer is set in the same way as 8 bytes of local memory.
    const bool is_null = args["arg_size"].number() == 8 && argument.type.find("local") == std::string::npos;
    argument.kind = is_null ? Kind::Pointer : Kind::Local;
    if (!is_null) argument.size = Bytes{args["arg_size"].number()};
  }
}

/// Rusticl and Clover put the arguments in one block, in order and each at its own alignment. Rusticl leaves
/// out those that the kernel does not use.
class Block {
 public:
  Block(std::span<const Argument> arguments, std::string_view bytes, const PointerScope& scope)
      : arguments_(arguments), bytes_(bytes), scope_(scope), offsets_(arguments.size()) {
    found_ = most_from(0, 0);
    // An argument is placed only if all the best readings agree.
    std::set<std::size_t> ends{0};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      std::set<std::size_t> next_ends;
      std::set<std::optional<std::size_t>> choices;
      for (const std::size_t end : ends) {
        for (const auto& [start, next] : places(i, end)) {
          if (weight(i, start) + most_from(i + 1, next) != most_from(i, end)) continue;
          choices.insert(start);
          next_ends.insert(next);
        }
      }
      if (choices.size() == 1) offsets_[i] = *choices.begin();
      ends = std::move(next_ends);
    }
  }

  /// How well the block fits. 0 if nothing telling is in it.
  std::size_t score() const { return found_ / kTelling; }
  std::optional<std::size_t> offset_of(std::size_t argument) const { return offsets_[argument]; }
  std::uint64_t pointer_at(std::size_t offset) const {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes_.data() + offset, sizeof value);
    return value;
  }

 private:
  /// Zeros and small offsets are everywhere, so they count for little.
  static constexpr std::size_t kTelling = kMostArguments + 1;

  std::size_t weight(std::size_t index, std::optional<std::size_t> start) const {
    if (!start) return 0;
    const Argument& argument = arguments_[index];
    const bool is_telling = argument.kind == Kind::Buffer || argument.va > Address{} ||
                            argument.bytes.find_first_not_of('\0') != std::string_view::npos;
    return is_telling ? kTelling : 1;
  }

  bool is_at(const Argument& argument, std::size_t start) const {
    if (argument.kind == Kind::Value) return bytes_.substr(start).starts_with(argument.bytes);
    if (start + 8 > bytes_.size()) return false;
    const std::uint64_t value = pointer_at(start);
    if (argument.kind == Kind::Buffer) return scope_.is_mapped && scope_.is_mapped(Address{value});
    if (argument.kind == Kind::Local) return value <= 1 << 16;
    return argument.kind == Kind::Pointer && Address{value} == argument.va.value_or(Address{});
  }

  /// Where an argument can start after `end`, or that it is left out, each with the next end.
  std::vector<std::pair<std::optional<std::size_t>, std::size_t>> places(std::size_t index,
                                                                         std::size_t end) const {
    std::vector<std::pair<std::optional<std::size_t>, std::size_t>> all{{std::nullopt, end}};
    const Argument& argument = arguments_[index];
    const std::size_t size = argument.kind == Kind::Value ? argument.bytes.size() : 8;
    // The alignment of a struct is not known, but it divides the size.
    for (std::size_t alignment = std::min<std::size_t>(size & (0 - size), 128); alignment > 0;
         alignment /= 2) {
      const std::size_t start = (end + alignment - 1) / alignment * alignment;
      if (start <= bytes_.size() && is_at(argument, start)) all.emplace_back(start, start + size);
      if (all.size() > 1 || argument.kind != Kind::Value) break;
    }
    // Clover gives the offset of local memory in a dword.
    if (argument.kind == Kind::Local && all.size() == 1 && end % 4 == 0 && end + 4 <= bytes_.size() &&
        bytes_.substr(end + 2, 2) == std::string_view{"\0\0", 2}) {
      all.emplace_back(end, end + 4);
    }
    return all;
  }

  std::size_t most_from(std::size_t index, std::size_t end) {
    if (index == arguments_.size()) return 0;
    if (const auto known = most_.find({index, end}); known != most_.end()) return known->second;
    std::size_t most = 0;
    for (const auto& [start, next] : places(index, end))
      most = std::max(most, weight(index, start) + most_from(index + 1, next));
    return most_[{index, end}] = most;
  }

  std::span<const Argument> arguments_;
  std::string_view bytes_;
  const PointerScope& scope_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> most_;
  std::vector<std::optional<std::size_t>> offsets_;
  std::size_t found_ = 0;
};

/// As much as the input has, up to `size`.
std::string bytes_at(const radv::ShaderMemory& memory, Address va, std::size_t size) {
  std::string bytes;
  while (bytes.size() < std::min(size, kLargestBlock)) {
    const std::span dword = memory.read(va + Bytes{bytes.size()}, 1);
    if (dword.empty()) break;
    bytes += bytes_of(dword);
  }
  return bytes;
}

void take_route(Argument& argument, Route route, const UserData& data, const Descriptor* descriptor) {
  argument.route = route;
  argument.sgpr = data.sgpr;
  if (data.role == UserData::Role::DescriptorSet) argument.set = data.index;
  if (descriptor != nullptr) argument.binding = descriptor->binding;
}

/// clvk and ANGLE give each buffer a descriptor, in order.
void find_descriptors(std::span<Argument> arguments, std::span<const UserData> user_data,
                      Generation generation) {
  std::vector<Argument> routed{arguments.begin(), arguments.end()};
  auto next = std::ranges::find(routed, Kind::Buffer, &Argument::kind);
  if (next == routed.end()) return;
  for (const UserData& data : user_data) {
    for (const Descriptor& descriptor : data.descriptors) {
      if (next == routed.end() || descriptor.kind != Descriptor::Kind::Buffer) continue;
      const DescriptorFields fields{descriptor, generation};
      if (next->size != Bytes{fields["NUM_RECORDS"].value}) continue;
      take_route(*next, Route::Descriptor, data, &descriptor);
      next->va = fields.address();
      next = std::ranges::find(next + 1, routed.end(), Kind::Buffer, &Argument::kind);
    }
  }
  if (next == routed.end()) std::ranges::move(routed, arguments.begin());
}

void find_block(std::span<Argument> arguments, std::span<const UserData> user_data,
                const radv::ShaderMemory& memory) {
  std::size_t room = 0;
  for (const Argument& argument : arguments) room += 2 * std::max<std::size_t>(argument.bytes.size(), 8);
  const std::vector<Argument> before{arguments.begin(), arguments.end()};
  std::size_t best = 0;
  const auto try_block = [&](Address va, std::size_t size, const UserData& data,
                             const Descriptor* descriptor) {
    const std::string bytes = bytes_at(memory, va, std::min(size, room));
    const Block block{before, bytes, memory.scope};
    if (block.score() <= best) return;
    best = block.score();
    std::ranges::copy(before, arguments.begin());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::optional<std::size_t> offset = block.offset_of(i);
      if (!offset) continue;
      take_route(arguments[i], descriptor != nullptr ? Route::ConstantBuffer : Route::Memory, data,
                 descriptor);
      arguments[i].offset = Bytes{*offset};
      if (arguments[i].kind == Kind::Buffer) arguments[i].va = Address{block.pointer_at(*offset)};
    }
  };
  // A descriptor starts with an address too, so what one leads to is tried first.
  for (const UserData& data : user_data) {
    for (const Descriptor& descriptor : data.descriptors) {
      if (descriptor.kind != Descriptor::Kind::Buffer) continue;
      const DescriptorFields fields{descriptor, memory.generation};
      try_block(fields.address(), fields["NUM_RECORDS"].value, data, &descriptor);
    }
  }
  for (const UserData& data : user_data) {
    if (data.target && data.role != UserData::Role::DescriptorSet)
      try_block(*data.target, room, data, nullptr);
  }
}

void find_push_constants(std::span<Argument> arguments, std::span<const UserData> user_data) {
  for (Argument& argument : arguments) {
    if (argument.kind != Kind::Value || argument.route != Route::Unknown) continue;
    const auto holds = [&](const UserData& data) {
      const std::string_view held = bytes_of(std::span{&data.held.value, 1});
      return data.role == UserData::Role::PushConstant &&
             held.starts_with(argument.bytes.substr(0, held.size()));
    };
    const auto found = std::ranges::find_if(user_data, holds);
    if (std::ranges::count_if(user_data, holds) != 1 ||
        std::ranges::count(arguments, argument.bytes, &Argument::bytes) != 1)
      continue;
    take_route(argument, Route::PushConstant, *found, nullptr);
    argument.offset = Bytes{found->index};
  }
}

}  // namespace

std::vector<Argument> arguments_of(const api::HostCall& enqueue) {
  std::vector<Argument> arguments;
  for (Parameter& parameter : parameters_of(enqueue)) {
    if (arguments.size() < kMostArguments)
      arguments.push_back({std::move(parameter.name), std::move(parameter.type)});
  }
  for (const api::HostCall* const set : enqueue.inputs) {
    const std::uint64_t index = set->call.args()["arg_index"].number();
    if (index >= kMostArguments) continue;
    arguments.resize(std::max<std::size_t>(arguments.size(), index + 1));
    read_value(arguments[index], *set);
  }
  return arguments;
}

void find_routes(std::span<Argument> arguments, std::span<const UserData> user_data,
                 const radv::ShaderMemory& memory) {
  find_block(arguments, user_data, memory);
  const bool has_addresses = std::ranges::any_of(arguments, [](const Argument& each) {
    return each.kind == Kind::Buffer && each.route != Route::Unknown;
  });
  if (!has_addresses) find_descriptors(arguments, user_data, memory.generation);
  find_push_constants(arguments, user_data);
}

}  // namespace pm4::opencl
