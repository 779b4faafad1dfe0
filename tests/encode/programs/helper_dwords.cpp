// Prints what a helper writes: helper_dwords GPU QUEUE fence|timestamp|wait|flush|compute|graphics
// [FLAG | NAME=NUMBER]...

#include <cstdio>
#include <map>
#include <string>

#include <pm4/helpers.hpp>
#include <pm4/state_helpers.hpp>

namespace {

void write(pm4::CommandStream& cs, const std::string& helper, std::map<std::string, std::uint64_t> given) {
  const auto address = [&](const char* name) {
    return given.contains(name) ? pm4::Value<pm4::Address>{pm4::Address{given[name]}}
                                : pm4::Value<pm4::Address>{};
  };
  if (helper == "fence")
    signal_fence(cs, {.address = address("address"),
                      .value = given["value"],
                      .scratch = address("scratch"),
                      .write_back_caches = given.contains("write_back")});
  if (helper == "compute") set_default_compute_state(cs);
  if (helper == "graphics") {
    const auto number = [&](const char* name) { return static_cast<std::uint32_t>(given[name]); };
    set_default_graphics_state(cs, {.rings = address("rings")});
    set_color_target(cs,
                     {.address = address("target"), .width = number("width"), .height = number("height")});
    set_vertex_shader(cs, {.address = address("vs"), .vgprs = number("vgprs")});
    set_pixel_shader(cs, {.address = address("ps"), .vgprs = number("vgprs")});
  }
  if (helper == "timestamp")
    write_timestamp(cs, {.address = address("address"), .scratch = address("scratch")});
  if (helper == "wait") wait_on_memory(cs, {.address = address("address"), .value = given["value"]});
  if (helper != "flush") return;
  flush_caches(cs, {.wait_for_vertex_shaders = given.contains("vs"),
                    .wait_for_pixel_shaders = given.contains("ps"),
                    .wait_for_compute_shaders = given.contains("cs"),
                    .flush_color = given.contains("colour"),
                    .flush_depth = given.contains("depth"),
                    .invalidate_instruction = given.contains("instruction"),
                    .invalidate_scalar = given.contains("scalar"),
                    .invalidate_vector = given.contains("vector"),
                    .write_back_l2 = given.contains("write_back_l2"),
                    .invalidate_l2 = given.contains("l2"),
                    .fence_address = address("address"),
                    .fence_value = 1,
                    .scratch = address("scratch")});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words{argv, argv + argc};
  pm4::CommandStream cs{pm4::find_gpu(words.at(1)).value(),
                        words.at(2) == "gfx" ? pm4::Queue::Gfx : pm4::Queue::Compute};
  std::map<std::string, std::uint64_t> given;
  for (std::size_t i = 4; i < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    given[words[i].substr(0, equals)] =
        equals == std::string::npos ? 1 : std::stoull(words[i].substr(equals + 1), nullptr, 0);
  }
  write(cs, words.at(3), given);
  for (const std::uint32_t dword : cs.dwords()) std::printf("%08x\n", dword);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
