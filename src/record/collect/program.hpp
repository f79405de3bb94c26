// The recorded program as a child process.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/collect/signals.hpp"
#include "trace/records.hpp"

namespace clwhy::collect {

// The file that a shell would run for this name. Throws CannotStart.
std::string find_program(const std::string& name);

struct Ending {
  trace::run_end::How how;
  int code;
  int exit_status() const { return how == trace::run_end::How::signalled ? 128 + code : code; }
};

// The program inherits our descriptors, signal mask and ignored signals. One at a time.
class Program {
 public:
  // `wake` is counted up when the program ends or a signal comes. Throws CannotStart.
  Program(const std::string& file, const std::vector<std::string>& command,
          const std::vector<std::string>& environment, std::atomic<uint32_t>& wake);

  // Passes on signals that were sent to us alone, and tells whether the program has ended.
  std::optional<Ending> check();

 private:
  SignalRelay signals_;
  pid_t pid_ = 0;
  std::optional<Ending> ending_;
};

}  // namespace clwhy::collect
