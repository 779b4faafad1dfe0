#pragma once

// Layouts for what has no opcode, and so no entry in the spec.

#include <pm4/packet_spec.hpp>

namespace pm4 {

extern const spec::Layout kType0Layout;
extern const spec::Layout kType2Layout;
extern const spec::Layout kUnknownOpcodeLayout;
extern const spec::Layout kNotAPacketLayout;

}  // namespace pm4
