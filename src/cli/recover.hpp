#pragma once

#include <string>

namespace clwhy::cli {

// If the trace's collector was killed, adds what it left in shared memory, and says so on stderr.
// Quick when there is nothing to do, and never throws.
void recover_if_cut_off(const std::string& trace_path);

}  // namespace clwhy::cli
