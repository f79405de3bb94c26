// Notes which macros a source depends on.
#pragma once

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include "kernel/helper/reading.hpp"

namespace clwhy::kernel {

// Where the names that -D options define are expanded.
using OptionUses = std::vector<std::pair<clang::SourceLocation, std::string>>;

void watch_macros(clang::Preprocessor& preprocessor, const Source& source, Conditions& conditions,
                  OptionUses& uses);

}  // namespace clwhy::kernel
