// Names traces so that none replaces another.
#pragma once

#include "record/drain/system.hpp"

namespace clwhy::drain {

// Creates the first of STEM.clwhy, STEM.2.clwhy and so on that does not exist, with `.rankN` before
// the extension in a job of several ranks. On failure errno says why.
Descriptor create_numbered_trace(const char* stem, Path& path);

}  // namespace clwhy::drain
