#pragma once

// Buffer, image and sampler descriptors, by the register tables.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <pm4/register_spec.hpp>

#include "analysis/shaders/user_data.hpp"

namespace pm4 {

constexpr std::size_t words_in(Descriptor::Kind kind) { return kind == Descriptor::Kind::Image ? 8 : 4; }

struct DescriptorField {
  std::string_view name;  ///< AMD's.
  std::uint32_t value;
  std::string_view value_name;  ///< Empty for a plain number.
};

/// A descriptor's words, decoded. It must have as many as its kind.
class DescriptorFields {
 public:
  DescriptorFields(const Descriptor& descriptor, Generation generation);

  /// In order. A word that is one number is a field too: BASE_ADDRESS, NUM_RECORDS or META_DATA_ADDRESS.
  const std::vector<DescriptorField>& all() const { return fields_; }
  /// All zero if the generation has no such field.
  DescriptorField operator[](std::string_view name) const;

  /// All zeros, which is what a null descriptor is and what an unwritten one often is. Never a sampler.
  bool is_null() const { return is_null_; }
  /// Of the buffer or image.
  Address address() const { return address_; }
  // Of an image, in texels.
  std::uint32_t width() const;
  std::uint32_t height() const { return (*this)["HEIGHT"].value + 1; }

 private:
  std::vector<DescriptorField> fields_;
  Address address_;
  bool is_null_;
};

}  // namespace pm4
