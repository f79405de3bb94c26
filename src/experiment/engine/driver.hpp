// OpenCL, opened at run time: the tool must start where none is installed. Drivers do not survive
// a fork, so use this only inside run_in_child().
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opencl/cl.hpp"
#include "trace/api_list.hpp"
// After cl.hpp, which chooses the version.
#include <CL/cl_gl.h>

namespace clwhy::replay {

// cl.clFinish(queue). An entry point that the library lacks is null.
struct Cl {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CLWHY_POINTER(name, action, signature) decltype(&::name) name = nullptr;
  CLWHY_CORE_API(CLWHY_POINTER)
#undef CLWHY_POINTER
  void* library = nullptr;  // as dlopen gave it
};

// The system's loader, or any library with OpenCL's exports. Throws text::BadInput.
Cl open_opencl(const std::string& library = "");

struct Device {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  cl_device_type type = 0;
  std::string position;  // "0.1": platform 0, device 1
  std::string name, platform_name, driver_version;
};

std::vector<Device> list_devices(const Cl& cl);

// `typed` is what --device takes: a position, `cpu`, `gpu`, or part of a device's or a platform's
// name. If it is empty: the device called `recorded_name`, else the first GPU, else the first of
// all. Throws text::BadInput, which lists the devices.
Device choose_device(const Cl& cl, std::string_view typed, std::string_view recorded_name);

std::string build_log(const Cl& cl, cl_program program, cl_device_id device);

inline constexpr std::string_view device_option_help =
    "The device: part of its or its platform's name, cpu, gpu, or a position such as 0.1 "
    "(default: the recorded one, if it is here)";

}  // namespace clwhy::replay
