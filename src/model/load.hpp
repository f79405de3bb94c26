// Builds the model from a trace.
#pragma once

#include <cstddef>
#include <string>

#include "model/model.hpp"
#include "trace/reader.hpp"

namespace clwhy::model {

struct LoadOptions {
  size_t call_details = 0;     // keep a CallDetail, about 300 bytes, for this many first calls
  bool captured_data = false;  // keep the bytes of all blobs; those of sources always are
  trace::Progress progress;
  std::vector<std::string> notes;    // see trace::read
  uint64_t most_calls = UINT64_MAX;  // a longer run looks as if its recording had ended there
  // For a run that has just ended here: looks for its .cl files, and adds their names and the
  // kernels' facts to the trace.
  bool annotate = false;
};

// Throws trace::Unreadable. A trace that is still being written gives the run so far.
Model load(const std::string& path, const LoadOptions& options = {});

}  // namespace clwhy::model
