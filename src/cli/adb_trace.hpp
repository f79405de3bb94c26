// Brings a run's trace from the phone, and gives it source lines.
#pragma once

#include <optional>

#include "cli/adb.hpp"
#include "record/collect/trace_file.hpp"

namespace clwhy::cli {

struct RemoteRunState {
  bool has_trace, is_growing;
  std::optional<int> status;  // the program's, once it has ended
};

// These throw PhoneError. `folder` is the run's, on the phone.
RemoteRunState state_of_remote_run(const Phone& phone, const std::string& folder);
// Without sysroots, binaries are looked for below the current folder, and then on the phone.
void fetch_trace(const Phone& phone, const std::string& folder, collect::TraceFile& trace,
                 const std::vector<std::string>& sysroots);

}  // namespace clwhy::cli
