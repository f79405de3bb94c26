// Shared libraries. One that has been loaded stays, since a driver's threads may still run in it.
#pragma once

#include <string>

namespace clwhy::os {

// Null on failure, and `error` then says why. With `resolve_now`, a missing symbol is a failure
// here rather than a crash later.
void* load_library(const std::string& name, std::string& error, bool resolve_now = false);
void* load_opencl(std::string& error);  // the system's loader

void* find_symbol(void* library, const char* name);  // or null
template <class Function>
void find_symbol(void* library, const char* name, Function& into) {
  into = reinterpret_cast<Function>(find_symbol(library, name));
}

std::string library_that_holds(const void* address);  // its real path, or empty

}  // namespace clwhy::os
