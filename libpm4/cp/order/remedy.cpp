#include "cp/order/remedy.hpp"

#include <algorithm>

#include <pm4/command_stream.hpp>
#include <pm4/error.hpp>
#include <pm4/helpers.hpp>

#include "codec/assembly/disassembler.hpp"
#include "support/text.hpp"

namespace pm4 {
namespace {

constexpr Address kFencePlaceholder{0xfe0000};
constexpr Address kScratchPlaceholder{0xfd0000};

CacheFlush flush_for(const SyncSteps& steps) {
  const CacheSet caches = steps.write_back | steps.invalidate;
  return {
      .wait_for_vertex_shaders = steps.wait == WorkKind::VertexShaders,
      .wait_for_pixel_shaders = steps.wait == WorkKind::PixelShaders || steps.wait == WorkKind::TargetWrites,
      .wait_for_compute_shaders = steps.wait == WorkKind::ComputeShaders,
      .flush_color = caches.has(Cache::Colour),
      .flush_depth = caches.has(Cache::Depth),
      .invalidate_instruction = caches.has(Cache::Instruction),
      .invalidate_scalar = caches.has(Cache::Scalar),
      .invalidate_vector =
          caches.has(Cache::Vector) || (caches.has(Cache::Gl1) && !caches.has(Cache::Scalar)),
      .write_back_l2 = steps.write_back.has(Cache::L2),
      .invalidate_l2 = steps.invalidate.has(Cache::L2),
      .fence_address = kFencePlaceholder,
      .fence_value = 1,
      .scratch = kScratchPlaceholder};
}

void append_statement(std::string& line, std::string_view statement) {
  if (!line.empty()) line += "; ";
  line += statement;
}

void name_placeholder(std::string& line, Address placeholder, std::string_view name) {
  const std::string number = render([placeholder](Output& out) { out << placeholder; });
  for (std::size_t at = line.find(number); at != std::string::npos; at = line.find(number))
    line.replace(at, number.size(), name);
}

}  // namespace

std::string packets_for(const SyncSteps& steps, Target target) {
  if (target.queue == Queue::Sdma) return "NOP";
  CommandStream stream{target};
  try {
    flush_caches(stream, flush_for(steps));
  } catch (const Error&) {
    return {};
  }
  const std::string text =
      render([&](Output& out) { write_statements(out, DwordView{stream.dwords()}, target); });
  std::string line =
      steps.wait == WorkKind::CpDma ? "DMA_DATA src_addr=0 dst_addr=0 byte_count=0 cp_sync=1" : "";
  // A statement goes on in lines that are indented.
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view piece = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(piece.size() + 1, rest.size()));
    if (piece.starts_with(' ')) {
      line.append(" ").append(trim(piece));
    } else {
      append_statement(line, piece);
    }
  }
  if (steps.pfp_sync && line.find("PFP_SYNC_ME") == std::string::npos) append_statement(line, "PFP_SYNC_ME");
  name_placeholder(line, kFencePlaceholder, "FENCE");
  name_placeholder(line, kScratchPlaceholder, "SCRATCH");
  return line;
}

}  // namespace pm4
