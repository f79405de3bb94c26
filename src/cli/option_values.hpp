// Values of options that several commands take. These throw text::BadInput.
#pragma once

#include <cstdint>

#include "cli/command.hpp"

namespace clwhy::cli {

// Of an option that may be repeated, and may have commas.
std::vector<std::string> listed_words(const std::vector<std::string>& lists);
std::optional<uint64_t> launch_option(const Arguments& arguments);

}  // namespace clwhy::cli
