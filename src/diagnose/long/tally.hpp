// The results of some windows of a run. They merge in any order, take bounded memory, and need no
// model, so `--keep-last` can store those of the calls that it drops.
#pragma once

#include <map>
#include <memory>

#include "diagnose/diagnosis.hpp"
#include "trace/reader.hpp"

namespace clwhy::diagnose {

// Counts times in buckets that are under 1% wide.
struct TimeHistogram {
  void add(std::span<const model::Duration> times);
  void merge(const TimeHistogram& other);
  model::Duration ranked(uint64_t rank) const;  // from 0
  Spread spread() const;                        // all but the median and p99 are exact

  std::map<uint32_t, uint64_t> counts;
  uint64_t count = 0;
  model::Duration total{}, min = model::Duration::max(), max{};
};

struct KernelTally {
  uint64_t launches = 0;
  TimeHistogram runs;
  // The windows that timed the kernel, for those of its launches that they did not.
  uint64_t estimated_launches = 0;
  model::Duration estimate{};

  KernelStatistics statistics(const std::string& name) const;
};

// An occurrence whose calls are given by the numbers of their first records.
struct PlacedOccurrence {
  std::optional<uint64_t> call, command, other;
  model::Duration cost{};
  Change change{};
};

struct FindingTally {
  // Of the windows that have the finding, the one with the highest gives it its words.
  using Rank = std::tuple<bool, model::Duration, Severity, bool, model::Duration>;
  Rank rank() const;

  Finding finding;  // without its rule, call and occurrences
  model::Duration worst_cost{};
  model::Time at;  // when its call began
  // What follows is missing in a window that was already outranked.
  std::optional<uint64_t> call;
  std::vector<PlacedOccurrence> occurrences;
  std::shared_ptr<const trace::Excerpt> excerpt;  // the calls around it, and what they need
  model::Time excerpt_from;                       // when those begin
  model::Time lead_from, lead_until;              // a longer stretch, to read for a reproducer
};
using RuleAndKey = std::pair<std::string, FindingKey>;

struct PhaseTally {
  Phase phase;
  std::pair<model::Time, uint64_t> order{model::Time::max(),
                                         0};  // its first window, and its place there
};

// How the run, or the part, ends.
struct Ending {
  trace::Excerpt excerpt;  // the facts, sites and code, and the last calls
  model::Time end, until;
  bool is_cut = false;
  trace::ReadResult read;
  uint64_t live_buffers = 0, live_bytes = 0;
};

struct Tally {
  void merge(Tally other);

  // Without the ending. See docs/trace-format.md for what stays stable.
  std::string packed() const;
  static std::optional<Tally> unpacked(std::string_view bytes);

  Windows windows;
  model::Time from = model::Time::max();
  std::map<model::Api, CallStatistics> calls;
  std::map<std::string, KernelTally> kernels;
  uint64_t bytes_to_device = 0, bytes_to_host = 0;
  model::Duration overhead{}, estimated{};
  Parts parts;
  std::map<std::string, PhaseTally> phases;
  std::map<uint64_t, DeviceUse> devices;  // by Model::number_of()
  std::map<RuleAndKey, FindingTally> findings;
  std::map<uint64_t, uint64_t> damage;  // as in trace::ReadResult
  uint64_t gaps = 0;
  std::optional<Ending> ending;
};

}  // namespace clwhy::diagnose
