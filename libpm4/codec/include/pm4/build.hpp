#pragma once

// All that building packets takes. docs/library.md is the guide.

#include <pm4/aql.hpp>
#include <pm4/command_stream.hpp>
#include <pm4/encode.hpp>
#include <pm4/helpers.hpp>
#include <pm4/packets.hpp>
#include <pm4/registers.hpp>
#include <pm4/sdma.hpp>
#include <pm4/state_helpers.hpp>
