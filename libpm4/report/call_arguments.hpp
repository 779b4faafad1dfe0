#pragma once

#include "support/json.hpp"
#include "support/output.hpp"
#include "trace/calls/value.hpp"

namespace pm4::api {

enum class Detail : std::uint8_t {
  /// Names lose the start that their type implies, handles with a debug name show just that, members of
  /// structs that are zero or null are left out, and long arrays are cut short.
  Brief,
  Full,
};

/// On one line: `{srcAccessMask=SHADER_WRITE, buffer="sum"}`.
void write_value(Output& out, const Value& value, Detail detail = Detail::Brief);
/// On one line: `groupCountX=4, groupCountY=1, groupCountZ=1`.
void write_arguments(Output& out, const Call& call, Detail detail = Detail::Brief);

/// An enum is its name, flags are an array of names, a handle is a hex string, and bytes are a string of hex
/// digits. What has no name is a number.
void write_json(JsonWriter& json, const Value& value);
/// The members "name" and "args" and, if a handle among them has a debug name, "object_names".
void write_json_members(JsonWriter& json, const Call& call);

/// Its debug name in quotes, or else "image#3", or "#3" after a word that gives the type.
void write_handle(Output& out, const Value& handle, bool shows_type = true);

}  // namespace pm4::api
