// What the commands share: loading with progress, and the summaries that `run` prints.
#pragma once

#include <chrono>
#include <string>

#include "model/load.hpp"

namespace clwhy::cli {

// Shows progress on a terminal once the load proves long.
model::Model load_trace(const std::string& path, model::LoadOptions options = {});

// These print on stderr.
void warn_if_incomplete(const model::Model& model);
void print_run_summary(const std::string& trace_path, uint64_t most_calls);
// For a program that still runs: explains each call that is blocked at the end of the trace.
void print_hang(const std::string& trace_path, std::chrono::nanoseconds limit);

}  // namespace clwhy::cli
