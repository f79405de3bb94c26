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
  std::vector<std::string> notes;    // chunks of stream 0, as if they ended the file
  uint64_t most_calls = UINT64_MAX;  // past this, it throws TooLong
  // For a run that has just ended here: looks for its .cl files, and adds their names and the
  // kernels' facts to the trace.
  bool annotate = false;
  Time from, until = Time::max();  // the part that is wanted
  // May add to a model, or take from it, once its records are read. Threads may call it at once.
  std::function<void(Model&)> on_read;
};

class TooLong : public trace::Unreadable {
  using trace::Unreadable::Unreadable;
};

// Throws trace::Unreadable. A trace that is still being written gives the run so far. It takes
// memory for each call of the part; parts/window.hpp reads a run of any length.
Model load(const std::string& path, const LoadOptions& options = {});

}  // namespace clwhy::model
