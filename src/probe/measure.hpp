// Measures a device's ceilings, with nothing beyond OpenCL 1.1's Embedded Profile.
#pragma once

#include "opencl/cl.hpp"
#include "probe/ceilings.hpp"

namespace clwhy::probe {

// In each, `library` is what dlopen gave for the loader or driver that `device` came from. They
// throw std::runtime_error.
DeviceIdentity identify(void* library, cl_device_id device);

// Takes some seconds, most of them to compile, and at most an eighth of the device's memory.
Ceilings measure_ceilings(void* library, cl_device_id device);

}  // namespace clwhy::probe
