#pragma once

// What the examples in the docs take for granted.

#include <gmock/gmock.h>

#include <iostream>
#include <unordered_map>
#include <vector>

#include <pm4/build.hpp>

using testing::IsEmpty;

extern pm4::CommandStream cs;
extern pm4::Generation generation;
extern std::uint64_t va, shader_va, fence_va, rings_va;
extern std::uint32_t* cursor;
extern std::vector<std::uint32_t> dwords, values, counts;

void submit(std::span<const std::uint32_t> ib);
void run_workgroups(std::uint32_t count);
void wait_for_idle();
std::vector<std::uint32_t> my_dispatch_and_wait(std::uint32_t count);
