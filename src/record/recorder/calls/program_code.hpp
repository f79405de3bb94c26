// Stores the sources, binaries, IL and header names that a call passes.
#pragma once

#include "record/recorder/calls/call.hpp"
#include "record/recorder/support/vector.hpp"

namespace clwhy::recorder {

inline constexpr size_t words_per_blob = 3;  // hash low, hash high, size

// The strings that clCreateProgramWithSource was given, which must be readable.
String joined_source(const Call& call);

size_t blob_count(const Call& call);

// Writes the blobs of the argument at `index`, and names them in `list`. False if unreadable.
bool store_blobs(Call& call, int index, uint64_t* list);

}  // namespace clwhy::recorder
