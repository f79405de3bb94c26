#include "record/recorder/entry/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>

#include "record/recorder/entry/linker.hpp"
#include "record/recorder/linux/module_list.hpp"

namespace clwhy::recorder {
namespace {

template <class Find>
const Library* library_from(Find find) {
  Library table{};
  for (size_t i = 0; i < trace::api_count; i++) table.functions[i] = find(static_cast<Api>(i));
  return intern_library(table);
}

// The global scope comes first, as it does when the linker binds a reference.
void* bound_function(const OpenModule& module, Api api) {
  void* function = find_symbol(RTLD_NEXT, c_name(api));
  return function ? function : module.find(c_name(api));
}

// Copies the path out, because dlopen must not be called while the linker walks its list.
struct NthModule {
  size_t skip;
  char path[1024];

  bool find() {
    return find_module([this](const dl_phdr_info& module) {
      if (skip-- > 0) return false;
      std::strncpy(path, module.dlpi_name, sizeof path - 1);
      return true;
    });
  }
};

}  // namespace

const Library* library_of_handle(void* handle) {
  return library_from([handle](Api api) { return find_symbol(handle, c_name(api)); });
}

const Library* library_seen_by(const char* module_path) {
  const OpenModule module(module_path);
  return library_from([&module](Api api) { return bound_function(module, api); });
}

void* function_seen_by(const char* module_path, Api api) {
  return bound_function(OpenModule(module_path), api);
}

const Library* any_library_with(Api api) {
  if (const Library* known = known_library_with(api)) return known;
  for (size_t i = 0;; i++) {
    NthModule module{i, {}};
    if (!module.find()) return nullptr;
    if (function_seen_by(module.path, api)) return library_seen_by(module.path);
  }
}

}  // namespace clwhy::recorder
