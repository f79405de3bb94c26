// The device that a profile is about: how it runs work-items, and the most that it can do.
#pragma once

#include <functional>

#include "experiment/launch/subject.hpp"
#include "probe/ceilings.hpp"

namespace clwhy::profile {

using experiment::Subject;

// What one compute unit can hold at a time. Zero is unknown.
struct UnitLimits {
  uint64_t items = 0, groups = 0, registers = 0, local_bytes = 0;
};

struct Traits {
  std::string name;
  bool is_cpu = false, is_nvidia = false;
  uint64_t lanes = 1;         // work-items that run as one: a warp, or a CPU's vector of floats
  uint64_t fetch_bytes = 64;  // the least that comes from memory: a sector or a cache line
  uint64_t banks = 0;         // of four bytes each; 0 without dedicated local memory
  uint64_t compute_units = 1, megahertz = 1000;
  UnitLimits unit;
};

// `multiple` is the kernel's preferred work-group multiple, or 0.
Traits traits_of(const model::Properties& device, uint64_t multiple);
// Asks the device here for all that traits_of() reads, and for its extensions.
model::Properties ask_properties(const experiment::Target& target);

// Of the device that `target` leads to, from the cache or measured. Throws if there is no device.
// `only`, if given, is the one device that is worth measuring. If it is in the cache, no driver is
// loaded and `before_asking` is not called.
std::optional<probe::Ceilings> local_ceilings(const experiment::Target& target, bool remeasure,
                                              const probe::DeviceIdentity* only = nullptr,
                                              const std::function<void()>& before_asking = {});
probe::DeviceIdentity identity_of(const model::Properties& device);
probe::DeviceIdentity recorded_identity(const Subject& subject);
std::optional<probe::Ceilings> carried_ceilings(const Subject& subject);

}  // namespace clwhy::profile
