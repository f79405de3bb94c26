// Two unordered accesses to the same memory, and how sure it is that they collide.
#pragma once

#include "diagnose/rules/wrong/inquiry.hpp"

namespace clwhy::diagnose::wrong {

struct Conflict {
  struct Side {
    CommandId command;
    Access access;
  };
  Side earlier, later;

  // Through a host pointer, rather than through memory objects alone.
  bool in_host_memory() const { return !earlier.access.memory || !later.access.memory; }
  uint64_t overlap_begin() const;
  uint64_t overlap_end() const;
};

// Why a conflict may be harmless, from the least doubt to the most.
enum class Doubt : uint8_t {
  none,
  declared_write,    // a kernel's source writes it, and the launch is taken to
  unproven_overlap,  // they may touch different parts, though nothing suggests it
  polled,            // the host saw the first one complete, but did not wait for it
  unknown_use,       // both may only read
  part_of_memory,    // something suggests that they touch different parts
  atomics,
  harmless,  // not reported
};

inline bool is_error(Doubt doubt) { return doubt <= Doubt::unproven_overlap; }

Doubt judge(Inquiry& inquiry, const Conflict& conflict);

// Sets the severity and confidence.
void weigh_conflict(Finding& finding, Doubt doubt);
// Adds what `race` and `host-memory-race` both say.
void finish_conflict(Inquiry& inquiry, Finding& finding, const Conflict& conflict, Doubt doubt);
// "`blur` (app.cpp:88) writes buffer #3 through argument 1 (`out`)".
std::string describe_side(Inquiry& inquiry, const Conflict::Side& side);
// "pass the event of ... in the wait list of ...".
std::string ordering_remedy(const Model& model, const Conflict& conflict);

void describe_host_memory_race(Inquiry& inquiry, Finding& finding, const Conflict& conflict);

}  // namespace clwhy::diagnose::wrong
