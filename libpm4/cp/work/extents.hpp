#pragma once

// The memory that a descriptor names. Addrlib lays images out, so their sizes here are lower bounds.

#include <array>
#include <cstdint>
#include <optional>

#include "cp/work/access.hpp"

namespace pm4 {

using DescriptorWords = std::array<std::uint32_t, 8>;

struct BufferExtent {
  Address va;
  std::uint32_t stride = 0;
  std::uint32_t records = 0;
  bool counts_bytes = false;  ///< In `records`.
  bool is_checked = true;     ///< If not, it serves as a pointer.
  bool is_swizzled = false;
  bool adds_lane = false;
  std::uint32_t element_bytes = 0;  ///< By its format.

  /// `is_indexed`: the instruction has an index, or is a scalar one.
  static BufferExtent of(const DescriptorWords& words, Generation generation, bool is_indexed);
};

struct ImageExtent {
  Address va;
  ImageView view;
  Bytes size;
  std::optional<Address> metadata;
  Bytes metadata_size;

  /// Empty for a null descriptor.
  static std::optional<ImageExtent> of(const DescriptorWords& words, Generation generation);
};

/// By a name in one of AMD's lists of formats, such as "8_8_UNORM" or "BC1". 0 if it does not tell.
std::uint8_t bits_of_format(std::string_view name);
/// By a value of the field that gives the format of a buffer.
std::uint32_t bytes_of_buffer_format(std::uint32_t format, Generation generation);

/// From level 0 and layer 0 up to the last of the view.
std::uint64_t least_texels(const ImageView& view, Generation generation);
/// From `va`, whose low bits before GFX9 may be a tile swizzle that nothing tells from the address.
Bytes least_size(Address va, const ImageView& view, Generation generation);
/// DCC takes the tile swizzle of its image, as far as its own alignment allows. `image` has that swizzle.
Address dcc_without_swizzle(Address dcc, Address image);
/// Like least_size(), on any generation.
Bytes least_metadata_size(Address va, std::uint64_t bytes);

}  // namespace pm4
