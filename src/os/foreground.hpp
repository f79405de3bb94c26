// A program that runs as if we did not stand between it and its caller.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/child.hpp"

namespace clwhy::os {

// The program inherits our streams, signal mask and ignored signals. While this exists, signals
// that would end us reach the program instead: each one, and once. One at a time.
class Foreground {
 public:
  // `wake` is counted up when the program ends or a signal comes. Throws std::system_error.
  // `library` is loaded into the program first, where the environment cannot ask for that.
  Foreground(const std::string& file, const std::vector<std::string>& command,
             const EnvironmentChanges& environment, const std::string& library,
             std::atomic<uint32_t>& wake);
  ~Foreground();

  // Passes on signals that were sent to us alone, and tells whether the program has ended.
  std::optional<Ending> check();
  // Whether it died of a key such as Ctrl-C, which reached us too. A shell stops its loop or script
  // only if we then die of the same signal.
  bool was_interrupted() const;
  bool has_had_interrupt() const;  // whatever the program made of it

 private:
  class SignalRelay;
  std::unique_ptr<SignalRelay> signals_;

  int id_ = 0;
  std::optional<Ending> ending_;
};

// Forks a process that has no terminal and none of our caller's streams, and may outlive us. Gives
// its id here and 0 there. Throws std::system_error.
uint32_t fork_into_background();

// Why no library of ours can be injected into a program, if its file shows that.
enum class Obstacle { none, other_architecture, not_x86_64, static_linking };
Obstacle obstacle_in(const std::string& program_file);

}  // namespace clwhy::os
