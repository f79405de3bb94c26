// The tracks of the threads and queues that spans belong to.
#pragma once

#include <vector>

#include "report/html/lanes.hpp"

namespace clwhy::report {

struct Owner {
  Lanes::Track track = 0;
  uint32_t name = 0;  // a string of the pack
};

// Some programs make a thread or a queue for each task. Where there are many, those that were never
// in use at the same time share a track.
struct Owners {
  std::vector<Owner> threads, queues;  // as in the model
};
Owners make_owners(const model::Model& model, const diagnose::Diagnosis& diagnosis, Pack& pack,
                   Lanes& lanes);

}  // namespace clwhy::report
