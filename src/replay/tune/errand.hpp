// Work in a child process that must not write to the user's terminal.
#pragma once

#include <cstring>
#include <functional>
#include <string>

#include "model/ids.hpp"
#include "replay/engine/child.hpp"

namespace clwhy::replay::tune {

// Told often what is going on.
using Progress = std::function<void(const std::string&)>;

model::Duration steady_now();

// run_in_child(), with what kernels and compilers print thrown away.
ChildEnd run_quietly(const std::function<void()>& work, const std::function<bool()>& keep_waiting);
ChildEnd run_quietly(const std::function<void()>& work, model::Duration limit);

inline bool succeeded(const ChildEnd& end) { return end.how == ChildEnd::How::exited && !end.code; }
// "crashed (Segmentation fault)", "did not end in time".
std::string failure_of(const ChildEnd& end);

// Text in memory that a parent and its child share.
template <size_t capacity>
struct SharedText {
  char bytes[capacity];
  void set(std::string_view text) { bytes[text.copy(bytes, capacity - 1)] = 0; }
  std::string get() const { return {bytes, strnlen(bytes, capacity)}; }
};

}  // namespace clwhy::replay::tune
