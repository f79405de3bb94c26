// The part of a run that a command works on.
#pragma once

#include "cli/command.hpp"
#include "cli/summary.hpp"

namespace clwhy::cli {

Command with_part_options(Command command);  // --from and --to
// These throw text::BadInput.
model::LoadOptions with_part(const Arguments& arguments, model::LoadOptions options = {});

// A model from which a script can be made.
struct Replayable {
  model::Model model;
  std::vector<diagnose::Finding> findings;  // of that model
  size_t chosen = 0;
};
// With the finding that --finding names, by its number in the report or as the worst of a rule. If
// the run is too long to be run again, it has the calls that lead up to that.
Replayable load_for_finding(const Arguments& arguments, Incomplete incomplete);

}  // namespace clwhy::cli
