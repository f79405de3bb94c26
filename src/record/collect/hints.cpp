#include "record/collect/hints.hpp"

#include <algorithm>

#include "os/file.hpp"
#include "os/foreground.hpp"
#include "record/collect/installation.hpp"

namespace clwhy::collect {
namespace {

std::string driver_problems(const Inventory& inventory) {
  std::string sentences;
  for (const Driver& driver : inventory.drivers)
    if (!driver.problem.empty())
      sentences += (sentences.empty() ? "The driver of " : " The driver of ") + driver.file + " " +
                   driver.problem + ".";
  return sentences;
}

std::string platform_names(const Inventory& inventory) {
  std::string names;
  for (const Platform& platform : inventory.platforms)
    names += (names.empty() ? "" : ", ") + platform.name;
  return names;
}

std::string why_no_platform(const Inventory& inventory, const Advice& advice) {
  if (inventory.drivers.empty()) return advice.no_driver;
  const std::string problems = driver_problems(inventory);
  return problems.empty() ? advice.drivers_passed_over : "There is no OpenCL platform. " + problems;
}

}  // namespace

std::string obstacle_to_recording(const std::string& program_file, bool foreign_clock) {
  if (foreign_clock)
    return "A process under emulation could not read this machine's cycle counter, and was not "
           "recorded. Set CLWHY_CLOCK=monotonic.";
  if (os::gains_privileges(program_file.c_str()))
    return program_file +
           " is setuid, setgid or has file capabilities, so the system does not load the recorder "
           "into it. Run a plain copy, or run clwhy as the file's owner.";
  const os::Obstacle obstacle = os::obstacle_in(program_file);
  if (obstacle == os::Obstacle::other_architecture)
    return program_file +
           " is built for another processor or word size than clwhy, so the recorder cannot load "
           "into it. Use the board build for its architecture.";
  if (obstacle == os::Obstacle::not_x86_64)
    return program_file + " is not a 64-bit x86 program, and on Windows clwhy records only those.";
  if (obstacle == os::Obstacle::static_linking)
    return program_file +
           " is statically linked, so the recorder cannot load into it. Link it without -static.";
  return "";
}

std::string obstacle_to_opencl(const Inventory& inventory) {
  const Advice advice = installation_advice(inventory.loader);
  if (inventory.loader_failed)
    return "Listing the OpenCL platforms " + inventory.loader_problem +
           ", as it will in any program. " + driver_problems(inventory);
  if (inventory.loader.empty())
    return "The OpenCL library " + inventory.loader_problem + ". " + advice.no_loader;
  if (inventory.platforms.empty()) return why_no_platform(inventory, advice);
  if (std::any_of(inventory.platforms.begin(), inventory.platforms.end(),
                  [](const Platform& platform) { return !platform.devices.empty(); }))
    return "";
  const std::string names = platform_names(inventory);
  return "No OpenCL platform has a device (" + names + "). " +
         (names.find("rusticl") != std::string::npos
              ? "rusticl offers none until RUSTICL_ENABLE names a driver, such as llvmpipe."
              : advice.no_device);
}

std::string hint_for_idle_run(const Inventory& inventory, bool made_calls) {
  if (std::string obstacle = obstacle_to_opencl(inventory); !obstacle.empty()) return obstacle;
  const std::string works = "OpenCL works on this machine (" + platform_names(inventory) + ")";
  if (made_calls)
    return works +
           ", so something in the program's own process may hide it: a loader of its own, a "
           "changed environment, or an older libstdc++ or TBB than the driver needs.";
  return works + ". " + installation_advice(inventory.loader).no_calls;
}

}  // namespace clwhy::collect
