// The command line of an example: `example-NAME CASE[-fixed] [PLATFORM]`, or `--list`.
#pragma once

#include <vector>

#include "common/rig.hpp"

namespace example {

// Plants one problem. With `fixed`, it does the same work the way the finding suggests.
struct Case {
  const char* name;
  void (*run)(Rig& rig, bool fixed);
  bool has_twin = true;
};

// Runs the case that the arguments name, and prints "took 12.345 ms".
int run_case(int argc, char** argv, const std::vector<Case>& cases);

}  // namespace example
