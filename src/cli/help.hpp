// The text of --help.
#pragma once

#include <string>

#include "cli/command.hpp"

namespace clwhy::cli {

std::string overview_help();
std::string command_help(const Command& command);
std::string usage(const Command& command);      // "clwhy report [OPTIONS] TRACE..."
std::string option_form(const Option& option);  // "-o, --output FILE"

}  // namespace clwhy::cli
