// From a blocked call, through the unfinished commands that it waits for, to what holds them up.
#pragma once

#include <vector>

#include "diagnose/rules/wrong/inquiry.hpp"

namespace clwhy::diagnose::wrong {

struct HangChain {
  // From the least telling to the most.
  enum class Root : uint8_t { none, unfinished, running, unflushed, bad_wait_list, user_event };
  Root root = Root::none;
  std::vector<CommandId> commands;  // each waits for the next; the last is the root
};

HangChain follow_hang(Inquiry& inquiry, CallId blocked);

}  // namespace clwhy::diagnose::wrong
