// The life of one kernel's launches: what `clwhy explain TRACE KERNEL` and the HTML report show.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "diagnose/diagnosis.hpp"

namespace clwhy::diagnose {

// From the entry of the enqueue call until the host knows of the end. QUEUED lies inside the call.
enum class Stage : uint8_t { enqueue, queued_to_submit, submit_to_start, run, noticed };
inline constexpr size_t stage_count = 5;
std::string_view key_of(Stage stage);    // in JSON: "queued_to_submit"
std::string_view label_of(Stage stage);  // for people: "queued to submit"

struct Waterfall {
  std::array<model::Duration, stage_count> stages{};
  model::Duration before_queued{};  // of the enqueue call; the other stages overlap the rest of it
  // The time before the start, split by cause, whichever stages the runtime books it in.
  model::Duration behind_others{}, unflushed{}, compiling{}, driver{};

  model::Duration operator[](Stage stage) const { return stages[static_cast<size_t>(stage)]; }
};

struct HistogramBin {
  model::Duration from{}, to{};
  uint64_t count = 0;
};

struct Outlier {
  model::CommandId launch;
  uint64_t number = 0;              // among the kernel's launches, from 1
  model::Duration took{}, usual{};  // its run and its delay in the driver; the same for its shape
  std::string cause;
};

struct ShapeProfile {
  model::ShapeId shape;
  uint64_t launches = 0, timed_launches = 0;
  Spread run;
  // Each is zero where it is unknown, as the groups are when the driver picks the local size.
  uint64_t work_groups = 0, compute_units = 0, local_bytes = 0, private_bytes = 0;
  bool offsets_vary = false;  // `shape` is then that of the first launch
};

// Transfers into the kernel's buffers before a launch, or out of them after one.
struct Feed {
  model::ObjectId memory;     // the first of them, if they are of buffers made at one place
  model::CommandKind kind{};  // `other` for the copy that creates a buffer from host memory
  bool inward = true;
  uint64_t count = 0, bytes = 0, timed_bytes = 0;
  model::Duration time{};  // of `timed_bytes`

  // With the untimed ones at the same rate.
  model::Duration total_time() const {
    if (timed_bytes == 0 || timed_bytes == bytes) return time;
    return std::chrono::duration_cast<model::Duration>(
        time * (static_cast<double>(bytes) / static_cast<double>(timed_bytes)));
  }
};

std::string_view kind_name(const Feed& feed);  // "write", or "create"

// A way to time a launch that a user may have chosen.
struct Interval {
  std::string_view key;  // "start-to-end"
  // The values that it took: one entry for each shape, or each way to take it.
  struct Range {
    model::Duration low{}, typical{}, high{};
    std::string_view meaning;  // "the kernel's own run, START to END"
    std::string_view caveat;   // "in an outlier"; empty for the usual launches
  };
  std::vector<Range> ranges;
};

struct KernelProfile {
  std::string name;
  uint64_t launches = 0, timed_launches = 0;  // stamps that cannot be trusted do not count
  std::optional<Waterfall> first;             // if the first launch was timed
  std::optional<Waterfall> steady;            // medians over the later launches of the main shape
  Spread steady_run;  // over those launches; if there are none, over the first
  uint64_t steady_launches = 0;
  bool shared_device = false;  // in half of those or more, so `steady_run` is not its own time
  std::vector<HistogramBin> histogram;  // of all timed runs
  std::vector<Outlier> outliers;        // the worst few, worst first
  uint64_t outlier_count = 0;
  std::vector<ShapeProfile> shapes;  // most time first: the first is the main shape
  std::vector<Feed> feeds;           // most time first
  std::vector<Interval> intervals;
  model::Duration building{};  // in the calls that built programs before its first launch
  // By the host's clock alone, a launch of the main shape took no longer than this.
  std::optional<model::Duration> host_bound;
  bool stamps_trusted = true;
  std::optional<model::Duration> claimed_run;  // by stamps that cannot be trusted
  std::string clock_check;  // sentences: what the host's clock says of the driver's stamps
  std::string verdict;      // a sentence or two
};

// One for each launched kernel that `only` names, or for all if it is empty; most time first.
std::vector<KernelProfile> profile_kernels(const model::Model& model, const Diagnosis& diagnosis,
                                           std::string_view only = {});

// What a time that the user measured stands for.
struct Measured {
  model::Duration value{};
  std::vector<const Interval*> matches;  // the closest first; they point into the profile
  std::string verdict;
};
Measured match_measured(const KernelProfile& profile, model::Duration value);

}  // namespace clwhy::diagnose
