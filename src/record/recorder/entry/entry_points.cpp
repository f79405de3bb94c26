// The thunks. Each notes who called and where the call is bound for, and hands over to the one body
// of its entry point.
#include <utility>

#include "record/recorder/calls/intercept.hpp"
#include "record/recorder/entry/thunks.hpp"

namespace clwhy::recorder {
namespace {

template <Api api, class = Function<api>, class = std::make_index_sequence<thunks_per_function>>
struct Thunks;

template <Api api, class Result, class... Arguments, size_t... indexes>
struct Thunks<api, Result(Arguments...), std::index_sequence<indexes...>> {
  template <size_t index>
  static Result thunk(Arguments... arguments) {
    const Target& target = targets[index_of(api)][index];
    // Nearly every call comes by a second time, through the loader's layers.
    if (local().inside)
      return reinterpret_cast<Function<api>*>(target.function.load(std::memory_order_relaxed))(
          arguments...);
    local().target = &target;
    local().caller = __builtin_return_address(0);
    return Entry<api>::intercept(arguments...);
  }

  static void* address(size_t index) {
    void* found = nullptr;
    ((found = index == indexes ? reinterpret_cast<void*>(&thunk<indexes>) : found), ...);
    return found;
  }
};

}  // namespace

void* thunk_address(Api api, size_t index) {
  switch (api) {
#define CLWHY_THUNKS(name, action, signature) \
  case Api::name: return Thunks<Api::name>::address(index);
    CLWHY_API(CLWHY_THUNKS)
#undef CLWHY_THUNKS
  }
  return nullptr;
}

}  // namespace clwhy::recorder
