// clwhy info
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/status_line.hpp"
#include "record/collect/hints.hpp"
#include "record/collect/inventory_text.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

using InfoJson = nlohmann::ordered_json;

InfoJson text_or_null(const std::string& text) {
  return text.empty() ? InfoJson() : InfoJson(text);
}

void add_info_properties(const collect::Facts& facts, InfoJson& object) {
  for (const auto& [key, value] : facts) {
    const bool is_number = key == "cores" || key == "compute_units" || key.ends_with("_mhz") ||
                           key.ends_with("_bytes") || key.ends_with("_size") ||
                           key.ends_with("_ns");
    if (key == "environment")
      object[key].push_back(value);
    else
      object[key] = is_number ? InfoJson(std::stoull(value)) : InfoJson(value);
  }
}

InfoJson device_info_json(const collect::Device& device) {
  InfoJson object = {{"name", device.name}};
  add_info_properties(device.properties, object);
  if (const auto& it = device.ceilings) {
    for (const auto& [key, figure] : probe::figures_of(*it))
      object["ceilings"][std::string(key)] = figure;
    object["ceilings"]["disturbed"] = it->disturbed();
    object["ceilings"]["kernels_skipped"] = it->kernels_skipped;
  }
  if (!device.ceilings_problem.empty()) object["ceilings_problem"] = device.ceilings_problem;
  return object;
}

InfoJson inventory_json(const collect::Inventory& inventory) {
  InfoJson info = {{"schema", 1}, {"clwhy", CLWHY_VERSION}, {"environment", InfoJson::array()}};
  add_info_properties(inventory.machine, info);
  info["loader"] = text_or_null(inventory.loader);
  info["drivers"] = InfoJson::array();
  for (const collect::Driver& driver : inventory.drivers)
    info["drivers"].push_back({{"icd", driver.file},
                               {"library", driver.library},
                               {"problem", text_or_null(driver.problem)}});
  info["platforms"] = InfoJson::array();
  for (const collect::Platform& platform : inventory.platforms) {
    InfoJson object = {{"name", platform.name}};
    add_info_properties(platform.properties, object);
    object["devices"] = InfoJson::array();
    for (const collect::Device& device : platform.devices)
      object["devices"].push_back(device_info_json(device));
    info["platforms"].push_back(object);
  }
  info["hint"] = text_or_null(collect::obstacle_to_opencl(inventory));
  return info;
}

int print_info(const Arguments& arguments) {
  collect::Inventory inventory = collect::take_inventory();
  if (arguments.has("--ceilings")) {
    StatusLine status;
    collect::measure_ceilings(inventory, [&](const collect::Device& device) {
      status.show("measuring " + text::printable(device.name).substr(0, 60));
    });
  }
  if (arguments.has("--json"))
    fmt::print("{}\n",
               inventory_json(inventory).dump(2, ' ', false, InfoJson::error_handler_t::replace));
  else
    fmt::print("{}", collect::inventory_text(inventory));
  return success;
}

}  // namespace

Command info_command() {
  return {.name = "info",
          .summary = "Describe this machine and its OpenCL devices, for a support thread",
          .description =
              "Lists the processor, OS, loader, drivers, platforms and devices. Where there is no "
              "device, it says what is likely wrong. A driver that crashes or hangs is named.",
          .options = {{"--json", "", "Print JSON"},
                      {"--ceilings", "",
                       "Also measure each device's bandwidth, arithmetic rate and launch latency, "
                       "for up to a minute each. Later traces carry the figures"}},
          .examples = {"clwhy info", "clwhy info --ceilings"},
          .run = print_info};
}

}  // namespace clwhy::cli
