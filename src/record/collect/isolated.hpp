// Runs code that loads drivers in a child, where a crash or a hang does no harm.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "record/drain/facts.hpp"

namespace clwhy::collect {

using Facts = std::vector<std::pair<std::string, std::string>>;

struct Isolated {
  Facts facts;          // all that the child told before it ended
  std::string failure;  // "crashed (Segmentation fault)"; empty if it finished
};

Isolated run_isolated(const std::function<void(drain::FactSink tell)>& work, int seconds);

}  // namespace clwhy::collect
