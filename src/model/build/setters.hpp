// Which thread set each argument of one kernel object, to see one thread replace another's.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/calls.hpp"
#include "model/commands.hpp"

namespace clwhy::model::build {

class Setters {
 public:
  void set(uint32_t index, ThreadId thread, CallId call, const Argument& replaced);
  // An argument that this thread set for this launch, and another has set since.
  std::optional<Overwrite> launch(ThreadId thread, CallId call, std::span<const Argument> values);

 private:
  struct Setter {
    ThreadId thread;  // none once that thread has launched with the value
    CallId call;
  };
  struct Displaced {
    Setter setter;
    uint32_t index;
    Argument value;
  };

  std::vector<Setter> setters_;
  std::vector<Displaced> displaced_;
};

}  // namespace clwhy::model::build
