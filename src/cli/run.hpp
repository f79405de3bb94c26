// What `run`, `check` and `profile` share.
#pragma once

#include "cli/command.hpp"
#include "cli/keep_last.hpp"
#include "cli/run_summary.hpp"
#include "record/collect/options.hpp"

namespace clwhy::cli {

struct RunOutcome {
  int status;  // the program's
  // Whether the summary had an error; nothing if there was no summary of the whole run.
  std::optional<bool> has_errors;
  std::string trace;
};
RunOutcome record_and_summarize(const collect::RunOptions& options,
                                Summary summary = Summary::printed,
                                std::optional<KeepLast> keep = {});

// The recorder's options but for those named, and then the program.
void add_recording_options(Command& command, std::initializer_list<std::string_view> left_out = {});
void apply_recording_options(const Arguments& arguments, collect::RunOptions& options);
// For a command that was given a trace. Throws text::BadInput.
void refuse_recording_options(const Arguments& arguments, std::string_view allowed = "");

// Libraries then build from source, so that a cache that was filled earlier hides none.
void switch_binary_caches_off();

}  // namespace clwhy::cli
