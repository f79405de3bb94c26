// The traces of one job's ranks, merged. It keeps a few kilobytes of each, so that models can be
// loaded and freed in turn. The result does not depend on the order in which they are added.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "diagnose/compare/digest.hpp"

namespace clwhy::diagnose {

struct Rank {
  std::string path, host;
  std::optional<uint64_t> number;  // as the job's launcher gave it
  trace::run_end::How how{};
  int code = 0;
  std::vector<std::string> missing;  // see model::Run
  uint64_t dropped_records = 0, launches = 0;
  model::Duration wall{}, device_time{}, call_time{};  // kernels and transfers; in OpenCL calls
  Parts parts;
};

struct MergedFinding {
  PlacedFinding placed;  // the worst rank's words, with the count and cost of all
  size_t worst = 0;      // an index into MergedJob::ranks, like those below
  std::vector<size_t> ranks;
  std::string detail;  // see Job::add()
};

// One figure, across the ranks.
struct Imbalance {
  model::Duration min{}, mean{}, max{};
  size_t most = 0;  // the rank that has `max`
  // How much longer the slowest takes than it would with the work shared evenly.
  double excess() const { return mean.count() > 0 ? 1.0 * max.count() / mean.count() - 1 : 0; }
};

struct MergedJob {
  std::vector<Rank> ranks;  // by number
  Statistics statistics;
  std::vector<MergedFinding> findings;  // worst first
  Imbalance wall, device_time, call_time;
  std::map<std::string, Imbalance> kernels;
  // Ranks that wait for each other end together, so device time decides if it explains enough.
  size_t slowest = 0;
  bool slowest_by_device = false;
};

class Job {
 public:
  // `position` differs for each trace. `detail` is asked for text to keep with a finding that is
  // the worst of its kind so far.
  void add(size_t position, const model::Model& model, const Diagnosis& diagnosis,
           const std::function<std::string(const Finding&)>& detail);
  bool empty() const { return ranks_.empty(); }
  MergedJob finish() const;

 private:
  struct KernelShare {
    KernelStatistics statistics;
    std::vector<model::Duration> quantiles;  // evenly spaced among its timed launches
  };
  struct Folded {
    MergedFinding merged;  // its ranks are positions
    std::tuple<Severity, bool, model::Duration, int64_t> weight;
    uint64_t count = 0;
    model::Duration cost{};
    std::optional<model::Duration> saving;
    std::set<std::string> kernels;
  };
  void add_kernels(size_t position, const model::Model& model, const Statistics& statistics);
  void merge_kernels(MergedJob& job, const std::map<size_t, size_t>& index_of) const;
  void merge_findings(MergedJob& job, const std::map<size_t, size_t>& index_of) const;

  std::map<size_t, Rank> ranks_;
  std::map<model::Api, CallStatistics> calls_;
  std::map<std::string, std::map<size_t, KernelShare>> kernels_;
  std::map<std::string, Folded> findings_;
  model::Duration overhead_{};
};

}  // namespace clwhy::diagnose
