#include "record/collect/inventory.hpp"

#include <algorithm>

#include "os/child.hpp"
#include "record/collect/driver_queries.hpp"
#include "record/collect/installation.hpp"
#include "text/words.hpp"

namespace clwhy::collect {
namespace {

constexpr int driver_seconds = 30, loader_seconds = 2, measuring_seconds = 600;

struct Isolated {
  Facts facts;          // all that the child told before it ended
  std::string failure;  // "crashed (Segmentation fault)"; empty if it finished
};

using TaskWords = const std::vector<std::string>&;

constexpr auto tell_parent = [](std::string_view key, std::string_view value) {
  os::reply(std::string(key) + '\0' + std::string(value.substr(0, value.find('\0'))) + '\0');
};

// Runs `work`, a lambda without captures that loads drivers, in a child, where a crash or a hang
// does no harm.
template <class Work>
Isolated run_isolated(Work /*work*/, int seconds, TaskWords words = {}) {
  const os::ChildResult child =
      os::run_task([](TaskWords given) { Work()(given), tell_parent("done", ""); }, words,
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
  const Isolated listed =
      run_isolated([](TaskWords) { list_through_loader(tell_parent); }, driver_seconds);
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
    const Isolated alone =
        run_isolated([](TaskWords words) { list_through_driver(words[0], tell_parent); },
                     driver_seconds, {driver.library});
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
          [](TaskWords at) { measure_device(std::stoul(at[0]), std::stoul(at[1]), tell_parent); },
          measuring_seconds, {std::to_string(p), std::to_string(d)});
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
  const Isolated opened = run_isolated([](TaskWords) { open_loader(tell_parent); }, loader_seconds);
  add("loader", value_of(opened.facts, "loader"));
  for (const Driver& driver : registered_drivers()) add("icd", driver.file + ": " + driver.library);
}

std::string value_of(const Facts& facts, std::string_view key) {
  const auto found =
      std::find_if(facts.begin(), facts.end(), [&](const auto& fact) { return fact.first == key; });
  return found == facts.end() ? "" : found->second;
}

}  // namespace clwhy::collect
