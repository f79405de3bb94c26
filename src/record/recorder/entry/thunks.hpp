// Function pointers that record a call and forward it to one particular function. They stand in
// for what dlsym, a loader's dispatch table and clGetExtensionFunctionAddress would hand out.
#pragma once

#include <atomic>

#include "record/recorder/entry/library.hpp"

namespace clwhy::recorder {

// Enough for two loaders, each both opened and layered, or for an extension on six platforms.
inline constexpr size_t thunks_per_function = 6;

struct Target {
  std::atomic<void*> function;
  std::atomic<const Library*> library;  // answers the recorder's own calls
  std::atomic<bool> is_layer;           // the loader's frames lie between the program and us
};
extern Target targets[trace::api_count][thunks_per_function];

void* thunk_address(Api api, size_t index);

// The stand-in for `function`, or `function` itself if it needs or can get none.
void* wrap_function(Api api, void* function, const Library* library, bool is_layer = false);

bool has_thunks(const Library& library);

}  // namespace clwhy::recorder
