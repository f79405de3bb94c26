// What OpenCL is installed, and what of it works.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probe/ceilings.hpp"
#include "record/drain/facts.hpp"

namespace clwhy::collect {

using Facts = std::vector<std::pair<std::string, std::string>>;

// A driver that is registered with the loader.
struct Driver {
  std::string file, library;  // the .icd file, and what it names
  std::string problem;        // "does not load: ..."; empty if none was found
};

struct Device {
  std::string name;
  Facts properties;
  std::optional<probe::Ceilings> ceilings;
  std::string ceilings_problem;
};

struct Platform {
  std::string name;
  Facts properties;
  std::vector<Device> devices;
};

struct Inventory {
  Facts machine;
  std::string loader, loader_problem;
  bool loader_failed = false;  // it crashed or hung, and the platforms come from each driver alone
  std::vector<Driver> drivers;
  std::vector<Platform> platforms;
};

// Loads the drivers, in children. It takes as long as they take to start.
Inventory take_inventory();

// Measures each device for some seconds, and caches the results for later traces to carry.
void measure_ceilings(Inventory& inventory, const std::function<void(const Device&)>& announce);

// The facts `loader`, `icd` and `ceilings`, without starting any driver.
void describe_installation(drain::FactSink add);

std::string value_of(const Facts& facts, std::string_view key);  // the first, or empty

}  // namespace clwhy::collect
