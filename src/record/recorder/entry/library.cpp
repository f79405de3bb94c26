#include "record/recorder/entry/library.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "record/recorder/entry/linker.hpp"

namespace clwhy::recorder {

static std::atomic<const Library*> known_libraries{nullptr};

const Library* intern_library(const Library& table) {
  const Library* first = known_libraries.load(std::memory_order_acquire);
  for (const Library* known = first; known; known = known->next)
    if (std::memcmp(known->functions, table.functions, sizeof table.functions) == 0) return known;
  auto* copy = static_cast<Library*>(std::malloc(sizeof table));
  if (!copy) return nullptr;
  *copy = table;
  copy->next = first;
  if (void* function = table.find(Api::clGetPlatformIDs)) keep_loaded(function);
  while (!known_libraries.compare_exchange_weak(copy->next, copy)) {
  }
  return copy;
}

const Library* known_library_with(Api api) {
  for (const Library* known = known_libraries; known; known = known->next)
    if (known->find(api)) return known;
  return nullptr;
}

}  // namespace clwhy::recorder
