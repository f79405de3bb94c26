// The suppression files that a command obeys.
#pragma once

#include "cli/command.hpp"
#include "diagnose/suppressions.hpp"

namespace clwhy::cli {

// Gives --suppressions and --no-suppressions to a command that shows findings.
Command with_suppression_options(Command command);
// Reads the files. Called once, before the command runs, so that a mistake shows at once.
void use_suppressions(const Arguments& arguments);
const diagnose::Suppressions& suppressions();
// For a child process that is no copy of this one.
const std::vector<std::string>& suppression_files();
void use_suppression_files(std::span<const std::string> paths);

// The model's diagnosis as the user is to see it.
diagnose::Diagnosis diagnose_and_suppress(const model::Model& model);

// The nearest folder from the current one upwards that has a `.git`; otherwise the current one.
std::string repository_root();

}  // namespace clwhy::cli
