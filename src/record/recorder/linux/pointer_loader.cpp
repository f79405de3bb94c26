#include "record/recorder/linux/pointer_loader.hpp"

#include <utility>

#include "record/recorder/calls/thread.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/entry/thunks.hpp"

namespace clwhy::recorder {
namespace {

class PointerLoader {
 public:
  bool claim(void* loader) {
    void* present = nullptr;
    return real_.compare_exchange_strong(present, loader) || present == loader;
  }

  void* load(const char* name) {
    Api api{};
    if (local().inside || !name || !find_api_or_alias(name, api)) return ask(name);
    void* function = ask(name);
    return function ? wrap_function(api, function, library_with(api, function)) : nullptr;
  }

 private:
  // It may well use dlsym, which must then give it the driver's own functions.
  void* ask(const char* name) const {
    const bool was_inside = std::exchange(local().inside, true);
    void* function = reinterpret_cast<void* (*)(const char*)>(real_.load())(name);
    local().inside = was_inside;
    return function;
  }

  // Not before the first answer: until the program has called `enableOpenCL`, there may be none.
  const Library* library_with(Api api, void* function) {
    if (const Library* known = library_; known && known->find(api) == function) return known;
    Library table{};
    for (size_t i = 0; i < trace::api_count; i++)
      if (void* found = ask(c_name(static_cast<Api>(i))); !is_in_recorder(found))
        table.functions[i] = found;
    return library_ = intern_library(table);
  }

  std::atomic<void*> real_;
  std::atomic<const Library*> library_;
};

// Besides libOpenCL-pixel.so, there are libOpenCL-car.so and libOpenCL.so itself.
constinit PointerLoader pointer_loaders[3];

template <size_t index>
void* load_pointer(const char* name) {
  return pointer_loaders[index].load(name);
}

}  // namespace

void* wrap_pointer_loader(void* loader) {
  static constexpr void* (*stand_ins[])(const char*) = {load_pointer<0>, load_pointer<1>,
                                                        load_pointer<2>};
  for (size_t i = 0; loader && i < std::size(stand_ins); i++) {
    if (!pointer_loaders[i].claim(loader)) continue;
    keep_loaded(loader);
    return reinterpret_cast<void*>(stand_ins[i]);
  }
  return loader;
}

}  // namespace clwhy::recorder
