#include <amdgpu_drm.h>

#include <cerrno>
#include <cstring>

#include "capture/tap/handlers.hpp"
#include "capture/tap/mapping_collector.hpp"

namespace pm4::tap {
namespace {

std::shared_ptr<Buffer> find_buffer(const Card& card, std::uint32_t handle) {
  const auto lock = hold(Lock::Cards);
  return card.find_buffer(handle);
}

void remove_buffer(Session& session, Card& card, std::uint32_t handle) {
  const std::shared_ptr<Buffer> buffer = find_buffer(card, handle);
  if (!buffer) return;
  buffer->forget_handle();
  if (Listener* const listener = session.listener) listener->on_free(buffer);
  const auto lock = hold(Lock::Cards);
  card.remove_buffer(handle);
}

std::shared_ptr<Buffer> add_buffer(const Call& call, Card& card, BufferInfo info,
                                   std::uint64_t user_memory = 0) {
  // A handle that is still in use shows that the program closed the device and opened it again.
  remove_buffer(call.session, card, info.handle);
  info.id = ++call.session.buffers_made;
  auto buffer = std::make_shared<Buffer>(call.descriptor, info, user_memory);
  const auto lock = hold(Lock::Cards);
  card.add_buffer(buffer);
  return buffer;
}

void add_mapping(const Call& call, Card& card, const drm_amdgpu_gem_va& request) {
  Mapping mapping{Address{request.va_address}, Bytes{request.map_size}, Bytes{request.offset_in_bo},
                  request.flags};
  std::shared_ptr<Buffer> buffer;
  if (!mapping.is_sparse()) {
    buffer = find_buffer(card, request.handle);
    if (!buffer) buffer = add_buffer(call, card, {.handle = request.handle});  // It was imported.
    mapping.buffer = buffer->info();
  }
  {
    const auto lock = hold(Lock::Cards);
    card.map(mapping);
  }
  MappingCollector::on_map(card.key(), mapping);
  if (!buffer) return;
  if (Listener* const listener = call.session.listener) listener->on_map(buffer, mapping);
}

/// What the kernel is asked for in place of the driver's request.
drm_amdgpu_gem_create_in amended(drm_amdgpu_gem_create_in request, const Listener* listener) {
  if (listener != nullptr && listener->reads_often(request)) {
    request.domains = AMDGPU_GEM_DOMAIN_GTT;
    request.domain_flags &= ~std::uint64_t{AMDGPU_GEM_CREATE_CPU_GTT_USWC};
  }
  // Linux 6.1 zeroes new system memory, but VRAM only if it is asked to (amdgpu_bo_create).
  if ((request.domains & AMDGPU_GEM_DOMAIN_VRAM) != 0 &&
      (request.domain_flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS) == 0) {
    request.domain_flags |= AMDGPU_GEM_CREATE_VRAM_CLEARED;
  }
  return request;
}

}  // namespace

int create_buffer(const Call& call) {
  // The answer overwrites the request.
  const auto asked = call.read<drm_amdgpu_gem_create>().in;
  drm_amdgpu_gem_create_in request = asked;
  if (_IOC_SIZE(call.request) >= sizeof request)
    call.on_card(true,
                 [&](const std::shared_ptr<Card>&) { request = amended(asked, call.session.listener); });
  bool is_made = false;
  if (request.domains != asked.domains || request.domain_flags != asked.domain_flags) {
    const int error = errno;
    std::memcpy(call.argument, &request, sizeof request);
    const int result = call.pass_on();
    is_made = result == 0;
    if (!is_made) {
      std::memcpy(call.argument, &asked, sizeof asked);
      if (result == -1 && errno == EINTR) return result;  // The driver asks again.
      // The program must not go without a buffer that it would have had.
      request = asked;
      errno = error;
    }
  }
  if (const int result = is_made ? 0 : call.pass_on()) return result;
  call.on_card(false, [&](const std::shared_ptr<Card>& card) {
    add_buffer(call, *card,
               {.handle = call.read<drm_amdgpu_gem_create>().out.handle,
                .size = Bytes{request.bo_size},
                .domains = static_cast<std::uint32_t>(request.domains),
                .flags = request.domain_flags});
  });
  return 0;
}

int wrap_user_memory(const Call& call) {
  if (const int result = call.pass_on()) return result;
  call.on_card(true, [&](const std::shared_ptr<Card>& card) {
    const auto request = call.read<drm_amdgpu_gem_userptr>();
    add_buffer(call, *card,
               {.handle = request.handle, .size = Bytes{request.size}, .domains = AMDGPU_GEM_DOMAIN_CPU},
               request.addr);
  });
  return 0;
}

int map_for_cpu(const Call& call) {
  const std::uint32_t handle = call.read<drm_amdgpu_gem_mmap>().in.handle;
  if (const int result = call.pass_on()) return result;
  call.on_card(false, [&](const std::shared_ptr<Card>& card) {
    if (const std::shared_ptr<Buffer> buffer = find_buffer(*card, handle)) buffer->is_cpu_mapped = true;
  });
  return 0;
}

int map_for_gpu(const Call& call) {
  if (const int result = call.pass_on()) return result;
  call.on_card(false, [&](const std::shared_ptr<Card>& card) {
    const auto request = call.read<drm_amdgpu_gem_va>();
    if (request.operation == AMDGPU_VA_OP_MAP || request.operation == AMDGPU_VA_OP_REPLACE) {
      return add_mapping(call, *card, request);
    }
    const auto lock = hold(Lock::Cards);
    if (request.operation == AMDGPU_VA_OP_UNMAP) {
      const Address va{request.va_address};
      if (!OwnWork::is_running() || !card->retract(va)) card->unmap(va);
    }
    if (request.operation == AMDGPU_VA_OP_CLEAR)
      card->clear(Address{request.va_address}, Bytes{request.map_size});
  });
  return 0;
}

int close_buffer(const Call& call) {
  // First, since another thread may be given the same handle as soon as the kernel has it back.
  call.on_card(false, [&](const std::shared_ptr<Card>& card) {
    remove_buffer(call.session, *card, call.read<drm_gem_close>().handle);
  });
  return call.pass_on();
}

}  // namespace pm4::tap
