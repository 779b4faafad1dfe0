#include "report/run/run_progress.hpp"

#include <algorithm>
#include <vector>

#include "codec/format.hpp"
#include "cp/machine/machine_text.hpp"
#include "cp/shader_resources.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

struct RunShader {
  Stage stage;
  std::optional<Address> va;
  ShaderResources resources;
  std::vector<std::optional<std::uint32_t>> user_data;
};

std::vector<RunShader> shaders_of(Gpu gpu, const machine::LaunchedWork& work) {
  std::vector<RunShader> shaders;
  if (work.packet.language() != Language::Pm4) return shaders;
  StateReader read{work.registers};
  for (std::size_t i = 0; i < kStageCount; ++i) {
    const auto stage = static_cast<Stage>(i);
    const StageRegisters& registers = shader_registers(gpu.generation)[stage];
    if (!registers.address_low || (stage == Stage::Cs) != (work.packet.category() == Category::Dispatch))
      continue;
    if (stage != Stage::Cs && is_stage_on(gpu.generation, stage, read) != true) continue;
    const auto low = read(registers.address_low);
    const auto high = read(registers.address_high);
    RunShader& shader =
        shaders.emplace_back(RunShader{stage, {}, read_resources(gpu, work.packet, stage, read)});
    if (low && high) shader.va = code_address(*low, *high);
    const std::uint32_t count = std::min(shader.resources.user_sgprs.value_or(0), registers.user_data_count);
    for (std::uint32_t n = 0; n < count; ++n)
      shader.user_data.push_back(machine::value_of(work.registers[registers.user_data + n]));
  }
  return shaders;
}

template <class Shown>
void write_values(Output& out, std::span<const std::optional<std::uint32_t>> values) {
  for (const std::optional<std::uint32_t>& value : values) value ? out << ' ' << Shown{*value} : out << " ?";
}

}  // namespace

void write_run_site(Output& out, const Trace& trace, const machine::Site& site) {
  machine::write_site(out, site);
  if (trace.submissions().size() > 1)
    out << " of submission " << site.job << " (" << name_of(site.engine) << ')';
}

void write_run_site(JsonWriter& json, const machine::Site& site) {
  json.member("submission", site.job).member("queue", name_of(site.engine));
  json.member("packet", unless_empty(site.name)).member("offset", site.offset).member("va", site.va);
}

machine::Options RunProgress::options() {
  machine::Options options;
  options.on_work = [this](const machine::LaunchedWork& work, machine::ShaderAccess& /*memory*/) {
    if (is_json_) {
      add_work_record(work);
    } else if (++work_ <= kListedWork || lists_all_) {
      add_work(work);
    }
    return false;
  };
  if (lists_all_)
    options.on_packet = [this](const machine::Site& site, const Packet& packet) { add_packet(site, packet); };
  return options;
}

void RunProgress::add_packet(const machine::Site& site, const Packet& packet) {
  if (is_json_) {
    JsonWriter json{out_};
    write_run_site(json.begin_record("step"), site);
    return json.end_record();
  }
  if (std::exchange(last_job_, std::pair{site.job, site.engine}) != std::pair{site.job, site.engine})
    out_ << Style::Heading << "Submission " << site.job << ", " << name_of(site.engine) << Style::Plain
         << '\n';
  write_packet(out_, packet, {site.offset, site.va, site.caller ? 1U : 0U}, Detail::Brief);
}

void RunProgress::add_work(const machine::LaunchedWork& work) {
  if (!lists_all_) {
    write_run_site(out_, trace_, work.site);
    write_gist(out_, work.packet);
    out_ << '\n';
  }
  if (work.count != 1U) work.count ? out_ << "    count " << *work.count << '\n' : out_ << "    count ?\n";
  if (!work.arguments.empty()) {
    write_values<std::uint32_t>(out_ << "    arguments", work.arguments);
    out_ << '\n';
  }
  for (const RunShader& shader : shaders_of(trace_.device_of(work.site.job).gpu, work)) {
    out_ << "    " << name_of(shader.stage) << " at ";
    shader.va ? out_ << *shader.va : out_ << "an unknown address";
    if (const std::optional<Extent>& size = shader.resources.workgroup_size)
      out_ << ", " << (*size)[0] << " x " << (*size)[1] << " x " << (*size)[2] << " threads";
    if (!shader.user_data.empty()) write_values<Hex>(out_ << ", user data", shader.user_data);
    out_ << '\n';
  }
}

void RunProgress::add_work_record(const machine::LaunchedWork& work) {
  JsonWriter json{out_};
  write_run_site(json.begin_record("work"), work.site);
  json.member("count", work.count).key("arguments").array(work.arguments).key("shaders").begin_array();
  for (const RunShader& shader : shaders_of(trace_.device_of(work.site.job).gpu, work)) {
    json.begin_object().member("stage", name_of(shader.stage)).member("va", shader.va);
    if (shader.resources.workgroup_size) json.key("workgroup_size").array(*shader.resources.workgroup_size);
    json.key("user_data").array(shader.user_data).end_object();
  }
  json.end_array();
  if (!lists_all_) return json.end_record();
  json.key("state").begin_object();
  for (const RegisterOffset offset : work.registers.written()) {
    const spec::Register* named = spec::find_register(work.packet.target(), offset);
    if (named != nullptr && bears_on(space_of(offset), work.packet.category()))
      json.member(named->name, machine::value_of(work.registers[offset]));
  }
  json.end_object().end_record();
}

void RunProgress::finish() {
  if (is_json_) return;
  if (!lists_all_ && work_ > kListedWork)
    out_ << "and " << counted(work_ - kListedWork, "more draw or dispatch", "more draws and dispatches")
         << "; --steps lists all\n";
  if (work_ > 0 || lists_all_) out_ << '\n';
}

}  // namespace pm4
