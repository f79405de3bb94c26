// What the rules conclude.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/ids.hpp"
#include "model/kernel_site.hpp"

namespace clwhy::diagnose {

enum class Severity : uint8_t { note, warning, error };
enum class Confidence : uint8_t { possible, likely, certain };
std::string_view name_of(Severity severity);
std::string_view name_of(Confidence confidence);

// What following the remedy would do to one occurrence, for the what-if.
enum class Change : uint8_t {
  unknown,             // only an experiment can tell, or it is no matter of speed
  call_stops_waiting,  // the call loses `cost` of waiting; its command still waits for earlier work
  call_shorter,        // the call loses `cost` of work of its own
  command_sooner,      // the command starts `cost` earlier
  command_shorter,     // the command runs `cost` less
  call_removed,        // the call goes, and its command with it
};

struct Occurrence {
  model::CallId call;
  model::CommandId command;  // the one that was late, slow or wrong
  model::CommandId other;    // the one that it waited for, or raced with
  model::Duration cost{};
  Change change = Change::unknown;
};

// Keys of durations end in _ns; they and the values' types are public interface.
using EvidenceValue =
    std::variant<bool, int64_t, double, std::string, model::Duration, std::vector<std::string>>;
using EvidenceList = std::vector<std::pair<std::string, EvidenceValue>>;

// With its rule, this tells a finding from all others, in every window of a run.
struct FindingKey {
  uint32_t place = 0;  // a SiteId
  uint64_t call = 0;   // the function or kernel, where the place is not enough
  uint64_t cause = 0;
  auto operator<=>(const FindingKey&) const = default;
};

// One cause at one place in the program. The words describe its worst occurrence.
struct Finding {
  std::string_view rule;
  Severity severity = Severity::warning;
  Confidence confidence = Confidence::likely;
  std::string headline;  // what happened: one short line, no full stop, no site
  std::string
      explanation;     // why: a few sentences; lines that start with two spaces are not wrapped
  std::string remedy;  // what to change: sentences that follow "Fix: ", so in lower case
  std::string gain;    // follows "Gain: "; written by the what-if
  model::CallId call;  // the call that stalled, failed or blocked; none for the whole run
  std::vector<std::string> kernels;
  uint64_t count = 1;
  model::Duration cost{};
  std::optional<model::Duration> saving;
  EvidenceList evidence;
  std::vector<Occurrence> occurrences;   // by time; of a flood, only the first
  std::vector<Occurrence> side_effects;  // what else the remedy changes, for the what-if
  bool minor = false;                    // too small to matter: in JSON, but not in the summary
  std::optional<model::KernelSite> kernel_site;  // for a cause inside a kernel

  // For the steps that come after the windows of a long run are merged.
  FindingKey key;
  model::Duration least_cost{};  // below which it is no finding
  std::string headline_of_one;   // if one occurrence is put in other words than many
  bool gain_is_due = false;      // `gain` holds only the rule's condition so far
  bool device_was_busy = false;  // during its call
};

}  // namespace clwhy::diagnose
