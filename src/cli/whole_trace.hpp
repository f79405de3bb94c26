// Loads a trace along with what belongs to it but is not in its file: records that a killed
// collector left in shared memory, and symbols that nobody has added yet.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "model/parts/loader.hpp"

namespace clwhy::cli {

// Gives --sysroot to each command that reads traces.
std::vector<Command> with_sysroot_option(std::vector<Command> commands);
// For all later loads. Called once, before the command runs.
void use_sysroots(const Arguments& arguments);

// Its models have their secrets masked, and their sites named.
model::LoadOptions with_names(model::LoadOptions options);
// With those options. Changes the file only to recover records. Any thread may call it.
model::Loader open_whole(const std::string& path, model::LoadOptions options = {});

}  // namespace clwhy::cli
