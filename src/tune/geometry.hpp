// The ways of launching one build that are worth a trial.
#pragma once

#include <vector>

#include "opencl/work_size.hpp"
#include "tune/recipe.hpp"

namespace clwhy::tune {

struct Geometry {
  opencl::WorkSize size;
  bool split = false;        // into a main launch plus tails
  uint64_t local_scale = 1;  // by which the local-memory arguments grow

  std::vector<opencl::WorkSize> launches() const;
};

// The first is the nearest to the recorded launch. `limits` are those before any argument is set.
std::vector<Geometry> plan_geometries(const Subject& subject, const Recipe& recipe,
                                      const opencl::Limits& limits);

// "BLOCK_LEN=64, global size 15680, local size 64": what differs from the recording.
std::string describe_variant(const Subject& subject, const Recipe& recipe,
                             const Geometry& geometry);

// What to change in the program, a step each. Lines that start with two spaces are code.
std::vector<std::string> describe_change(const Subject& subject, const Recipe& recipe,
                                         const Geometry& geometry);
// Parts of those.
std::string definition_change(const Definition& definition);
std::string launch_line(const opencl::WorkSize& size);
std::vector<std::string> local_memory_changes(const Subject& subject, const Geometry& geometry);

}  // namespace clwhy::tune
