#include "os/library.hpp"

#include "os/windows/spawn.hpp"

namespace clwhy::os {

void* load_library(const std::string& name, std::string& error, bool /*resolve_now*/) {
  HMODULE library =
      LoadLibraryExW(Wide(name), nullptr, is_absolute(name) ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
  if (library) return library;
  const DWORD code = GetLastError();
  error = name + (code == ERROR_MOD_NOT_FOUND    ? ", or a library that it needs, is missing"
                  : code == ERROR_BAD_EXE_FORMAT ? " is no 64-bit library"
                                                 : " gives error " + std::to_string(code));
  return nullptr;
}

void* load_opencl(std::string& error) { return load_library("OpenCL.dll", error); }

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

std::string library_that_holds(const void* address) {
  void* module = nullptr;
  wchar_t path[sizeof(Path)];
  if (!RtlPcToFileHeader(const_cast<void*>(address), &module)) return "";
  return narrowed({path, GetModuleFileNameW(static_cast<HMODULE>(module), path, std::size(path))});
}

}  // namespace clwhy::os
