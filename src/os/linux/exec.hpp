// What all who start a process need.
#pragma once

#include <string>
#include <vector>

#include "os/child.hpp"
#include "os/file.hpp"

namespace clwhy::os {

// The arrays that execve takes. They are made beforehand, since a child must not allocate.
class ExecArguments {
 public:
  ExecArguments(const std::vector<std::string>& command, const EnvironmentChanges& changes);
  ExecArguments(const ExecArguments&) = delete;

  std::vector<char*> words, variables;

 private:
  std::vector<std::string> added_;
};

// Two connected ends. Unlike a pipe's, they can be written to without a SIGPIPE.
struct Channel {
  Channel();
  File ours, theirs;
};

Ending ending_of(int wait_status);

// Makes sure that children can be waited for. True if we were started with SIGCHLD ignored.
bool stop_ignoring_children();

}  // namespace clwhy::os
