// Leads a program's calls to the recorder. No code is changed, only the tables through which
// Windows binds names to functions.
#pragma once

#include "record/recorder/windows/image.hpp"

namespace clwhy::recorder {

// All of this runs under the system's loader lock, which guards its tables.

// Imports that are bound to `function` go to `hook`, once `patch_imports` has seen their image.
void redirect(void* function, void* hook);
void patch_imports(Image image);

// Redirects an OpenCL library's functions to thunks, and makes its exports lead there too, for
// GetProcAddress and for images that are bound later. False if that could not all be done.
bool patch_opencl_library(Image library, bool is_driver);

}  // namespace clwhy::recorder
