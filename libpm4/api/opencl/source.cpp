#include "api/opencl/source.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <utility>

#include "api/opencl/calls.hpp"

namespace pm4::opencl {
namespace {

using Tokens = std::span<const std::string_view>;

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Names, numbers and single characters, without comments, literals and the preprocessor's lines.
std::vector<std::string_view> tokens_of(std::string_view rest) {
  std::vector<std::string_view> tokens;
  const auto skip_to = [&](char stop, bool keeps_stop) {
    std::size_t end = 1;
    while (end < rest.size() && rest[end] != stop)
      end += rest[end] != '\\' ? 1 : rest.substr(end, 3) == "\\\r\n" ? 3 : 2;
    rest.remove_prefix(std::min(end + (keeps_stop ? 0 : 1), rest.size()));
  };
  while (!rest.empty()) {
    if (rest.starts_with("/*")) {
      rest.remove_prefix(std::min(rest.find("*/", 2), rest.size() - 2) + 2);
    } else if (rest.starts_with("//") || rest[0] == '#') {
      skip_to('\n', true);
    } else if (rest[0] == '"' || rest[0] == '\'') {
      skip_to(rest[0], false);
    } else {
      const auto length =
          std::max<std::size_t>(std::ranges::find_if_not(rest, is_name_character) - rest.begin(), 1);
      if (std::isspace(static_cast<unsigned char>(rest[0])) == 0) tokens.push_back(rest.substr(0, length));
      rest.remove_prefix(length);
    }
  }
  return tokens;
}

/// The place of the bracket that closes the one at `open`, or the end.
std::size_t closing(Tokens tokens, std::size_t open) {
  const std::string_view close = tokens[open] == "(" ? ")" : "}";
  std::size_t depth = 0;
  for (std::size_t i = open; i < tokens.size(); ++i) {
    if (tokens[i] == tokens[open]) ++depth;
    if (tokens[i] == close && --depth == 0) return i;
  }
  return tokens.size();
}

/// Empty if it has brackets, as a macro or an array does.
Parameter parameter_of(Tokens tokens) {
  const auto is_plain = [](std::string_view token) { return token == "*" || is_name_character(token[0]); };
  if (tokens.size() < 2 || tokens.back() == "*" || !std::ranges::all_of(tokens, is_plain)) return {};
  Parameter parameter{std::string{tokens.back()}};
  for (const std::string_view token : tokens.first(tokens.size() - 1))
    parameter.type.append(parameter.type.empty() || token == "*" ? "" : " ").append(token);
  return parameter;
}

std::vector<Parameter> parameters_in(Tokens list) {
  std::vector<Parameter> parameters;
  for (std::size_t first = 0, end = 0; first < list.size(); first = ++end) {
    for (; end < list.size() && list[end] != ","; ++end) {
      if (list[end] == "(") end = std::min(closing(list, end), list.size() - 1);
    }
    parameters.push_back(parameter_of(list.subspan(first, end - first)));
  }
  return parameters;
}

}  // namespace

std::vector<const api::HostCall*> compile_calls_of(const api::HostCall& enqueue) {
  std::set<const api::HostCall*> found;
  std::vector<const api::HostCall*> open{origin_of_kernel(enqueue)};
  while (!open.empty()) {
    const api::HostCall* const call = open.back();
    open.pop_back();
    if (call == nullptr || !found.insert(call).second) continue;
    open.insert(open.end(), call->inputs.begin(), call->inputs.end());
    const api::Value args = call->call.args();
    open.push_back(maker_of(args["program"]));
    args["input_programs"].for_each_element(
        [&](const api::Value& program) { open.push_back(maker_of(program)); });
  }
  return {found.begin(), found.end()};
}

std::optional<Definition> find_definition(std::string_view source, std::string_view kernel) {
  const std::vector<std::string_view> tokens = tokens_of(source);
  std::optional<Definition> found;
  std::size_t statement = 0;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (tokens[i] == "{") i = closing(tokens, i);
    if (i + 1 >= tokens.size()) break;
    if (tokens[i] == "}" || tokens[i] == ";") statement = i + 1;
    if (tokens[i] != kernel || tokens[i + 1] != "(") continue;
    const std::size_t open = i + 1;
    i = closing(tokens, open);
    if (i + 1 >= tokens.size() || tokens[i + 1] != "{") continue;
    const std::size_t last = closing(tokens, i + 1);
    if (found || last == tokens.size()) return std::nullopt;
    // With no line before it, this wraps to 0.
    const std::size_t start =
        source.rfind('\n', static_cast<std::size_t>(tokens[statement].data() - source.data())) + 1;
    found = {static_cast<std::size_t>(std::ranges::count(source.substr(0, start), '\n')) + 1,
             {source.data() + start, tokens[last].data() + 1},
             parameters_in(Tokens{tokens}.subspan(open + 1, i - open - 1))};
  }
  return found;
}

std::optional<Definition> definition_of(const api::HostCall& enqueue) {
  for (const api::HostCall* const call : compile_calls_of(enqueue)) {
    std::optional<Definition> definition =
        find_definition(call->call.args()["source"].text(), kernel_name(enqueue));
    if (!definition) continue;
    definition->program = call;
    return definition;
  }
  return std::nullopt;
}

std::vector<Parameter> parameters_of(const api::HostCall& enqueue) {
  const api::HostCall* const origin = origin_of_kernel(enqueue);
  std::vector<Parameter> parameters;
  if (origin == nullptr) return parameters;
  origin->call.args()["parameters"].for_each_element([&](const api::Value& each) {
    parameters.push_back({std::string{each["name"].text()}, std::string{each["type"].text()}});
  });
  std::optional<Definition> definition = definition_of(enqueue);
  if (!definition || definition->parameters.size() != parameters.size()) return parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    Parameter& written = definition->parameters[i];
    if (parameters[i].name.empty() || parameters[i].name == written.name) parameters[i] = std::move(written);
  }
  return parameters;
}

}  // namespace pm4::opencl
