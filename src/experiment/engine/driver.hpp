// OpenCL, opened at run time: the tool must start where none is installed. Drivers do not survive
// a fork, so use this only inside a child process.
#pragma once

#include <string>
#include <string_view>

#include "opencl/device_choice.hpp"
#include "opencl/functions.hpp"

namespace clwhy::experiment {

using Cl = opencl::Functions;

// The system's loader, or any library with OpenCL's exports. Throws if it is missing.
Cl open_opencl(const std::string& library = "");

using Device = opencl::ListedDevice;

// `typed` is what --device takes: a position, `cpu`, `gpu`, or part of a device's or a platform's
// name. If it is empty: the device called `recorded_name`, else the first GPU, else the first of
// all. Throws text::BadInput, which lists the devices.
Device choose_device(const Cl& cl, std::string_view typed, std::string_view recorded_name);

std::string build_log(const Cl& cl, cl_program program, cl_device_id device);

inline constexpr std::string_view device_option_help =
    "The device: part of its or its platform's name, cpu, gpu, or a position such as 0:1 "
    "(default: the recorded one, if it is here)";

}  // namespace clwhy::experiment
