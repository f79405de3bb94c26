// The OpenCL libraries behind the recorder. A process may have several: the system's loader, one
// bundled with a Python wheel, a driver opened directly, and what each loader shows its layers.
#pragma once

#include "record/recorder/entry/functions.hpp"

namespace clwhy::recorder {

// Never changes or goes away once it is handed out.
struct Library {
  void* functions[trace::api_count];  // null where the library lacks one
  const Library* next;

  void* find(Api api) const { return functions[index_of(api)]; }

  // A call of the recorder's own, to a function that returns a status.
  template <Api api, class... Arguments>
  cl_int call(Arguments... arguments) const {
    auto* function = reinterpret_cast<Function<api>*>(find(api));
    return function ? function(arguments...) : CL_INVALID_OPERATION;
  }

  // The same for one that returns a handle, and whose last parameter is for the status.
  template <Api api, class... Arguments>
  auto create(Arguments... arguments) const {
    auto* function = reinterpret_cast<Function<api>*>(find(api));
    return function ? function(arguments..., nullptr) : nullptr;
  }
};

// The one lasting copy of a table, or null without memory. Its code is kept from being unloaded.
const Library* intern_library(const Library& table);

const Library* known_library_with(Api api);  // among those copies

// What dlsym finds through this handle.
const Library* library_of_handle(void* handle);

// What a module's references would be bound to without the recorder. The main program's path is
// empty.
const Library* library_seen_by(const char* module_path);

// The same for one function; null if the module would not find it.
void* function_seen_by(const char* module_path, Api api);

// Any library in the process that has this function.
const Library* any_library_with(Api api);

}  // namespace clwhy::recorder
