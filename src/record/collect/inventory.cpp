#include "record/collect/inventory.hpp"

#include <algorithm>
#include <cstring>

#include "os/child.hpp"
#include "os/paths.hpp"
#include "record/collect/driver_queries.hpp"
#include "text/words.hpp"

namespace clwhy::collect {
namespace {

constexpr char default_vendors[] = "/etc/OpenCL/vendors";
constexpr int driver_seconds = 30, loader_seconds = 2, measuring_seconds = 600;

struct Isolated {
  Facts facts;          // all that the child told before it ended
  std::string failure;  // "crashed (Segmentation fault)"; empty if it finished
};

// Runs code that loads drivers in a child, where a crash or a hang does no harm.
Isolated run_isolated(const std::function<void(drain::FactSink tell)>& work, int seconds) {
  const auto tell = [](std::string_view key, std::string_view value) {
    os::reply(std::string(key) + '\0' + std::string(value.substr(0, value.find('\0'))) + '\0');
  };
  const os::ChildResult child = os::run_function([&] { work(tell), tell("done", ""); },
                                                 {.output = os::Output::discard,
                                                  .errors = os::Output::discard,
                                                  .time_limit = std::chrono::seconds(seconds)});
  Isolated result;
  const std::vector<std::string> parts = text::split(child.reply, '\0');
  for (size_t i = 0; i + 1 < parts.size(); i += 2)
    result.facts.emplace_back(parts[i], parts[i + 1]);
  if (!result.facts.empty() && result.facts.back().first == "done")
    result.facts.pop_back();
  else if (child.how == os::Ending::How::stopped)
    result.failure = "gave no answer in " + std::to_string(seconds) + " s";
  else
    result.failure = child.how == os::Ending::How::exited ? "ended the process" : child.describe();
  return result;
}

// Loaders strip one final newline and nothing else, so neither may we.
Driver read_icd_file(const std::string& file) {
  const std::optional<std::string> text = os::read_file(file, sizeof(os::Path));
  if (!text) return {file, "", std::string("cannot be read: ") + strerror(errno)};
  Driver driver{file, *text};
  if (driver.library.ends_with('\n')) driver.library.pop_back();
  if (driver.library.empty()) {
    driver.problem = "is empty; it should name the driver's library";
  } else if (driver.library.starts_with("\xEF\xBB\xBF") ||
             driver.library.find_first_of("\r\n") != std::string::npos ||
             driver.library.ends_with(' ')) {
    driver.problem =
        "has a carriage return, byte-order mark, space or second line, which loaders take for part "
        "of the library's name";
    driver.library.resize(strcspn(driver.library.c_str(), "\r\n"));
  }
  return driver;
}

std::vector<Driver> registered_drivers() {
  std::vector<Driver> drivers;
  for (const std::string& library : text::split(os::environment_value("OCL_ICD_FILENAMES"), ':'))
    if (!library.empty()) drivers.push_back({"OCL_ICD_FILENAMES", library});
  const std::string place = vendors_place();
  if (os::is_folder(place)) {
    for (const std::string& file : os::list_folder(place))
      if (file.ends_with(".icd")) drivers.push_back(read_icd_file(file));
  } else if (place.ends_with(".icd")) {
    const std::string among_vendors = default_vendors + ("/" + place);
    drivers.push_back(read_icd_file(os::is_regular_file(among_vendors) ? among_vendors : place));
  } else if (os::name_of(place).find(".so") != std::string::npos) {
    drivers.push_back({"OCL_ICD_VENDORS", place});
  }
  return drivers;
}

void add_platforms(const Facts& facts, std::vector<Platform>& platforms) {
  Facts* properties = nullptr;
  for (const auto& [key, value] : facts) {
    if (key == "platform") {
      platforms.push_back({value});
      properties = &platforms.back().properties;
    } else if (key == "device") {
      platforms.back().devices.push_back({value});
      properties = &platforms.back().devices.back().properties;
    } else if (properties) {
      properties->emplace_back(key, value);
    }
  }
}

std::string problem_in(const Isolated& answer) {
  return answer.failure.empty() ? value_of(answer.facts, "problem") : answer.failure;
}

}  // namespace

Inventory take_inventory() {
  Inventory inventory;
  drain::describe_machine([&](std::string_view key, std::string_view value) {
    inventory.machine.emplace_back(key, value);
  });
  const Isolated listed = run_isolated(list_through_loader, driver_seconds);
  inventory.loader = value_of(listed.facts, "loader");
  inventory.loader_problem = problem_in(listed);
  inventory.loader_failed = !listed.failure.empty();
  inventory.drivers = registered_drivers();
  if (!inventory.loader_failed || inventory.drivers.empty())
    add_platforms(listed.facts, inventory.platforms);
  if (!inventory.loader_failed && inventory.platforms.size() >= inventory.drivers.size())
    return inventory;

  for (Driver& driver : inventory.drivers) {
    if (!driver.problem.empty()) continue;
    const Isolated alone = run_isolated(
        [&](drain::FactSink tell) { list_through_driver(driver.library, tell); }, driver_seconds);
    driver.problem = problem_in(alone);
    if (inventory.loader_failed) add_platforms(alone.facts, inventory.platforms);
  }
  return inventory;
}

void measure_ceilings(Inventory& inventory, const std::function<void(const Device&)>& announce) {
  for (size_t p = 0; p < inventory.platforms.size(); p++)
    for (size_t d = 0; d < inventory.platforms[p].devices.size(); d++) {
      Device& device = inventory.platforms[p].devices[d];
      announce(device);
      const Isolated measured = run_isolated(
          [&](drain::FactSink tell) { measure_device(p, d, tell); }, measuring_seconds);
      device.ceilings = probe::parse_ceilings(value_of(measured.facts, probe::ceilings_fact));
      if (!device.ceilings)
        device.ceilings_problem = "not measured: " + problem_in(measured);
      else if (!probe::store_in_cache(*device.ceilings))
        device.ceilings_problem =
            "not saved for later traces: set XDG_CACHE_HOME to a writable folder";
    }
}

void describe_installation(drain::FactSink add) {
  for (const std::string& line : probe::cached_lines()) add(probe::ceilings_fact, line);
  add("loader", value_of(run_isolated(open_loader, loader_seconds).facts, "loader"));
  for (const Driver& driver : registered_drivers()) add("icd", driver.file + ": " + driver.library);
}

std::string vendors_place() {
  return os::environment_value(
      "OCL_ICD_VENDORS", os::environment_value("OPENCL_VENDOR_PATH", default_vendors).c_str());
}

std::string value_of(const Facts& facts, std::string_view key) {
  const auto found =
      std::find_if(facts.begin(), facts.end(), [&](const auto& fact) { return fact.first == key; });
  return found == facts.end() ? "" : found->second;
}

}  // namespace clwhy::collect
