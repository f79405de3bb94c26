// What `run` and `check` share.
#pragma once

#include "cli/command.hpp"
#include "record/collect/options.hpp"

namespace clwhy::cli {

struct RunOutcome {
  int status;  // the program's
  // Whether the summary had an error; nothing if there was no summary of the whole run.
  std::optional<bool> has_errors;
};
RunOutcome record_and_summarize(const collect::RunOptions& options);

// The recorder's options but for those named, and then the program.
void add_recording_options(Command& command, std::initializer_list<std::string_view> left_out = {});
void apply_recording_options(const Arguments& arguments, collect::RunOptions& options);

}  // namespace clwhy::cli
