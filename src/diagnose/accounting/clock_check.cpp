#include "diagnose/accounting/clock_check.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "diagnose/accounting/graph.hpp"

namespace clwhy::diagnose {
namespace {

using namespace model;
using namespace std::chrono_literals;
using Fault = ClockCheck::Fault;

// No device starts and retires a kernel faster.
constexpr Duration shortest_real_launch = 10ns;
// Of two clocks that are both meant to count nanoseconds.
constexpr double rate_tolerance = 0.05;

class ClockWitness {
 public:
  explicit ClockWitness(const Model& model) : model_(model) {}

  void add(CommandId id) {
    const Command& command = model_.commands[id];
    const Stamps& stamps = model_.stamps[command.stamps];
    checked_++;
    covered_ += model_.covers(id);
    if (!stamps.usable()) return blame(Fault::unusable, id);
    const Duration run(stamps.end - stamps.start);
    if (command.is_launch) {
      launches_++;
      if (run < shortest_real_launch) blame(Fault::too_short, id);
      longest_launch_ = std::max(longest_launch_, run);
    }
    if (exceeds_host_bound(command, run)) blame(Fault::too_long, id);
    // Differences, since a coarse clock may tick at any offset.
    if (first_ && tick_ != 1)
      tick_ = std::gcd(tick_, distance(stamps_of(first_).start, stamps.start));
    if (tick_ != 1) tick_ = std::gcd(tick_, stamps.end - stamps.start);
    if (run_divisor_ != 1) run_divisor_ = std::gcd(run_divisor_, stamps.end - stamps.start);
    if (!first_) first_ = id;
    if (command.completed_by) last_ = id;
  }

  ClockCheck conclude(const Device& device) const {
    ClockCheck check{.device = device.object, .checked = checked_};
    // Some devices declare a coarser clock than their stamps show.
    uint64_t declared = device.properties.number(profiling_resolution);
    if (run_divisor_) declared = std::min(declared, run_divisor_);
    // The common divisor of a few numbers may be large by chance.
    check.tick = Duration(std::max<uint64_t>({declared, checked_ >= 8 ? tick_ : 0, 1}));
    if (judge_rate(check)) return check;
    const Tally& instant = tallies_[static_cast<size_t>(Fault::too_short)];
    if (instant.count * 2 > launches_) {
      const bool ticks_explain = check.tick >= 1us && longest_launch_ != 1ns;
      check.fault = ticks_explain ? Fault::coarse : Fault::too_short;
      check.faulty = ticks_explain ? instant.count : checked_;
      check.covered_faulty = ticks_explain ? instant.covered : covered_;
      check.example = instant.example;
      return check;
    }
    for (const Fault fault : {Fault::unusable, Fault::too_long}) {
      const Tally& tally = tallies_[static_cast<size_t>(fault)];
      if (tally.count <= check.faulty) continue;
      check.fault = fault;
      check.faulty = tally.count;
      check.covered_faulty = tally.covered;
      check.example = tally.example;
    }
    return check;
  }

 private:
  struct Tally {
    uint64_t count = 0, covered = 0;
    CommandId example;
  };
  static constexpr uint32_t profiling_resolution = 0x1025;  // CL_DEVICE_PROFILING_TIMER_RESOLUTION

  static uint64_t distance(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }
  const Stamps& stamps_of(CommandId id) const { return model_.stamps[model_.commands[id].stamps]; }

  // The best example is a launch whose times the program read.
  void blame(Fault fault, CommandId id) {
    const auto merit = [&](CommandId each) {
      return 2 * (model_.commands[each].stamps_read != 0) + model_.commands[each].is_launch;
    };
    Tally& tally = tallies_[static_cast<size_t>(fault)];
    tally.covered += model_.covers(id);
    if (!tally.count++ || merit(id) > merit(tally.example)) tally.example = id;
  }

  bool exceeds_host_bound(const Command& command, Duration run) const {
    if (!command.completed_by) return false;
    const Duration bound =
        model_.calls[command.completed_by].end - model_.calls[command.call].begin;
    return run > bound + bound / 20 + 20us && run > bound + 2 * Duration(tick_);
  }

  // From the first command to the last, the stamps must advance as the host's clock did. QUEUED
  // is taken inside the enqueue call; without it, START lies between the enqueue and the wait.
  bool judge_rate(ClockCheck& check) const {
    if (!last_ || last_ == first_) return false;
    const Stamps &from = stamps_of(first_), &to = stamps_of(last_);
    const CallId first_seen = model_.commands[first_].completed_by;
    const bool queued = from.queued && to.queued && from.queued <= from.start;
    if (!queued && !first_seen) return false;
    const auto latest = [&](CommandId id) {
      return queued ? model_.call_of(id).end : model_.calls[model_.commands[id].completed_by].end;
    };
    const auto device = static_cast<double>(
        static_cast<int64_t>(queued ? to.queued - from.queued : to.start - from.start));
    const auto least = static_cast<double>((model_.call_of(last_).begin - latest(first_)).count());
    // Some drivers stamp QUEUED late, so only the wait bounds it from above.
    const auto most = static_cast<double>(
        (model_.calls[model_.commands[last_].completed_by].end - model_.call_of(first_).begin)
            .count());
    const double slack = 2.0 * static_cast<double>(check.tick.count()) + 1e6;
    const bool slow = device < least * (1 - rate_tolerance) - slack;
    if (least <= 0 || (!slow && device <= most * (1 + rate_tolerance) + slack)) return false;
    if (slow && queued && advances_by_start(least, slack)) return false;
    check.rate = device / least;
    check.fault = check.rate < 1e-4 ? Fault::frozen : Fault::wrong_rate;
    check.faulty = checked_;
    check.covered_faulty = covered_;
    const CommandId instant = tallies_[static_cast<size_t>(Fault::too_short)].example;
    check.example = instant ? instant : last_;
    return true;
  }

  // Whether the first command's wait in the queue explains a QUEUED that seems late.
  bool advances_by_start(double least, double slack) const {
    const CallId seen = model_.commands[first_].completed_by;
    if (!seen) return false;
    const auto waited =
        static_cast<double>((model_.calls[seen].end - model_.call_of(first_).end).count());
    const auto device =
        static_cast<double>(static_cast<int64_t>(stamps_of(last_).end - stamps_of(first_).queued));
    return device >= least / 2 && device >= (least - waited) * (1 - rate_tolerance) - slack;
  }

  const Model& model_;
  std::array<Tally, static_cast<size_t>(Fault::coarse) + 1> tallies_{};
  uint64_t checked_ = 0, covered_ = 0, launches_ = 0, tick_ = 0, run_divisor_ = 0;
  Duration longest_launch_{};
  CommandId first_, last_;
};

}  // namespace

std::vector<ClockCheck> check_clocks(const Model& model) {
  std::vector<ClockWitness> witnesses(model.devices.size(), ClockWitness(model));
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    // Good drivers too leave the stamps of markers, maps and migrations at zero.
    if (!command.stamps || command.kind > CommandKind::fill || command.status < 0) continue;
    if (const auto device = device_index(model, id)) witnesses[*device].add(id);
  }
  std::vector<ClockCheck> checks;
  for (size_t i = 0; i < witnesses.size(); i++)
    checks.push_back(witnesses[i].conclude(model.devices[i]));
  return checks;
}

}  // namespace clwhy::diagnose
