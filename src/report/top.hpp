// One screen on what a running program is doing.
#pragma once

#include "diagnose/long/analysis.hpp"
#include "report/page.hpp"

namespace clwhy::report {

// A run up to some moment.
struct Snapshot {
  diagnose::Analysis analysis;
  model::Time now;
  uint64_t bytes_to_device = 0, bytes_to_host = 0, live_buffers = 0, live_bytes = 0;
  bool is_live = false;
};

// Rates are of the time since `before`, or without it of the whole run.
void write_top(Page& page, const Snapshot& latest, const Snapshot* before);

}  // namespace clwhy::report
