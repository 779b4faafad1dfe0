#pragma once

// What is known of each chip. The table is static, so pointers and views into it never dangle.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <pm4/gpu.hpp>

namespace pm4 {

/// What bounds the number of waves in flight. VGPRs are counted for wave64; double both for wave32.
struct ShaderLimits {
  std::uint16_t waves_per_simd;
  std::uint16_t simds_per_cu;
  std::uint16_t vgprs_per_simd;
  std::uint16_t vgpr_granule;      ///< A wave is given a multiple of this.
  std::uint16_t sgprs_per_simd;    ///< 0 from GFX10 on, where every wave has a full set.
  std::uint16_t sgpr_granule;      ///< 0 from GFX10 on.
  std::uint32_t lds_bytes_per_cu;  ///< From GFX10 on, a workgroup processor pools that of two CUs.
  std::uint32_t lds_bytes_per_workgroup;
  std::uint32_t lds_granule_bytes;
};

/// What decides how fast a kernel runs.
struct Throughput {
  std::uint16_t cache_line_bytes;  ///< Of the vector cache of a CU.
  std::uint16_t lds_banks;         ///< That one wave reaches, a dword wide each.
  /// The peaks of one product, for 32-bit floats and for its memory. 0 and empty if they are not known.
  std::uint32_t gflops;
  std::uint32_t gigabytes_per_second;
  std::string_view product;
};

struct Chip {
  std::string_view name;       ///< Lower case: "navi21".
  std::string_view llvm_name;  ///< "gfx1030". Several chips may share one.
  std::span<const std::string_view> aliases;
  ShaderLimits limits;
  Generation generation;
  bool is_apu;
  bool has_graphics;  ///< False for the CDNA accelerators, which have compute queues only.
  Variant variant;
  Throughput throughput;
};

/// Every chip, oldest generation first.
std::span<const Chip> chips();

// Where a key fits several chips, these and find_gpu() give their generation and no chip.

/// By PCI device id; the vendor is 0x1002.
std::optional<Gpu> find_gpu_by_pci_id(std::uint32_t device);
/// By `family` and `external_rev` of drm_amdgpu_info_device.
std::optional<Gpu> find_gpu_by_family(std::uint32_t family, std::uint32_t external_revision);
/// By the version of the GC block in IP discovery, which is not LLVM's number: gfx1010 is 10.1.10.
std::optional<Gpu> find_gpu_by_gc_version(std::uint32_t major, std::uint32_t minor, std::uint32_t revision);

}  // namespace pm4
