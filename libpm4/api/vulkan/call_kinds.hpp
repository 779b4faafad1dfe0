#pragma once

#include <string_view>
#include <utility>

#include "trace/calls/schema.hpp"

namespace pm4::vulkan {

/// By the start of the name. The first that fits counts.
inline constexpr std::pair<std::string_view, api::CallKind> kCallKinds[] = {
    {"vkBeginCommandBuffer", api::CallKind::Begin},
    {"vkEndCommandBuffer", api::CallKind::End},
    {"vkCmdDraw", api::CallKind::Draw},
    {"vkCmdExecuteGenerated", api::CallKind::Draw},
    {"vkCmdDispatch", api::CallKind::Dispatch},
    {"vkCmdTraceRays", api::CallKind::Dispatch},
    {"vkCmdCopy", api::CallKind::Transfer},
    {"vkCmdClear", api::CallKind::Transfer},
    {"vkCmdFill", api::CallKind::Transfer},
    {"vkCmdUpdateBuffer", api::CallKind::Transfer},
    {"vkCmdUpdateMemory", api::CallKind::Transfer},
    {"vkCmdDecompressMemory", api::CallKind::Transfer},
    {"vkCmdBlit", api::CallKind::Transfer},
    {"vkCmdResolve", api::CallKind::Transfer},
    {"vkCmdBuild", api::CallKind::Transfer},
    {"vkCmdResetQueryPool", api::CallKind::Transfer},
    {"vkCmdBeginQuery", api::CallKind::Query},
    {"vkCmdEndQuery", api::CallKind::Query},
    {"vkCmdWrite", api::CallKind::Query},
    {"vkCmdPipelineBarrier", api::CallKind::Barrier},
    {"vkCmdSetEvent", api::CallKind::SetEvent},
    {"vkCmdResetEvent", api::CallKind::ResetEvent},
    {"vkCmdWaitEvents", api::CallKind::WaitEvents},
    {"vkCmdBeginRender", api::CallKind::BeginRenderPass},
    {"vkCmdNextSubpass", api::CallKind::NextSubpass},
    {"vkCmdEndRender", api::CallKind::EndRenderPass},
    {"vkCmdBeginDebugUtilsLabel", api::CallKind::BeginLabel},
    {"vkCmdDebugMarkerBegin", api::CallKind::BeginLabel},
    {"vkQueueBeginDebugUtilsLabel", api::CallKind::BeginLabel},
    {"vkCmdEndDebugUtilsLabel", api::CallKind::EndLabel},
    {"vkCmdDebugMarkerEnd", api::CallKind::EndLabel},
    {"vkQueueEndDebugUtilsLabel", api::CallKind::EndLabel},
    {"vkCmdInsertDebugUtilsLabel", api::CallKind::InsertLabel},
    {"vkCmdDebugMarkerInsert", api::CallKind::InsertLabel},
    {"vkQueueInsertDebugUtilsLabel", api::CallKind::InsertLabel},
    {"vkCmdExecuteCommands", api::CallKind::Execute},
    {"vkCmdBindPipeline", api::CallKind::BindPipeline},
    {"vkCmdBind", api::CallKind::State},
    {"vkCmdSet", api::CallKind::State},
    {"vkCmdPush", api::CallKind::State},
    {"vkQueueSubmit", api::CallKind::Submit},
    {"vkQueueBindSparse", api::CallKind::Submit},
    {"vkQueuePresent", api::CallKind::Present},
    {"vkAcquireNextImage", api::CallKind::Acquire},
    {"vkWait", api::CallKind::HostWait},
    {"vkQueueWaitIdle", api::CallKind::HostWait},
    {"vkDeviceWaitIdle", api::CallKind::HostWait},
    {"vkGetFenceStatus", api::CallKind::HostWait},
    {"vkGetSemaphoreCounterValue", api::CallKind::HostWait},
    {"vkSignalSemaphore", api::CallKind::HostSignal},
    {"unknown", api::CallKind::Unknown},
};

constexpr api::CallKind kind_of_call(std::string_view name) {
  for (const auto& [start, kind] : kCallKinds) {
    if (name.starts_with(start)) return kind;
  }
  return api::CallKind::Other;
}

}  // namespace pm4::vulkan
