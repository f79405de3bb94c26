#include "report/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "opencl/cl.hpp"
#include "opencl/names.hpp"
#include "os/signals.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

std::vector<std::string> command_words(const model::Model& model) {
  const std::vector<std::string> words = model.run.all_facts("argument");
  return words.empty() && !model.processes.empty() ? model.processes.begin()->command_line : words;
}

std::string describe_ending(const model::Model& model) {
  const model::Run& run = model.run;
  const std::string wall = text::duration(run.end.time_since_epoch());
  if (!run.covers_the_end() || run.from > model::Time())
    return fmt::format("from {} to {}", text::moment(run.from.time_since_epoch()),
                       text::moment(run.last().time_since_epoch()));
  // A checked run's time is not the program's.
  const std::string after = model.checks.asked ? "" : " after " + wall;
  switch (run.how) {
    case trace::run_end::How::exited:
      return fmt::format("exited {}{}", os::status_text(run.code), after);
    case trace::run_end::How::signalled: {
      const os::WindowsEnding* ending = os::find_windows_ending(run.system_status);
      return fmt::format("was ended by {}{}",
                         ending ? std::string(ending->meaning) : os::signal_abbreviation(run.code),
                         after);
    }
    default: return "was recorded for " + wall;
  }
}

std::string describe_launches(const diagnose::Statistics& statistics) {
  const std::string launches = text::count(statistics.launches, "launch");
  if (!statistics.launches) return "no launches";
  if (statistics.timed_launches == statistics.launches)
    return launches + (statistics.launches > 1 ? ", all timed" : ", timed");
  return fmt::format("{}, {} timed", launches,
                     statistics.timed_launches ? text::count(statistics.timed_launches) : "none");
}

}  // namespace

std::vector<DeviceFacts> device_facts(const model::Model& model) {
  std::vector<DeviceFacts> all;
  for (const model::Device& device : model.devices) {
    if (device.name.empty()) continue;
    const model::Properties& properties = device.properties;
    const std::string platform =
        device.platform ? model.platform(device.platform).properties.text(CL_PLATFORM_NAME) : "";
    auto same = std::find_if(all.begin(), all.end(), [&](const DeviceFacts& seen) {
      return seen.name == device.name && seen.platform == platform;
    });
    if (same == all.end())
      same = all.insert(
          same, {device.name, std::string(opencl::device_kind(properties.number(CL_DEVICE_TYPE))),
                 platform, properties.text(CL_DEVICE_VERSION), properties.text(CL_DRIVER_VERSION)});
    same->used |= device.used;
    if (device.clock.known())
      same->clock_error = std::max(same->clock_error, std::optional(device.clock.error()));
  }
  return all;
}

std::vector<std::pair<std::string, std::string>> system_rows(const model::Model& model) {
  std::vector<std::pair<std::string, std::string>> rows = {{"Command", command_line(model)}};
  constexpr std::pair<const char*, const char*> labels[] = {
      {"started", "Started"}, {"cpu", "Processor"}, {"cores", "Cores"},
      {"memory", "Memory"},   {"os", "System"},     {"kernel", "Kernel"},
      {"libc", "C library"},  {"loader", "Loader"}, {"environment", "Environment"},
      {"clwhy", "clwhy"}};
  for (const auto& [key, label] : labels)
    for (const std::string& value : model.run.all_facts(key)) rows.emplace_back(label, value);
  for (const DeviceFacts& device : device_facts(model)) {
    rows.emplace_back(device.used ? "Device" : "Unused device",
                      fmt::format("{} ({}) on {}", device.name, device.type, device.platform));
    rows.emplace_back("  driver", fmt::format("{}, {}", device.driver, device.version));
    if (device.clock_error)
      rows.emplace_back("  clock",
                        "placed on the host's to within " + text::duration(*device.clock_error));
  }
  return rows;
}

std::string command_line(const model::Model& model) {
  std::vector<std::string> words = command_words(model);
  for (std::string& word : words) word = text::shell_word(word);
  return text::join(words, " ");
}

std::string run_headline(const model::Model& model, const diagnose::Statistics& statistics) {
  const std::vector<std::string> words = command_words(model);
  std::string program = words.empty() ? "The program" : words[0];
  if (program.size() > 24) program = text::base_name(program);
  std::vector<std::string> parts = {program + " " + describe_ending(model)};
  for (const DeviceFacts& device : device_facts(model))
    if (device.used) parts.push_back(device.name);
  parts.push_back(statistics.calls.empty() ? "no OpenCL calls"
                  : model.checks.asked     ? text::count(statistics.launches, "launch")
                                           : describe_launches(statistics));
  return text::join(parts, " · ");
}

}  // namespace clwhy::report
