// What a compiler says of a kernel, and how many of its work-items fit on a compute unit.
#pragma once

#include <optional>
#include <string>

#include "os/child.hpp"
#include "profile/device.hpp"

namespace clwhy::profile {

struct CompilerFacts {
  enum class Vectorized : uint8_t { unknown, no, partly, yes };

  std::optional<uint64_t> registers;    // of a work-item
  std::optional<uint64_t> spill_bytes;  // that a work-item stores
  uint64_t stack_bytes = 0;             // private memory that is in no register
  uint64_t local_bytes = 0;             // of a group
  Vectorized vectorized{};
  std::string teller;  // "the driver", or an offline compiler
};
std::string_view name_of(CompilerFacts::Vectorized vectorized);

// What makes a driver talk: an option for the build, and variables for its process, which also keep
// it from finding the kernel in a cache. `folder` is for a cache of its own.
std::string telling_option(const Traits& traits);
os::EnvironmentChanges telling_environment(const std::string& folder);
// Reads a build's log, and all that the compiler printed.
CompilerFacts read_compiler_output(const std::string& output, const std::string& kernel);

// For a GPU whose driver is not here or tells nothing. Empty if no such compiler is installed.
std::optional<CompilerFacts> ask_offline_compiler(const Traits& traits, const std::string& source,
                                                  const std::string& options,
                                                  const std::string& kernel);

struct Occupancy {
  enum class Limit : uint8_t { none, registers, local_memory, group_size, launch_size };

  double share = 1;  // of the work-items that the device could hold
  Limit limit{};
};
std::string_view name_of(Occupancy::Limit limit);
// Empty unless the unit's limits are known.
std::optional<Occupancy> occupancy_of(const Traits& traits, const CompilerFacts& facts,
                                      uint64_t group_size, uint64_t groups);

}  // namespace clwhy::profile
