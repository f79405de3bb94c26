// Measures a device's ceilings, with nothing beyond OpenCL 1.1's Embedded Profile.
#pragma once

#include <chrono>

#include "opencl/cl.hpp"
#include "probe/ceilings.hpp"

namespace clwhy::probe {

// In each, `library` is what dlopen gave for the loader or driver that `device` came from. They
// throw std::runtime_error.
DeviceIdentity identify(void* library, cl_device_id device);

// Takes some seconds, most of them to compile, and at most an eighth of the device's memory. A slow
// device gets less work. Past its share of `time_limit`, each figure makes do with the kernels
// tried so far, or with one; those for int and double may be left out.
Ceilings measure_ceilings(void* library, cl_device_id device,
                          std::chrono::seconds time_limit = std::chrono::seconds(60));

}  // namespace clwhy::probe
