// Programs for replays and reproducers to repeat. Their kernels use integers, so that every device
// computes the same bytes.
#pragma once

#include <vector>

#include "common/cases.hpp"

namespace example {

constexpr size_t items = 1024, bytes = items * sizeof(cl_uint);
constexpr const char* scramble_source =
    "kernel void scramble(global uint* data, uint key) {\n"
    "  size_t i = get_global_id(0);\n"
    "  data[i] = data[i] * 2654435761u + key;\n"
    "}\n";

// Numbers that differ with the seed.
std::vector<cl_uint> numbers(cl_uint seed, size_t count = items);
cl_mem filled(Rig& rig, cl_uint seed);
Launch scrambler(Rig& rig, cl_mem data, size_t count = items);
void read_back(Rig& rig, cl_mem data, size_t size = bytes);

std::vector<Case> awkward_cases();
std::vector<Case> data_cases();
std::vector<Case> object_cases();

}  // namespace example
