// Programs that cache their binaries have no source on a second run. So whenever a program asks for
// a binary, its source is kept in the user's cache under the binary's hash.
#pragma once

#include <string_view>

#include "check/programs.hpp"

namespace clwhy::check {

void remember_source(std::string_view binary, const Code& code);
// Leaves `code` alone if the binary is not known.
void recall_source(std::string_view binary, Code& code);

}  // namespace clwhy::check
