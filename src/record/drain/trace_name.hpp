// Names traces so that none replaces another.
#pragma once

#include "os/file.hpp"

namespace clwhy::drain {

// Creates the first of STEM.clwhy, STEM.2.clwhy and so on that does not exist, with `.rankN` before
// the extension in a job of several ranks. On failure errno says why.
os::File create_numbered_trace(const char* stem, os::Path& path);

}  // namespace clwhy::drain
