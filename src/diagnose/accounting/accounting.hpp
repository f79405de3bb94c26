// Where a run's wall time went, along its critical path.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/calls.hpp"

namespace clwhy::diagnose {

enum class Part : uint8_t {
  host,            // the program's own code, outside any OpenCL call
  startup,         // finding devices; making and releasing contexts and queues
  build,           // programs and kernel objects
  launch_compile,  // the driver compiling after the enqueue
  allocation,      // making and releasing memory, and its first touch
  transfers,
  kernels,
  latency,   // of launches and waits, with the small calls that go with them
  recorder,  // noticeable work of clwhy's own
  unknown,
};
inline constexpr size_t part_count = static_cast<size_t>(Part::unknown) + 1;
inline constexpr std::array<Part, part_count> all_parts = {
    Part::host,      Part::startup, Part::build,   Part::launch_compile, Part::allocation,
    Part::transfers, Part::kernels, Part::latency, Part::recorder,       Part::unknown};
std::string_view key_of(Part part);    // in JSON: "launch_compile"
std::string_view label_of(Part part);  // for people: "compiling at launch"

class Parts {
 public:
  model::Duration& operator[](Part part) { return times_[static_cast<size_t>(part)]; }
  model::Duration operator[](Part part) const { return times_[static_cast<size_t>(part)]; }
  model::Duration total() const;
  Part largest() const;
  Parts& operator+=(const Parts& other);
  friend void fields(auto& io, Parts& it) { io(it.times_); }
  std::vector<Part> ranked() const;  // those that took any time, most first

 private:
  std::array<model::Duration, part_count> times_{};
};

// A stretch of the critical path: on a queue if it has a command, otherwise on a thread.
struct Segment {
  model::Time begin, end;
  model::ThreadId thread;    // none on a queue, and in a run without calls
  model::CallId call;        // none between calls
  model::CommandId command;  // running, or about to start
  Part part = Part::host;
  bool estimated = false;  // placed without the device's stamps
  bool merged = false;     // stands for many short steps; the other fields are their main one's
};

// The critical path during the ranges of one name.
struct Phase {
  std::string name;
  uint64_t count = 0;
  unsigned depth = 0;  // of the first
  Parts parts;
};

// A device had nothing to run between two commands.
struct Gap {
  model::Time begin, end;
  model::CommandId next;
  Parts host;  // what the thread that enqueued `next` did meanwhile
  // These outlast the model of a window.
  std::string next_in_words;
  model::SiteId next_site;
  std::optional<model::Api> longest_call;  // of that thread in the gap, if it made any
  model::Duration longest_call_took{};
};

struct DeviceUse {
  model::ObjectId device;
  model::Time first, last;         // the first command's start and the last one's end
  model::Duration busy{}, idle{};  // these add up to last - first
  bool estimated = false;          // some commands were not timed
  static constexpr size_t gaps_kept = 10;
  std::vector<Gap> gaps;  // the largest few, largest first
};

struct Accounting {
  static constexpr size_t max_segments = 20'000;

  model::Duration wall{};
  Parts parts;                  // these add up to `wall` exactly
  model::Duration estimated{};  // how much of the path runs through commands that were not timed
  std::vector<Segment> path;    // in order, from the start of the run to its end, without holes
  std::vector<Phase> phases;    // in order of first use
  std::vector<DeviceUse> devices;
  bool fetches_data = true;  // false if merged windows have no command that could
};

}  // namespace clwhy::diagnose
