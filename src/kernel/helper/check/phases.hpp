// Which accesses may run between the same two barriers.
#pragma once

#include <bitset>

#include "kernel/helper/check/flow.hpp"

namespace clwhy::kernel::check {

// A bit for each barrier that may be the latest, and one for the start. Barriers may share a bit.
using Phases = std::bitset<128>;

class PhaseMap {
 public:
  explicit PhaseMap(const Flow& flow);

  // Of an lvalue that is loaded or stored, or of a call. All of them, if it is not known.
  Phases of(const clang::Stmt* access) const {
    return phases_.contains(access) ? phases_.at(access) : ~Phases();
  }

 private:
  std::map<const clang::Stmt*, Phases> phases_;
};

}  // namespace clwhy::kernel::check
