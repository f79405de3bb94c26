#include "os/library.hpp"

#include <dlfcn.h>

#include "os/linux/c_library.hpp"
#include "os/paths.hpp"

namespace clwhy::os {
namespace {

// On Pixel phones, a library has to be switched on, and then hands out its functions itself.
void* enabled(void* library) {
  if (void* enable = dlsym(library, "enableOpenCL")) reinterpret_cast<void (*)()>(enable)();
  return library;
}

}  // namespace

void* load_library(const std::string& name, std::string& error, bool resolve_now) {
  void* library = dlopen(name.c_str(), resolve_now ? RTLD_NOW : RTLD_LAZY);
  if (!library) error = dlerror();
  return library;
}

void* load_opencl(std::string& error) {
  // Some boards, and most phones, have only a driver. Android does not search the folder `egl`.
  constexpr const char* other_names[] = {"libOpenCL-pixel.so",
                                         "libOpenCL-car.so",
                                         "/vendor/lib64/libOpenCL.so",
                                         "libGLES_mali.so",
                                         "/vendor/lib64/egl/libGLES_mali.so",
                                         "libmali.so",
                                         "libPVROCL.so"};
  const bool is_android = c_library() == CLibrary::bionic;
  void* loader = load_library(is_android ? "libOpenCL.so" : "libOpenCL.so.1", error);
  if (!loader) loader = dlopen("libOpenCL.so", RTLD_LAZY);
  if (loader) return enabled(loader);
  for (const char* name : other_names)
    if (void* other = dlopen(name, RTLD_LAZY); other && find_symbol(enabled(other), "clFinish"))
      return other;
  return nullptr;
}

void* find_symbol(void* library, const char* name) {
  if (void* symbol = dlsym(library, name)) return symbol;
  const auto load = reinterpret_cast<void* (*)(const char*)>(dlsym(library, "loadOpenCLPointer"));
  return load ? load(name) : nullptr;
}

std::string library_that_holds(const void* address) {
  Dl_info where;
  return dladdr(address, &where) ? real_path(where.dli_fname) : "";
}

}  // namespace clwhy::os
