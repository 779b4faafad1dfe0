#include "capture/layer/encoder.hpp"

#include <cstring>
#include <utility>

namespace pm4::layer {
namespace {

/// A pNext chain is cut here, which leaves room for its structs within the depth that the reader allows.
constexpr unsigned kMaxChainDepth = 48;

template <class T>
T load(const void* place) {
  T value;
  std::memcpy(static_cast<void*>(&value), place, sizeof value);
  return value;
}

std::uint64_t load_unsigned(const void* place, std::size_t size) {
  switch (size) {
    case 4: return load<std::uint32_t>(place);
    case 8: return load<std::uint64_t>(place);
    case 2: return load<std::uint16_t>(place);
    default: return load<std::uint8_t>(place);
  }
}

/// Puts the sign in bit 0.
std::uint64_t zigzag(std::int64_t value) {
  return static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
}

std::uint64_t load_number(const Type& type, const void* place) {
  const std::uint64_t bits = load_unsigned(place, type.size);
  if (type.kind != Kind::Signed) return bits;
  const std::size_t unused = 64 - 8 * std::size_t{type.size};
  return zigzag(static_cast<std::int64_t>(bits << unused) >> unused);
}

}  // namespace

void Encoder::write_arguments(FieldWriter& out, Slot slot, const void* arguments) {
  const Type& type = kArguments[static_cast<std::size_t>(slot)];
  // Draws and dispatches, which come by the thousand, have so few plain numbers that their length is one
  // byte.
  constexpr std::size_t kMostNumbers = 12;
  if (!type.has_only_dwords || type.members.size() > kMostNumbers)
    return write_any_arguments(out, type, arguments);
  char* const length = out.room(1 + kMostNumbers * FieldWriter::kMaxNumberSize);
  char* end = length + 1;
  for (const Member& member : type.members) {
    const auto bits = load<std::uint32_t>(static_cast<const char*>(arguments) + member.offset);
    const bool is_signed = kTypes[member.type].kind == Kind::Signed;
    end = FieldWriter::put(end, is_signed ? zigzag(static_cast<std::int32_t>(bits)) : bits);
  }
  *length = static_cast<char>(end - length - 1);
  out.extend_to(end);
}

[[gnu::noinline]] void Encoder::write_any_arguments(FieldWriter& out, const Type& type,
                                                    const void* arguments) {
  arguments_.clear();
  write(arguments_, type, arguments, 0);
  out.text(arguments_.bytes());
}

std::vector<std::shared_ptr<const Entry>> Encoder::take_references() {
  seen_.clear();
  return std::exchange(references_, {});
}

void Encoder::write(FieldWriter& out, const Type& type, const void* value, unsigned depth) {
  switch (type.kind) {
    case Kind::Struct:
      for (const Member& member : type.members) write_member(out, member, value, depth + 1);
      break;
    case Kind::Handle: write_handle(out, type.object_type, load_unsigned(value, type.size)); break;
    default: out.number(load_number(type, value));
  }
}

void Encoder::write_member(FieldWriter& out, const Member& member, const void* parent, unsigned depth) {
  const Type& type = kTypes[member.type];
  const char* place = static_cast<const char*>(parent) + member.offset;
  if (member.shape == Shape::Value) return write(out, type, place, depth);

  const std::uint64_t count = member.count != nullptr ? member.count(parent) : 1;
  if (member.indirections != 0) place = load<const char*>(place);
  if (count == kIgnored || place == nullptr || (member.shape == Shape::Chain && depth > kMaxChainDepth)) {
    out.number(0);
  } else if (member.shape == Shape::Chain) {
    const std::uint16_t index = type_of_struct(load<VkStructureType>(place));
    write(out.number(index + 1U), kTypes[index], place, depth);
  } else if (type.kind == Kind::Text) {
    out.number(1).text({place, member.count != nullptr ? strnlen(place, count) : std::strlen(place)});
  } else if (type.kind == Kind::Bytes) {
    out.number(1).text({place, count});
  } else if (member.shape == Shape::Optional) {
    write(out.number(1), type, place, depth);
  } else {
    const bool holds_pointers = member.indirections == 2;
    const std::size_t natural = holds_pointers ? sizeof(void*) : type.size;
    const std::size_t stride = member.stride != nullptr ? member.stride(parent) : natural;
    out.number(count + 1);
    for (std::uint64_t i = 0; i < count; ++i, place += stride) {
      write(out, type, holds_pointers ? load<const char*>(place) : place, depth);
    }
  }
}

void Encoder::write_handle(FieldWriter& out, VkObjectType type, std::uint64_t handle) {
  SeenHandle& seen = seen_[handle];
  if (seen.type != type && handle != 0) {
    Objects::Known known = objects_.find(type, handle);
    seen = {type, known.creation ? known.creation->id : 0, known.stored_name()};
    if (known.creation) references_.push_back(std::move(known.creation));
  }
  out.number(handle).number(seen.object).text(seen.name);
}

}  // namespace pm4::layer
