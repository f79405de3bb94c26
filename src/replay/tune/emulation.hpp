// Runs a replay on Oclgrind, and gathers what that finds wrong in its kernels.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "replay/engine/driver.hpp"

namespace clwhy::replay::tune {

// One kind of error, at one line of one kernel.
struct KernelError {
  std::string what;  // "Invalid write of size 4 in global memory"
  std::string kernel;
  unsigned line = 0;      // in the program's source; 0 if unknown
  std::string code;       // that line
  std::string work_item;  // the first global id at which it happened: "(1000,0,0)"
  uint64_t count = 0;
};

struct EmulationLog {
  std::vector<KernelError> errors;  // in order of first occurrence
  bool cut_short = false;           // Oclgrind stopped reporting
};
EmulationLog parse_emulation_log(const std::string& log);

class Emulation {
 public:
  Emulation();  // throws text::BadInput if Oclgrind is missing

  // In the child process, in place of open_opencl().
  Cl open() const;
  // In the parent, afterwards.
  EmulationLog log() const;

 private:
  std::string library_;
  std::unique_ptr<FILE, int (*)(FILE*)> log_;
};

}  // namespace clwhy::replay::tune
