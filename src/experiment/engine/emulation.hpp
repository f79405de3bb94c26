// Oclgrind, the OpenCL device simulator, in the place of a driver; and what it finds wrong.
#pragma once

#include <string>
#include <vector>

#include "experiment/engine/driver.hpp"
#include "experiment/script/script.hpp"
#include "model/model.hpp"

namespace clwhy::experiment {

// The runtime library of the `oclgrind` on PATH. Throws if there is none.
std::string find_oclgrind();

// For a child process. Lifts Oclgrind's limits to what any real device allows.
Cl open_oclgrind(const std::string& library);

// One kind of error, at one line of one kernel.
struct KernelError {
  std::string what;  // "Invalid write of size 4 in global memory"
  std::string kernel;
  std::string header;     // if the line is in one
  unsigned line = 0;      // 0 if unknown
  std::string code;       // that line
  std::string work_item;  // the first global id at which it happened: "(1000,0,0)"
  uint64_t count = 0;
};

struct EmulationLog {
  std::vector<KernelError> errors;    // in order of first occurrence
  bool cut_short = false;             // Oclgrind stopped reporting
  std::vector<std::string> failures;  // what Oclgrind itself could not do
};

// Oclgrind runs a command only while a call waits for it, and even a flush waits. So this holds
// flushes back while a user event is not set, and waits for all work at the end.
Script for_oclgrind(Script script);

// Of what an emulated replay printed on stderr.
EmulationLog parse_emulation_log(const std::string& log);

class Emulation {
 public:
  Emulation(const model::Model& model, const Script& script);  // throws if Oclgrind is missing

  // Empty if races between work-items are checked; else a clause that says why not.
  const std::string& why_races_are_unchecked() const { return races_unchecked_; }

  // In the child process, in place of open_opencl().
  Cl open() const;

 private:
  std::string library_, races_unchecked_;
};

}  // namespace clwhy::experiment
