#include "record/recorder/entry/thunks.hpp"

#include "record/recorder/entry/linker.hpp"

namespace clwhy::recorder {

constinit Target targets[trace::api_count][thunks_per_function] = {};

void* wrap_function(Api api, void* function, const Library* library, bool is_layer) {
  if (!function || !library || is_in_recorder(function)) return function;
  for (size_t i = 0; i < thunks_per_function; i++) {
    Target& target = targets[index_of(api)][i];
    void* present = nullptr;
    if (!target.function.compare_exchange_strong(present, function) && present != function)
      continue;
    if (!target.library) target.library = library;
    if (is_layer) target.is_layer = true;
    return thunk_address(api, i);
  }
  return function;
}

bool has_thunks(const Library& library) {
  for (const auto& of_function : targets)
    for (const Target& target : of_function)
      if (target.library == &library) return true;
  return false;
}

}  // namespace clwhy::recorder
