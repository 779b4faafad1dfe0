#include "capture/tap/chunks.hpp"

#include <cstring>

#include "capture/tap/system.hpp"

namespace pm4::tap {
namespace {

/// AMDGPU_CHUNK_ID_CP_GFX_SHADOW, which older headers lack.
constexpr std::uint32_t kShadowChunk = 0x0a;

// Far more than a driver sends. They keep a wild count from becoming a huge allocation.
constexpr std::uint32_t kMaxChunks = 1 << 12;
constexpr std::uint32_t kMaxChunkDwords = 1 << 16;

struct Chunk {
  std::uint32_t id;
  std::vector<std::uint32_t> dwords;
};

iovec at(std::uint64_t pointer, std::size_t size) { return {reinterpret_cast<void*>(pointer), size}; }

std::vector<Chunk> copy_chunks(const drm_amdgpu_cs_in& request) {
  if (request.num_chunks > kMaxChunks) return {};
  std::vector<std::uint64_t> pointers(request.num_chunks);
  std::vector<iovec> from{at(request.chunks, std::span{pointers}.size_bytes())};
  std::vector<iovec> to{{pointers.data(), from[0].iov_len}};
  if (!copy_from_program(from, to)) return {};

  std::vector<drm_amdgpu_cs_chunk> headers(pointers.size());
  from.clear();
  to.clear();
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    from.push_back(at(pointers[i], sizeof headers[i]));
    to.push_back({&headers[i], sizeof headers[i]});
  }
  if (!copy_from_program(from, to)) return {};

  std::vector<Chunk> chunks;
  from.clear();
  to.clear();
  for (const drm_amdgpu_cs_chunk& header : headers) {
    if (header.length_dw > kMaxChunkDwords) continue;
    Chunk& chunk = chunks.emplace_back(Chunk{header.chunk_id, std::vector<std::uint32_t>(header.length_dw)});
    from.push_back(at(header.chunk_data, std::span{chunk.dwords}.size_bytes()));
    to.push_back({chunk.dwords.data(), from.back().iov_len});
  }
  return copy_from_program(from, to) ? chunks : std::vector<Chunk>{};
}

template <class T>
std::vector<T> entries_of(const Chunk& chunk) {
  std::vector<T> entries(std::span{chunk.dwords}.size_bytes() / sizeof(T));
  if (!entries.empty()) std::memcpy(entries.data(), chunk.dwords.data(), std::span{entries}.size_bytes());
  return entries;
}

void add_ib(const Chunk& chunk, Submit& submit) {
  const auto entries = entries_of<drm_amdgpu_cs_chunk_ib>(chunk);
  if (entries.empty()) return;
  const drm_amdgpu_cs_chunk_ib& ib = entries.front();
  // In a gang, the job of the last IB leads.
  submit.submission.engine = engine_of_ip(ib.ip_type);
  submit.submission.queue_index = ib.ring;
  submit.roots.push_back({.engine = submit.submission.engine,
                          .va = Address{ib.va_start},
                          .size = to_dwords(Bytes{ib.ib_bytes}),
                          .is_preamble = (ib.flags & AMDGPU_IB_FLAG_PREAMBLE) != 0,
                          .is_constant_engine = (ib.flags & AMDGPU_IB_FLAG_CE) != 0});
}

void add_dependencies(const Chunk& chunk, std::vector<Dependency>& dependencies) {
  for (const auto& entry : entries_of<drm_amdgpu_cs_chunk_dep>(chunk)) {
    dependencies.push_back({engine_of_ip(entry.ip_type), entry.ctx_id, entry.ring, entry.handle});
  }
}

void add_sync_objects(const Chunk& chunk, std::vector<SyncPoint>& points) {
  for (const std::uint32_t handle : chunk.dwords) points.push_back({handle});
}

/// Drivers send binary sync objects in timeline chunks too, with point 0.
void add_timeline_points(const Chunk& chunk, std::vector<SyncPoint>& points) {
  for (const auto& entry : entries_of<drm_amdgpu_cs_chunk_syncobj>(chunk)) {
    points.push_back(
        {entry.handle, entry.point != 0 ? std::optional<std::uint64_t>{entry.point} : std::nullopt});
  }
}

}  // namespace

Engine engine_of_ip(std::uint32_t ip_type) {
  if (ip_type == AMDGPU_HW_IP_GFX) return Engine::Gfx;
  if (ip_type == AMDGPU_HW_IP_COMPUTE) return Engine::Compute;
  if (ip_type == AMDGPU_HW_IP_DMA) return Engine::Sdma;
  return ip_type <= AMDGPU_HW_IP_VCN_JPEG ? Engine::Video : Engine::Other;
}

void read_chunks(const drm_amdgpu_cs_in& request, Submit& submit) {
  Submission& submission = submit.submission;
  submission.context = request.ctx_id;
  for (const Chunk& chunk : copy_chunks(request)) {
    switch (chunk.id) {
      case AMDGPU_CHUNK_ID_IB: add_ib(chunk, submit); break;
      case AMDGPU_CHUNK_ID_DEPENDENCIES:
      case AMDGPU_CHUNK_ID_SCHEDULED_DEPENDENCIES: add_dependencies(chunk, submission.dependencies); break;
      case AMDGPU_CHUNK_ID_SYNCOBJ_IN: add_sync_objects(chunk, submission.waits); break;
      case AMDGPU_CHUNK_ID_SYNCOBJ_OUT: add_sync_objects(chunk, submission.signals); break;
      case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT: add_timeline_points(chunk, submission.waits); break;
      case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL: add_timeline_points(chunk, submission.signals); break;
      // The firmware restores the registers that the last submission left, so this one need not set them.
      case kShadowChunk: submission.is_whole = false; break;
      default: break;
    }
  }
  for (Root& root : submit.roots) {
    if (root.engine == submission.engine) root.engine.reset();
  }
}

}  // namespace pm4::tap
