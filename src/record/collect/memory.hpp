// Keeps clwhy's work after a run from taking down clwhy, and with it the program's exit status.
#pragma once

#include <cstdint>
#include <functional>

namespace clwhy::collect {

// What this process can still take: the least that the machine, its control groups and its resource
// limits allow.
uint64_t available_memory();

// Does the work in a child, which the kernel kills first if memory runs out. Gives the signal that
// ended the child, or 0.
int run_expendably(const std::function<void()>& work);

}  // namespace clwhy::collect
