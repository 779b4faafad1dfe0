#pragma once

// The libdrm_amdgpu calls that any submission needs. Failures throw std::runtime_error.

#include <amdgpu.h>

#include <cstdint>
#include <span>
#include <vector>

#include <pm4/command_stream.hpp>

/// The first AMD GPU. It frees all that it allocated.
class Device {
 public:
  Device();
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  pm4::Gpu gpu() const;
  /// Whole pages of zeros that the CPU and the GPU both see, at a multiple of 64 KiB.
  pm4::IbMemory allocate(pm4::Dwords at_least);
  pm4::Address upload(std::span<const std::uint32_t> dwords);
  /// Submits an IB to a graphics or compute queue, and waits for the kernel's own fence.
  void run(pm4::IbRange ib, pm4::Queue queue);

 private:
  struct Buffer {
    amdgpu_bo_handle handle = nullptr;
    amdgpu_va_handle range = nullptr;
  };

  amdgpu_device_handle device_ = nullptr;
  amdgpu_context_handle context_ = nullptr;
  std::vector<Buffer> buffers_;
};
