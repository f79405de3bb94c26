#include "record/collect/inventory_text.hpp"

#include <algorithm>
#include <cstdlib>

#include "record/collect/hints.hpp"
#include "text/words.hpp"

namespace clwhy::collect {
namespace {

std::string labelled(std::string label, const std::string& value) {
  if (value.empty()) return "";
  label.resize(std::max<size_t>(label.size() + 1, 14), ' ');
  return label + value + "\n";
}

std::string whole_units(const std::string& bytes) {
  const uint64_t size = strtoull(bytes.c_str(), nullptr, 10);
  return size >= 10 << 20 ? std::to_string(size >> 20) + " MiB"
                          : std::to_string(size >> 10) + " KiB";
}

std::string device_text(const std::string& number, const Device& device) {
  const auto get = [&](const char* key) { return value_of(device.properties, key); };
  std::string text = labelled("  Device " + number, device.name + " (" + get("type") + ")");
  text += labelled("    Vendor", get("vendor"));
  text += labelled("    Driver", get("driver_version"));
  text += labelled("    Version", get("version"));
  text += labelled(
      "    Language",
      get("opencl_c_version") + (get("profile") == "EMBEDDED_PROFILE" ? ", embedded profile" : ""));
  if (get("timer_resolution_ns").empty()) return text;  // the driver failed part of the way through
  text += labelled("    Compute", get("compute_units") + " units at " + get("clock_mhz") +
                                      " MHz, work-groups up to " + get("max_work_group_size"));
  text += labelled("    Memory", whole_units(get("global_memory_bytes")) + " global, " +
                                     whole_units(get("local_memory_bytes")) + " local, " +
                                     whole_units(get("max_allocation_bytes")) + " in one buffer");
  text += labelled("    Timer", get("timer_resolution_ns") + " ns resolution");
  if (device.ceilings)
    for (const auto& [what, figure] : probe::describe(*device.ceilings))
      text += labelled("    Measured", what + ": " + figure);
  return text + labelled("    Ceilings", device.ceilings_problem);
}

std::string machine_text(const Facts& machine) {
  const auto get = [&](const char* key) { return value_of(machine, key); };
  std::string text = labelled("clwhy", CLWHY_VERSION);
  text += labelled("Processor", get("cpu") + (get("cpu").empty() ? "" : ", ") + get("cores") +
                                    (get("cores") == "1" ? " core" : " cores"));
  text += labelled("Board", get("board")) + labelled("Memory", get("memory"));
  text += labelled("OS", get("os")) + labelled("Kernel", get("kernel"));
  text += labelled("C library", get("libc"));
  for (const auto& [key, value] : machine)
    if (key == "environment") text += labelled("Environment", value);
  return text;
}

}  // namespace

std::string inventory_text(const Inventory& inventory) {
  std::string text = machine_text(inventory.machine);
  text += labelled("Loader", inventory.loader.empty() ? "none" : inventory.loader);
  for (const Driver& driver : inventory.drivers)
    text += labelled("Driver", driver.file + ": " + driver.library) + labelled("", driver.problem);
  for (size_t p = 0; p < inventory.platforms.size(); p++) {
    const Platform& platform = inventory.platforms[p];
    text += "\n" + labelled("Platform " + std::to_string(p), platform.name);
    text += labelled("  Vendor", value_of(platform.properties, "vendor"));
    text += labelled("  Version", value_of(platform.properties, "version"));
    if (platform.devices.empty()) text += "  No devices\n";
    for (size_t d = 0; d < platform.devices.size(); d++)
      text += device_text(std::to_string(p) + ":" + std::to_string(d), platform.devices[d]);
  }
  const std::string obstacle = obstacle_to_opencl(inventory);
  return text::printable(obstacle.empty() ? text : text + "\n" + obstacle + "\n");
}

}  // namespace clwhy::collect
