#include "api/vulkan/queue_sync.hpp"

namespace pm4::vulkan {
namespace {

/// Vulkan ignores the value that is given for a binary semaphore.
SemaphoreUse use_of(const api::Value& semaphore, const api::Value& value, const api::Value& stages) {
  const api::Object* object = semaphore.object();
  const bool is_timeline =
      object != nullptr && object->info.extension("VkSemaphoreTypeCreateInfo")["semaphoreType"].number() != 0;
  return {semaphore, is_timeline && value ? std::optional{value.number()} : std::nullopt, stages};
}

std::vector<SemaphoreUse> uses_of_arrays(const api::Value& semaphores, const api::Value& values,
                                         const api::Value& stages = {}) {
  std::vector<api::Value> each_value = values.elements();
  std::vector<api::Value> each_stages = stages.elements();
  each_value.resize(semaphores.size());
  each_stages.resize(semaphores.size());
  std::vector<SemaphoreUse> uses;
  semaphores.for_each_element([&](const api::Value& semaphore) {
    uses.push_back(use_of(semaphore, each_value[uses.size()], each_stages[uses.size()]));
  });
  return uses;
}

std::vector<SemaphoreUse> uses_of_infos(const api::Value& infos) {
  std::vector<SemaphoreUse> uses;
  infos.for_each_element([&uses](const api::Value& info) {
    uses.push_back(use_of(info["semaphore"], info["value"], info["stageMask"]));
  });
  return uses;
}

Batch batch_of(const api::Value& info) {
  if (info.type_name() == "VkSubmitInfo2") {
    Batch batch{uses_of_infos(info["pWaitSemaphoreInfos"]), {}, uses_of_infos(info["pSignalSemaphoreInfos"])};
    info["pCommandBufferInfos"].for_each_element(
        [&batch](const api::Value& buffer) { batch.command_buffers.push_back(buffer["commandBuffer"]); });
    return batch;
  }
  const api::Value timeline = info.extension("VkTimelineSemaphoreSubmitInfo");
  return {
      uses_of_arrays(info["pWaitSemaphores"], timeline["pWaitSemaphoreValues"], info["pWaitDstStageMask"]),
      info["pCommandBuffers"].elements(),
      uses_of_arrays(info["pSignalSemaphores"], timeline["pSignalSemaphoreValues"])};
}

api::Value unless_null_handle(const api::Value& handle) {
  return handle.number() == 0 ? api::Value{} : handle;
}

bool waits_for_any(const api::Value& args) {
  constexpr std::uint64_t kWaitAny = 0x1;
  const api::Value info = args["pWaitInfo"];
  if (info) return info["pSemaphores"].size() > 1 && (info["flags"].number() & kWaitAny) != 0;
  return args["pFences"].size() > 1 && args["waitAll"].number() == 0;
}

}  // namespace

QueueSync sync_of(const api::Call& call) {
  const api::Value args = call.args();
  QueueSync sync;
  switch (call.kind()) {
    case api::CallKind::Submit:
      (args["pSubmits"] ? args["pSubmits"] : args["pBindInfo"])
          .for_each_element([&sync](const api::Value& info) { sync.batches.push_back(batch_of(info)); });
      sync.signalled_fence = unless_null_handle(args["fence"]);
      break;
    case api::CallKind::Present: sync.batches.push_back(batch_of(args["pPresentInfo"])); break;
    case api::CallKind::Acquire: {
      const api::Value info = args["pAcquireInfo"] ? args["pAcquireInfo"] : args;
      if (info["semaphore"].number() != 0) sync.batches.push_back({.signals = {{info["semaphore"]}}});
      sync.signalled_fence = unless_null_handle(info["fence"]);
      break;
    }
    case api::CallKind::HostWait:
      if (const api::Value info = args["pWaitInfo"]) {
        sync.batches.push_back({uses_of_arrays(info["pSemaphores"], info["pValues"])});
      }
      sync.awaited_fences = args["pFences"].elements();
      if (const api::Value fence = args["fence"]) sync.awaited_fences.push_back(fence);
      sync.polled_semaphore = args["semaphore"];
      sync.waits_for_any = waits_for_any(args);
      break;
    case api::CallKind::HostSignal: {
      const api::Value info = args["pSignalInfo"];
      sync.batches.push_back({.signals = {use_of(info["semaphore"], info["value"], {})}});
      break;
    }
    default: break;
  }
  return sync;
}

}  // namespace pm4::vulkan
