// Code from a trace may crash or hang, so it runs in a process of its own.
#pragma once

#include <cstring>

#include "model/ids.hpp"
#include "os/child.hpp"
#include "os/shared_memory.hpp"

namespace clwhy::experiment {

// Throws away what kernels and compilers print.
inline os::ChildResult run_quietly(const std::function<void()>& work, os::ChildOptions options) {
  options.output = options.errors = os::Output::discard;
  return os::run_function(work, options);
}

inline model::Duration steady_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

// Text in memory that a parent and its child share.
template <size_t capacity>
struct SharedText {
  char bytes[capacity];
  void set(std::string_view text) { bytes[text.copy(bytes, capacity - 1)] = 0; }
  std::string get() const { return {bytes, strnlen(bytes, capacity)}; }
};

}  // namespace clwhy::experiment
