#include "report/call_arguments.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <string>

#include "support/text.hpp"

namespace pm4::api {
namespace {

constexpr std::size_t kBriefElements = 8;
constexpr std::uint64_t kAllOnes32 = 0xffffffff;
constexpr std::uint64_t kAllOnes64 = ~std::uint64_t{0};

bool is_blank(const Value& value) {
  switch (value.kind()) {
    case ValueKind::Enum: return value.enum_name().empty() && value.number() == 0;
    case ValueKind::Text:
    case ValueKind::Bytes: return value.text().empty();
    case ValueKind::Array: return value.size() == 0;
    case ValueKind::Struct: {
      bool is_all_blank = true;
      value.for_each_member(
          [&](auto /*name*/, const Value& member) { is_all_blank = is_all_blank && is_blank(member); });
      return is_all_blank;
    }
    default: return value.number() == 0;
  }
}

/// The length of an array shows in the array.
bool is_length_of_array(const Type& parent, std::string_view name, const Value& value) {
  const auto member = std::ranges::find(parent.members, name, &Member::name);
  return value.kind() == ValueKind::Unsigned && name.ends_with("Count") &&
         member + 1 < parent.members.end() && member[1].shape == Shape::Array && name != "instanceCount";
}

/// "image-view" for VkImageView, "swapchain" for VkSwapchainKHR and "mem" for cl_mem.
std::string type_of_handle(std::string_view name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  if (name.starts_with("Vk")) name.remove_prefix(2);
  if (name.starts_with("cl_")) name.remove_prefix(3);
  while (!name.empty() && is_upper(name.back())) name.remove_suffix(1);
  std::string type;
  for (const char c : name) {
    if (is_upper(c) && !type.empty()) type += '-';
    type += c == '_' ? '-' : c;
  }
  return render([&](Output& out) { out << UserText{to_lower(type)}; });
}

class TextWriter {
 public:
  TextWriter(Output& out, Detail detail) : out_(out), is_brief_(detail == Detail::Brief) {}

  void value(const Value& value) {
    switch (value.kind()) {
      case ValueKind::Null: out_ << "null"; break;
      case ValueKind::Unsigned: unsigned_number(value.number()); break;
      case ValueKind::Signed: out_ << value.signed_number(); break;
      case ValueKind::Float: out_ << value.real(); break;
      case ValueKind::Bool: out_ << (value.number() != 0 ? "true" : "false"); break;
      case ValueKind::Address: out_ << Address{value.number()}; break;
      case ValueKind::Pointer: out_ << "pointer"; break;
      case ValueKind::Enum: enumerant(value); break;
      case ValueKind::Flags: flags(value); break;
      case ValueKind::Handle: write_handle(out_, value); break;
      case ValueKind::Text: quoted(value.text()); break;
      case ValueKind::Bytes: bytes(value.text()); break;
      case ValueKind::Struct:
        out_ << '{';
        members(value, is_brief_);
        out_ << '}';
        break;
      case ValueKind::Array: array(value); break;
    }
  }

  void members(const Value& parent, bool skips_blanks) {
    std::string_view separator;
    parent.for_each_member([&](std::string_view name, const Value& member) {
      if (is_brief_) {
        const bool is_scalar = member.kind() == ValueKind::Unsigned || member.kind() == ValueKind::Signed ||
                               member.kind() == ValueKind::Float || member.kind() == ValueKind::Bool;
        if ((skips_blanks || !is_scalar) && is_blank(member)) return;
        if (is_length_of_array(*parent.type(), name, member)) return;
        if (name == "int32" && parent.type_name() == "VkClearColorValue") return;
        if (name.ends_with("QueueFamilyIndex") && member.number() == kAllOnes32) return;
      }
      out_ << separator << name << '=';
      if (name == "pNext") out_ << member.type_name();
      value(member);
      separator = ", ";
    });
  }

 private:
  /// VK_WHOLE_SIZE, VK_REMAINING_MIP_LEVELS and the like read better as C spells them.
  void unsigned_number(std::uint64_t number) {
    if (is_brief_ && (number == kAllOnes32 || number == kAllOnes64)) {
      out_ << "~0";
    } else {
      out_ << number;
    }
  }

  void name(const Value& of, std::string_view name) {
    if (is_brief_ && name.starts_with(of.type()->tag)) {
      name.remove_prefix(of.type()->tag.size());
      const std::size_t bit =
          of.type_name().find("Flag") != std::string_view::npos ? name.rfind("_BIT") : std::string_view::npos;
      name = name.substr(0, bit);
    }
    out_ << name;
  }

  void enumerant(const Value& value) {
    if (value.enum_name().empty()) {
      out_ << value.number();
    } else {
      name(value, value.enum_name());
    }
  }

  void flags(const Value& value) {
    if (value.number() == 0) return enumerant(value);
    std::string_view separator;
    for (const std::string_view flag : value.flag_names()) {
      out_ << separator;
      name(value, flag);
      separator = "|";
    }
    if (value.unnamed_flags() != 0) out_ << separator << Hex{value.unnamed_flags()};
  }

  void quoted(std::string_view text) { out_ << '"' << UserText{text} << '"'; }

  /// As dwords, which is how they appear in packets.
  void bytes(std::string_view data) {
    out_ << '[';
    for (std::size_t at = 0; at < data.size(); at += 4) {
      if (at != 0) out_ << ", ";
      if (is_brief_ && at == 4 * kBriefElements) {
        out_ << "... " << data.size() << " bytes";
        break;
      }
      std::uint32_t dword = 0;
      std::memcpy(&dword, data.data() + at, std::min<std::size_t>(4, data.size() - at));
      out_ << Hex{dword};
    }
    out_ << ']';
  }

  void array(const Value& all) {
    std::size_t count = 0;
    out_ << '[';
    all.for_each_element([&](const Value& element) {
      if (is_brief_ && count >= kBriefElements) return;
      if (count++ != 0) out_ << ", ";
      value(element);
    });
    if (count < all.size()) out_ << ", ... " << all.size() << " in all";
    out_ << ']';
  }

  Output& out_;
  bool is_brief_;
};

/// Each process has commands of its own, so this also stands for the schema that the arguments are read by.
/// No Output outlives a trace that it prints.
std::uint64_t identity_of(const Command& command) { return reinterpret_cast<std::uintptr_t>(&command); }

using Names = std::map<std::uint64_t, std::string_view>;

std::string hex_digits_of(std::string_view bytes) {
  return render([bytes](Output& out) {
    for (const char byte : bytes) out.hex_digits(static_cast<std::uint8_t>(byte), 2);
  });
}

void write_json(JsonWriter& json, const Value& value, Names& names) {
  switch (value.kind()) {
    case ValueKind::Null: json.value(std::nullopt); break;
    case ValueKind::Unsigned: json.value(value.number()); break;
    case ValueKind::Signed: json.value(value.signed_number()); break;
    case ValueKind::Float: json.value(static_cast<double>(value.real())); break;
    case ValueKind::Bool: json.value(value.number() != 0); break;
    case ValueKind::Address: json.value(Address{value.number()}); break;
    case ValueKind::Pointer: json.value(Hex{value.number()}); break;
    case ValueKind::Handle:
      json.value(Hex{value.number()});
      if (!value.text().empty()) names.emplace(value.number(), value.text());
      break;
    case ValueKind::Enum:
      value.enum_name().empty() ? json.value(value.number()) : json.value(value.enum_name());
      break;
    case ValueKind::Flags:
      json.begin_array();
      for (const std::string_view name : value.flag_names()) json.value(name);
      if (value.unnamed_flags() != 0) json.value(value.unnamed_flags());
      json.end_array();
      break;
    case ValueKind::Text: json.value(value.text()); break;
    case ValueKind::Bytes: json.value(hex_digits_of(value.text())); break;
    case ValueKind::Struct:
      json.begin_object();
      if (!value.type()->tag.empty()) json.member("sType", value.type()->tag);
      value.for_each_member(
          [&](std::string_view name, const Value& member) { write_json(json.key(name), member, names); });
      json.end_object();
      break;
    case ValueKind::Array:
      json.begin_array();
      value.for_each_element([&](const Value& element) { write_json(json, element, names); });
      json.end_array();
      break;
  }
}

}  // namespace

void write_handle(Output& out, const Value& handle, bool shows_type) {
  const std::optional<std::uint64_t> ordinal = handle.ordinal();
  if (!handle.text().empty()) {
    out << '"' << UserText{handle.text()} << '"';
  } else if (handle.number() == 0) {
    out << "null";
  } else if (!ordinal) {
    out << Hex{handle.number()};
  } else {
    out << (shows_type ? type_of_handle(handle.type_name()) : "") << '#' << *ordinal;
  }
}

void write_value(Output& out, const Value& value, Detail detail) { TextWriter{out, detail}.value(value); }

void write_arguments(Output& out, const Call& call, Detail detail) {
  out.cached(call.stored_arguments(), identity_of(call.command()) << 1 | (detail == Detail::Full ? 1 : 0),
             [&] { TextWriter{out, detail}.members(call.args(), false); });
}

void write_json(JsonWriter& json, const Value& value) {
  Names names;
  write_json(json, value, names);
}

void write_json_members(JsonWriter& json, const Call& call) {
  json.cached(call.stored_arguments(), identity_of(call.command()), [&] {
    Names names;
    json.member("name", call.name()).key("args").begin_object();
    call.args().for_each_member(
        [&](std::string_view name, const Value& member) { write_json(json.key(name), member, names); });
    json.end_object();
    if (names.empty()) return;
    json.key("object_names").begin_object();
    for (const auto& [handle, name] : names) {
      json.member(render([number = handle](Output& out) { out << Hex{number}; }), name);
    }
    json.end_object();
  });
}

}  // namespace pm4::api
