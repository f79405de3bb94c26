// Oclgrind, the OpenCL device simulator, in the place of a driver; and what it finds wrong.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "experiment/engine/driver.hpp"

namespace clwhy::replay {

// The runtime library of the `oclgrind` on PATH. Throws text::BadInput.
std::string find_oclgrind();

// For a child process. Lifts Oclgrind's limits to what any real device allows.
Cl open_oclgrind(const std::string& library);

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

}  // namespace clwhy::replay
