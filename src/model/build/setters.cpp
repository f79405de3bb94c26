#include "model/build/setters.hpp"

namespace clwhy::model::build {

void Setters::set(uint32_t index, ThreadId thread, CallId call, const Argument& replaced) {
  // Threads that only ever set arguments for others would fill the list.
  constexpr size_t most_displaced = 64;
  if (setters_.size() <= index) setters_.resize(index + 1);
  std::erase_if(displaced_, [&](const Displaced& one) {
    return one.setter.thread == thread && one.index == index;
  });
  const Setter earlier = std::exchange(setters_[index], {thread, call});
  if (!earlier.thread || earlier.thread == thread) return;
  if (displaced_.size() == most_displaced) displaced_.erase(displaced_.begin());
  displaced_.push_back({earlier, index, replaced});
}

std::optional<Overwrite> Setters::launch(ThreadId thread, CallId call,
                                         std::span<const Argument> values) {
  for (Setter& setter : setters_)
    if (setter.thread == thread) setter.thread = {};
  std::optional<Overwrite> found;
  std::erase_if(displaced_, [&](const Displaced& one) {
    if (one.setter.thread != thread) return false;
    if (!found || !found->changed)
      found = {call, one.setter.call, setters_[one.index].call, one.index,
               values[one.index] != one.value};
    return true;
  });
  return found;
}

}  // namespace clwhy::model::build
