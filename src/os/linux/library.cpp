#include "os/library.hpp"

#include <dlfcn.h>

#include "os/paths.hpp"

namespace clwhy::os {

void* load_library(const std::string& name, std::string& error, bool resolve_now) {
  void* library = dlopen(name.c_str(), resolve_now ? RTLD_NOW : RTLD_LAZY);
  if (!library) error = dlerror();
  return library;
}

void* load_opencl(std::string& error) {
  void* loader = load_library("libOpenCL.so.1", error);
  return loader ? loader : dlopen("libOpenCL.so", RTLD_LAZY);
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

std::string library_that_holds(const void* address) {
  Dl_info where;
  return dladdr(address, &where) ? real_path(where.dli_fname) : "";
}

}  // namespace clwhy::os
