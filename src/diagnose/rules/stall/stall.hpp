// One slow call with the facts around it, and the causes that may explain it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "diagnose/rule.hpp"
#include "diagnose/rules/list.hpp"
#include "diagnose/rules/stall/device_work.hpp"

namespace clwhy::diagnose::stall {

using namespace std::chrono_literals;
using model::CallId;
using model::CommandId;
using model::CommandKind;
using model::Duration;
using model::Model;
using model::ObjectId;
using model::Time;

// A shorter call matters only if it recurs, which only some causes can tell.
inline constexpr Duration noticeable = 1ms;
// Two events this close may be cause and effect, however short the call.
inline constexpr Duration wake_up_time = 500us;
// A thread slept, or was kept from its core, if it ran for less than this share of a call.
inline constexpr double sleeper_share = 1.0 / 3;
// No driver's queue is full with fewer commands.
inline constexpr size_t min_full_depth = 64;

// The time that a copy takes on the slowest bus, at 0.5 GB/s.
inline Duration slowest_copy(uint64_t bytes) {
  return Duration(std::min<uint64_t>(bytes, 1ULL << 40) * 2);
}

// What the causes share during one analysis.
struct Inquiry {
  explicit Inquiry(const Model& model) : model(model), work(model), groups(model) {}

  const Model& model;
  DeviceWork work;
  FindingGroups groups;
};

struct Stall {
  Stall(Inquiry& inquiry, CallId id, CallId rival);

  Inquiry& inquiry;
  const Model& model;
  CallId id;
  const model::Call& call;
  Duration duration;
  CommandId command;                // if the call enqueued one
  const model::Device* device;      // that command's
  std::optional<model::Times> own;  // and its times
  const model::Evidence* evidence;
  EarlierWork earlier;
  CallId rival;  // the slow call of another thread that overlaps it most

  // The API lets it return at once, and it has no costly work of its own.
  bool should_be_instant() const;
  bool is_brief() const { return duration < noticeable; }
  bool is(CommandKind kind) const { return command && model.commands[command].kind == kind; }
  bool on_cpu() const { return device && device->is_cpu; }

  // Lower bounds, since the counters may reach back before the call. Empty without evidence.
  std::optional<Duration> run_queue() const;
  std::optional<Duration> cpu() const;
  bool slept() const;  // neither running nor waiting for a core, for most of the call

  // All earlier work ended during the call, and the call returned soon after: within a margin, plus
  // `own_work` that the cause would do once the device is idle.
  bool waited_for_device(Duration own_work = {}) const;
  // The same cannot be seen, but earlier commands without stamps may have been running.
  bool may_have_waited() const { return earlier.untimed && earlier.drained && !on_cpu(); }
  bool completed_in_call() const;  // its own command did
  // The time until the earlier work ended, or all of it if that is not known.
  Duration wait() const;

  // "the call returned 12 µs after `prepare` ended", or what is known instead.
  std::string describe_wait() const;

  // Reports the stall under a rule. `describe` gets a finding with the usual headline, severity and
  // evidence, and a copy of this stall.
  template <class Describe>
  bool report(const Rule& rule, Occurrence occurrence, Describe describe,
              uint64_t cause = 0) const {
    occurrence.call = id;
    occurrence.command = command;
    inquiry.groups.add(
        rule, occurrence,
        [stall = *this, describe](Finding& finding, const Occurrence& /*worst*/) {
          stall.describe_basics(finding);
          describe(finding, stall);
        },
        cause);
    return true;
  }
  // The occurrence for a call that waited for the earlier work.
  Occurrence waiting() const;

  // Gives a finding the usual headline, severity and evidence.
  void describe_basics(Finding& finding) const;
};

// Each returns true if the evidence shows its cause, and reports the stall if it can be avoided.
using Search = bool(const Stall& stall);
CLWHY_DECLARE_RULES(CLWHY_STALL_RULES)

// The objects made from host memory that the stall's command is the first to use.
std::vector<ObjectId> first_used_host_objects(const Stall& stall);

}  // namespace clwhy::diagnose::stall
