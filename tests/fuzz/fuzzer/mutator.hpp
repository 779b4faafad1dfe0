#pragma once

#include <string>
#include <string_view>

namespace pm4::fuzz {

/// Changes one part of an input as suits what it holds: a line or a number of text, or a packet or a field of
/// dwords. libFuzzer's own changes, which know nothing of either, are mixed in.
std::string mutate(std::string_view input, unsigned seed);

}  // namespace pm4::fuzz
