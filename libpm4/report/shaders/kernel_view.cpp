#include "report/shaders/kernel_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "analysis/state/point.hpp"
#include "api/opencl/calls.hpp"
#include "api/opencl/source.hpp"
#include "report/call_text.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

using opencl::Argument;

/// A step of the compile chain, with its time in a column.
ShaderLine& add_step(ShaderLines& lines, std::string step, std::optional<std::uint64_t> ns) {
  ShaderLine& line = lines.emplace_back(
      ShaderLine::row(std::move(step), fmt::format("{:>9}", ns ? describe_duration(*ns) : "")));
  line.spans.push_back({"  "});
  return line;
}

void add_compile_calls(ShaderLines& lines, const api::HostCall& enqueue,
                       const std::optional<opencl::Definition>& definition) {
  lines.push_back(
      {0, {{fmt::format("compile chain of \"{}\"", opencl::kernel_name(enqueue)), Style::Heading}}});
  for (const api::HostCall* const call : opencl::compile_calls_of(enqueue)) {
    add_compile_call(lines, *call);
    if (definition && definition->program == call)
      lines.back().spans.push_back({fmt::format("; the kernel starts at line {}", definition->line)});
  }
}

/// `numbers` are those of the pipeline and the shader in a survey.
void add_code(ShaderLines& lines, const Trace& trace, const WorkOrigin& origin,
              const PipelineSource* pipeline, const Shader& shader,
              const std::array<std::string, 2>& numbers) {
  if (pipeline != nullptr) {
    for (const PipelineSource::Module& module : pipeline->modules) {
      if (!module.spirv) continue;
      add_step(lines, "SPIR-V", module.duration_ns)
          .spans.push_back({counted(module.spirv->words, "word") + " for Vulkan, entry point \"" +
                            module.entry_point + '"'});
    }
    ShaderLine& line = add_step(lines, "pipeline", pipeline->duration_ns);
    if (is_compiled_for(trace, *origin.enqueue, *pipeline)) {
      line.spans.push_back({numbers[0] + "made only for ", Style::Warning});
      add_host_call(line, *origin.enqueue, origin.enqueue_evidence);
      line.spans.push_back({", which waited for it", Style::Warning});
    } else {
      line.spans.push_back({numbers[0] + "ready before it was needed"});
    }
  }
  ShaderLine& line = add_step(lines, "code", std::nullopt);
  const std::size_t bytes = shader.code.view.dwords.size_bytes();
  line.spans.push_back(
      {numbers[1] + describe_place(shader) + (bytes == 0 ? "" : ", " + counted(bytes, "byte"))});
  if (origin.enqueue_evidence != Evidence::Exact) line.spans.push_back({" (inferred)", Style::Warning});
}

void add_run(ShaderLines& lines, const Trace& trace, const char* step, const api::HostCall& enqueue) {
  const std::optional<std::uint64_t> busy = trace.calls->ties().calls[enqueue.id].busy_ns;
  if (!busy) return;
  ShaderLine& line = add_step(lines, step, busy);
  line.spans.push_back({"on the implementation's thread, for "});
  add_host_call(line, enqueue);
}

template <class T>
std::string number_in(std::string_view bytes) {
  T value{};
  if (bytes.size() != sizeof value) return {};
  std::memcpy(&value, bytes.data(), sizeof value);
  return fmt::format("{}", +value);
}

/// By its type where that is a scalar, and else in hex.
std::string describe_value(const Argument& argument) {
  const std::string_view type = std::string_view{argument.type}.substr(argument.type.rfind(' ') + 1);
  const std::string_view bytes = argument.bytes;
  std::string text;
  if (type == "float" || type == "double") {
    text = number_in<float>(bytes) + number_in<double>(bytes);
  } else if (argument.type.find("unsigned") != std::string::npos || type == "uchar" || type == "ushort" ||
             type == "uint" || type == "ulong") {
    text = number_in<std::uint8_t>(bytes) + number_in<std::uint16_t>(bytes) +
           number_in<std::uint32_t>(bytes) + number_in<std::uint64_t>(bytes);
  } else if (type == "char" || type == "short" || type == "int" || type == "long") {
    text = number_in<std::int8_t>(bytes) + number_in<std::int16_t>(bytes) + number_in<std::int32_t>(bytes) +
           number_in<std::int64_t>(bytes);
  }
  if (!text.empty()) return text;
  return render([&](Output& out) { api::write_value(out, argument.set_by->call.args()["arg_value"]); });
}

std::string describe_argument(const Argument& argument) {
  switch (argument.kind) {
    case Argument::Kind::Unset: return "not seen to be set";
    case Argument::Kind::Value: return describe_value(argument);
    case Argument::Kind::Local: return counted(argument.size.value_or(Bytes{}).count, "byte") + " of LDS";
    case Argument::Kind::Pointer:
      return argument.va > Address{} ? fmt::format("SVM at {:#x}", argument.va->value()) : "null";
    default: break;
  }
  const std::string name = '"' + std::string{argument.memory.text()} + '"';
  return argument.va ? fmt::format("{} at {:#x}", name, argument.va->value()) : name;
}

std::string describe_route(const Argument& argument) {
  std::string descriptor = argument.binding ? fmt::format("binding {}", *argument.binding) : "a descriptor";
  if (argument.set) descriptor = fmt::format("set {}, {}", *argument.set, descriptor);
  switch (argument.route) {
    case Argument::Route::Unknown: break;
    case Argument::Route::Memory: return fmt::format("byte {} <- s{}", argument.offset.count, argument.sgpr);
    case Argument::Route::ConstantBuffer:
      return fmt::format("byte {} <- {} <- s{}", argument.offset.count, descriptor, argument.sgpr);
    case Argument::Route::Descriptor: return fmt::format("{} <- s{}", descriptor, argument.sgpr);
    case Argument::Route::PushConstant:
      return fmt::format("push constant at byte {} = s{}", argument.offset.count, argument.sgpr);
  }
  return "not found";
}

}  // namespace

void add_host_call(ShaderLine& line, const api::HostCall& call, Evidence evidence) {
  line.spans.push_back(
      {.text = fmt::format("#{} {}", call.id, call.call.name()), .style = Style::Call, .call = call.id});
  if (evidence != Evidence::Exact) line.spans.push_back({" (inferred)", Style::Call});
}

void add_compile_call(ShaderLines& lines, const api::HostCall& call) {
  const api::Value args = call.call.args();
  const std::string_view source = args["source"].text();
  const bool is_build = static_cast<bool>(args["options"]);
  const char* const step = is_build             ? "build"
                           : args["parameters"] ? "kernel"
                           : args["il"]         ? "SPIR-V"
                           : args["lengths"]    ? "binary"
                                                : "source";
  ShaderLine& line =
      add_step(lines, step, call.end_ns ? std::optional{*call.end_ns - call.start.ns} : std::nullopt);
  add_host_call(line, call);
  std::string text;
  if (!source.empty())
    text = ", " + counted(std::ranges::count(source, '\n') + (source.ends_with('\n') ? 0 : 1), "line");
  if (args["il"]) text = ", " + counted(args["length"].number() / 4, "word");
  if (args["lengths"]) text = ", " + counted(args["lengths"].at(0).number(), "byte");
  if (!args["options"].text().empty()) text = fmt::format(" with \"{}\"", args["options"].text());
  if (args["pfn_notify"]) text += "; it may have gone on after the call returned";
  line.spans.push_back({std::move(text)});
  if (call.status != 0)
    line.spans.push_back({"; it failed with " + describe_status(call.status), Style::Error});
}

std::string describe_range(const api::HostCall& enqueue, const Grid& grid,
                           const std::optional<Extent>& workgroup) {
  const opencl::NdRange range = opencl::NdRange::of(enqueue);
  std::string text = std::to_string(range.global[0]);
  for (std::size_t axis = 1; axis < range.dimensions; ++axis)
    text += fmt::format(" x {}", range.global[axis]);
  text += text == "1" ? " work-item" : " work-items";
  if (!grid.workgroups) return text + "; the grid is " + describe(grid, std::nullopt);
  const auto sizes = [](const Extent& of) { return fmt::format("{} x {} x {}", of[0], of[1], of[2]); };
  const bool is_part =
      workgroup && !std::ranges::equal(range.workgroups({(*workgroup)[0], (*workgroup)[1], (*workgroup)[2]}),
                                       *grid.workgroups);
  text += (is_part ? ", partly in " : " in ") + sizes(*grid.workgroups) + " workgroups";
  if (workgroup) text += " of " + sizes(*workgroup) + (range.local ? "" : " (the implementation's choice)");
  return grid.waves ? text + ", " + counted(*grid.waves, "wave") : text;
}

void add_compile_chain(ShaderLines& lines, const Trace& trace, const Kernel& kernel,
                       const ShaderSurvey& survey) {
  add_compile_calls(lines, *kernel.first_enqueue, opencl::definition_of(*kernel.first_enqueue));
  for (const auto& [use, dispatches] : kernel.codes) {
    add_code(
        lines, trace, use.origin, use.pipeline ? &survey.pipelines[*use.pipeline].source : nullptr,
        survey.shaders[use.shaders[0]].shader,
        {fmt::format("pipeline {}, ", use.pipeline.value_or(0)), fmt::format("shader {}, ", use.shaders[0])});
    lines.back().spans.push_back(
        {fmt::format("; {}, from dispatch:{}", counted(dispatches, "dispatch", "dispatches"), use.number)});
  }
  add_run(lines, trace, "first run", *kernel.first_enqueue);
  if (kernel.later_busy_ns)
    add_step(lines, "later runs", kernel.later_busy_ns)
        .spans.push_back({"the median of " + std::to_string(kernel.enqueues - 1)});
}

void add_compile_chain(ShaderLines& lines, const Trace& trace, const Work& work) {
  constexpr std::size_t kMostLines = 40;
  if (work.origin.enqueue == nullptr || work.shaders.empty()) return;
  const std::optional<opencl::Definition> definition = opencl::definition_of(*work.origin.enqueue);
  add_compile_calls(lines, *work.origin.enqueue, definition);
  add_code(lines, trace, work.origin, work.pipeline ? &*work.pipeline : nullptr, work.shaders[0].shader, {});
  add_run(lines, trace, "this run", *work.origin.enqueue);
  std::string_view rest = definition ? definition->text : "";
  for (std::size_t count = 0; !rest.empty() && count <= kMostLines; ++count) {
    std::string text{rest.substr(0, rest.find('\n'))};
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    std::erase(text, '\r');
    std::ranges::replace(text, '\t', ' ');
    lines.push_back({2,
                     {{fmt::format("{:>4}  ", definition->line + count), Style::Dim},
                      {count == kMostLines ? "..." : text}}});
  }
}

void add_submit_chain(ShaderLines& lines, const Work& work) {
  const api::HostCall* const enqueue = work.origin.enqueue;
  if (enqueue == nullptr || work.shaders.empty() || !work.grid) return;
  lines.push_back(
      {0, {{fmt::format("submit chain of \"{}\"", opencl::kernel_name(*enqueue)), Style::Heading}}});
  ShaderLine& line = lines.emplace_back(ShaderLine::row("enqueue", ""));
  add_host_call(line, *enqueue, work.origin.enqueue_evidence);
  if (work.origin.call != enqueue->id) {
    line.spans.push_back({" -> "});
    add_call(line, work.origin);
  }
  line.spans.push_back({" -> "});
  line.spans.push_back({.text = std::string{work.origin.packet}, .packet = work.origin.id});
  lines.push_back(ShaderLine::row(
      "NDRange", describe_range(*enqueue, *work.grid, work.shaders[0].shader.resources.workgroup_size)));
  add_arguments(lines, work.arguments);
}

void add_arguments(ShaderLines& lines, std::span<const Argument> arguments) {
  if (arguments.empty()) return;
  const std::size_t heading = lines.size();
  lines.push_back({2, {{"arg"}, {"parameter"}, {"set by"}, {"value"}, {"reaches the shader as (inferred)"}}});
  for (ShaderLine::Span& span : lines.back().spans) span.style = Style::Dim;
  for (const Argument& argument : arguments) {
    ShaderLine::Span set_by{.style = Style::Call};
    if (argument.set_by != nullptr)
      set_by = {
          .text = fmt::format("#{}", argument.set_by->id), .style = Style::Call, .call = argument.set_by->id};
    lines.push_back({2,
                     {{std::to_string(&argument - arguments.data())},
                      {std::string{trim(argument.type + ' ' + argument.name)}},
                      set_by,
                      {describe_argument(argument)},
                      {describe_route(argument)}}});
  }
  const std::span table = std::span{lines}.subspan(heading);
  for (std::size_t column = 0; column + 1 < table[0].spans.size(); ++column) {
    std::size_t width = 0;
    for (const ShaderLine& row : table) width = std::max(width, row.spans[column].text.size() + 2);
    for (ShaderLine& row : table) row.spans[column].width = width;
  }
}

void add_completion(ShaderLines& lines, const Trace& trace, const Completion& completion) {
  const Submission& submission = trace.submissions()[completion.submission];
  std::string fence = fmt::format("submission {}", completion.submission);
  if (submission.sequence) fence += fmt::format(", number {} of its queue", *submission.sequence);
  if (completion.fence) {
    fence += render([&](Output& out) {
      out << ", whose " << completion.submit->call.name() << " signals "
          << (completion.timeline_value ? "semaphore " : "fence ");
      api::write_handle(out, completion.fence, false);
      if (completion.timeline_value) out << " = " << *completion.timeline_value;
    });
  }
  lines.push_back(ShaderLine::row("waits for", fence + " (inferred)"));
  if (!completion.signal) {
    lines.push_back(ShaderLine::row(
        "signal", "the end-of-pipe write that the kernel adds in its own ring, which is not captured"));
    return;
  }
  const Completion::Signal& signal = *completion.signal;
  ShaderLine& line = lines.emplace_back(ShaderLine::row("signal", "packet:" + to_string(signal.id) + ' '));
  line.spans.push_back({.text = std::string{signal.name}, .packet = signal.id});
  line.spans.push_back({fmt::format(
      " writes {}to {:#x}", signal.value ? fmt::format("{} ", *signal.value) : "", signal.va.value())});
}

void write_kernel_record(JsonWriter& json, const Trace& trace, const Kernel& kernel,
                         const ShaderSurvey& survey) {
  const api::HostCall& first = *kernel.first_enqueue;
  const std::optional<opencl::Definition> definition = opencl::definition_of(first);
  json.begin_record("kernel").member("name", unless_empty(opencl::kernel_name(first)));
  json.member("line", definition ? std::optional{definition->line} : std::nullopt)
      .key("compiled_by")
      .begin_array();
  for (const api::HostCall* const call : opencl::compile_calls_of(first)) {
    json.begin_object().member("command", call->id).member("name", call->call.name());
    json.member("duration_ns", call->end_ns ? std::optional{*call->end_ns - call->start.ns} : std::nullopt)
        .end_object();
  }
  json.end_array().member("enqueues", kernel.enqueues).member("first_enqueue", first.id);
  json.member("first_busy_ns", trace.calls->ties().calls[first.id].busy_ns)
      .member("later_busy_ns", kernel.later_busy_ns);
  json.key("code").begin_array();
  for (const auto& [use, dispatches] : kernel.codes) {
    json.begin_object()
        .member("shader", use.shaders[0])
        .member("va", survey.shaders[use.shaders[0]].shader.va);
    json.member("dispatches", dispatches).member("first_dispatch", use.number);
    json.member("evidence", name_of(use.origin.enqueue_evidence)).member("pipeline", use.pipeline);
    if (use.pipeline) {
      const PipelineSource& pipeline = survey.pipelines[*use.pipeline].source;
      json.member("pipeline_ns", pipeline.duration_ns);
      const api::HostCall& enqueue = *use.origin.enqueue;
      json.member("delayed",
                  is_compiled_for(trace, enqueue, pipeline) ? std::optional{enqueue.id} : std::nullopt);
      if (!pipeline.modules.empty() && pipeline.modules[0].spirv)
        json.member("spirv_words", pipeline.modules[0].spirv->words)
            .member("spirv_ns", pipeline.modules[0].duration_ns);
    }
    json.end_object();
  }
  json.end_array().end_record();
}

void write_argument_records(JsonWriter& json, const api::HostCall& enqueue,
                            std::span<const Argument> arguments) {
  constexpr std::array kKinds{"unset", "value", "buffer", "image", "pointer", "local"};
  constexpr std::array kRoutes{"unknown", "memory", "constant-buffer", "descriptor", "push-constant"};
  for (const Argument& argument : arguments) {
    json.begin_record("argument").member("command", enqueue.id).member("index", &argument - arguments.data());
    json.member("name", unless_empty(argument.name)).member("declared", unless_empty(argument.type));
    json.member("type", kKinds[static_cast<std::size_t>(argument.kind)]);
    json.member("set_by", argument.set_by != nullptr ? std::optional{argument.set_by->id} : std::nullopt);
    json.member("text", describe_argument(argument)).member("resource", unless_empty(argument.memory.text()));
    json.member("size", argument.size).member("va", argument.va);
    json.member("route", kRoutes[static_cast<std::size_t>(argument.route)]);
    if (argument.route != Argument::Route::Unknown) {
      json.member("sgpr", argument.sgpr).member("set", argument.set).member("binding", argument.binding);
      if (argument.route != Argument::Route::Descriptor) json.member("byte_offset", argument.offset);
      json.member("evidence", name_of(Evidence::Inferred));
    }
    json.end_record();
  }
}

}  // namespace pm4
