// Opens the file that a run writes.
#pragma once

#include <string>

#include "record/drain/system.hpp"

namespace clwhy::collect {

struct TraceFile {
  drain::Descriptor descriptor;  // locked, empty, and private to the user
  std::string path;
};

// `output` is what -o said, if anything.
TraceFile create_trace_file(const std::string& output, const std::string& program_file);

}  // namespace clwhy::collect
