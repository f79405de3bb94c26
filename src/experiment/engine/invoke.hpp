// Calls any entry point with arguments that are held as words.
#pragma once

#include <cstdint>
#include <optional>

#include "experiment/engine/driver.hpp"
#include "trace/api.hpp"

namespace clwhy::experiment {

// What the function returned; empty if the library or the platform lacks it.
std::optional<uint64_t> invoke(const Cl& cl, cl_platform_id platform, trace::Api api,
                               const uint64_t* arguments);

}  // namespace clwhy::experiment
