// The run and its machine, in words.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/statistics.hpp"

namespace clwhy::report {

struct DeviceFacts {
  std::string name, type, platform, version, driver;
  bool used = false;
  std::optional<model::Duration> clock_error;
};
// Each device once, however many processes saw it.
std::vector<DeviceFacts> device_facts(const model::Model& model);

// Label and value, ready for a support thread.
std::vector<std::pair<std::string, std::string>> system_rows(const model::Model& model);

std::string command_line(const model::Model& model);  // as it would be typed

// "./app exited 0 after 412 ms · NVIDIA H200 · 5 launches, all timed"
std::string run_headline(const model::Model& model, const diagnose::Statistics& statistics);

}  // namespace clwhy::report
