#include "diagnose/what_if/savings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "diagnose/rule.hpp"
#include "diagnose/what_if/rerun.hpp"
#include "opencl/cl.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose {

namespace {

using namespace model;
using namespace std::chrono_literals;

// Calls that all re-runs together may visit; the costliest findings get them first.
constexpr int64_t rerun_steps = 20'000'000;

bool changes_command(Change change) {
  return change == Change::command_sooner || change == Change::command_shorter;
}

// The thread's own code after a call, up to its next enqueue or wait.
Duration host_code_after(const Model& model, CallId id) {
  constexpr size_t most_searched = 256;
  const Call& from = model.calls[id];
  Time returned = from.end;
  Duration host{};
  for (const CallId next :
       IdRange<Call>(id.next().index(), std::min(id.index() + most_searched, model.calls.size()))) {
    const Call& call = model.calls[next];
    if (call.thread != from.thread || call.begin < returned) continue;
    host += call.begin - returned;
    returned = call.end;
    if (call.has_command || call.action() == Action::wait) break;
  }
  return host;
}

std::vector<Occurrence> changes_of(const Model& model, const Finding& finding) {
  std::vector<Occurrence> changes;
  for (const auto* list : {&finding.occurrences, &finding.side_effects})
    for (Occurrence change : *list) {
      if (changes_command(change.change))
        change.call = change.command ? model.commands[change.command].call : CallId();
      // A note is about a wait that may be needed. The program's last one surely is, and a wait for
      // a result can only move past the host's code, not past the next round.
      if (change.change == Change::call_stops_waiting && finding.severity == Severity::note) {
        if (!model.waits.empty() && model.waits.end()[-1].call == change.call)
          change = {.call = change.call, .change = Change::call_shorter};
        else if (list == &finding.occurrences && model.wait_of(change.call))
          change.cost = std::min(change.cost, host_code_after(model, change.call));
      }
      if (change.change != Change::unknown && change.call) changes.push_back(change);
    }
  const auto by_call = [](const Occurrence& a, const Occurrence& b) { return a.call < b.call; };
  if (!std::is_sorted(changes.begin(), changes.end(), by_call))
    std::stable_sort(changes.begin(), changes.end(), by_call);
  return changes;
}

// Without a re-run: the cost of those changes that lie on the critical path.
Duration cost_on_path(const Graph& graph, const Accounting& accounting,
                      const std::vector<Occurrence>& changes) {
  const Model& model = graph.model;
  Duration total{};
  for (const Occurrence& change : changes) {
    const Call& call = model.calls[change.call];
    const bool on_device = changes_command(change.change);
    const Time time =
        on_device ? graph.schedule[change.command].start : call.begin + call.duration() / 2;
    const auto step = std::partition_point(accounting.path.begin(), accounting.path.end(),
                                           [&](const Segment& each) { return each.end <= time; });
    if (step == accounting.path.end()) continue;
    if (on_device ? step->command &&
                        model.commands[step->command].queue == model.commands[change.command].queue
                  : step->thread == call.thread)
      total += change.cost;
  }
  return total;
}

// A rule lists only the first occurrences of a flood. Those stand for the rest.
Duration scaled_to_all(Duration saving, const Finding& finding) {
  Duration listed{};
  for (const Occurrence& occurrence : finding.occurrences) listed += occurrence.cost;
  if (finding.occurrences.size() >= finding.count || listed <= 0ns || listed >= finding.cost)
    return saving;
  return std::chrono::duration_cast<Duration>(saving * (1.0 * finding.cost / listed));
}

// Some CPU runtimes put a waiting thread to work on the kernels: the share of the device that it
// is.
double help_given(const Graph& graph, const Wait& wait) {
  const Model& model = graph.model;
  const Evidence* seen = model.evidence_of(wait.call);
  const CommandId awaited = seen && seen->cpu ? graph.last_to_end(wait) : CommandId();
  const Device* device = awaited ? model.device_of(awaited) : nullptr;
  if (!device || !device->is_cpu ||
      (*seen->cpu + seen->run_queue.value_or(0ns)) * 4 < seen->span * 3)
    return 0;
  const uint64_t cores = device->properties.number(CL_DEVICE_MAX_COMPUTE_UNITS);
  return cores ? 1 / static_cast<double>(cores) : 0;
}

Duration until_next_wait(const Model& model, const Wait& wait) {
  constexpr ptrdiff_t most_searched = 256;
  const Call& call = model.calls[wait.call];
  for (const Wait* next = &wait + 1; next != model.waits.end() && next - &wait < most_searched;
       next++)
    if (model.calls[next->call].thread == call.thread)
      return model.calls[next->call].begin - call.end;
  return model.run.end - call.end;
}

// A thread that stops waiting overlaps its next work with the device's, but no longer helps it.
Duration less_lost_help(const Graph& graph, const std::vector<Occurrence>& changes,
                        Duration saving) {
  double overlap = 0, net = 0;
  for (const Occurrence& change : changes) {
    if (change.change != Change::call_stops_waiting) continue;
    const auto waited = static_cast<double>(change.cost.count());
    const Wait* wait = change.cost >= 1ms ? graph.model.wait_of(change.call) : nullptr;
    const double work =
        wait ? static_cast<double>(std::max(until_next_wait(graph.model, *wait), 0ns).count())
             : waited;
    overlap += std::min(work, waited);
    net += std::min(work * (1 - (wait ? help_given(graph, *wait) : 0)), waited);
  }
  return net < overlap ? std::chrono::duration_cast<Duration>(saving * (net / overlap)) : saving;
}

bool gains_nothing(const Finding& finding, Duration saving, Duration wall) {
  return saving * 20.0 <= finding.cost && saving * 100.0 < wall;
}

// Whether the critical path ran through commands for most of the call, and not through the driver.
bool device_was_busy(const Accounting& accounting, const Call& call) {
  constexpr double min_busy_share = 0.8;
  Duration busy{};
  for (const Segment& step : accounting.path)
    if (step.command && (step.part == Part::kernels || step.part == Part::transfers))
      busy += std::max(std::min(step.end, call.end) - std::max(step.begin, call.begin), 0ns);
  return busy >= min_busy_share * call.duration();
}

bool frees_the_host(const Finding& finding) {
  return !finding.occurrences.empty() &&
         finding.occurrences.front().change == Change::call_stops_waiting;
}

std::string gain_in_words(const Finding& finding, Duration saving, Duration wall) {
  const bool frees_host = frees_the_host(finding);
  const std::string cost = text::duration(finding.cost);
  if (gains_nothing(finding, saving, wall)) {
    if (frees_host)
      return fmt::format(
          "frees the host for {}. The run gets no shorter, because {}.", cost,
          finding.device_was_busy ? "the device stayed busy" : "the wait only moves");
    return "the run gets no shorter, because other work was going on meanwhile.";
  }
  const std::string shorter = fmt::format("about {} ({}) shorter", text::duration(saving),
                                          text::percent(1.0 * saving / std::max(wall, 1ns)));
  if (saving * 2 >= finding.cost) return fmt::format("the run gets {}.", shorter);
  if (frees_host) return fmt::format("frees the host for {}, and the run gets {}.", cost, shorter);
  return fmt::format("the run gets {}; the rest overlaps other work.", shorter);
}

// `working` is the run without its start-up and building, which may dwarf all else in a short one.
bool too_small(const Finding& finding, Duration working) {
  // Mistakes and misleading timings matter whatever they cost.
  if (finding.severity == Severity::error || finding.cost <= 0ns) return false;
  const Rule& rule = rule_of(finding);
  if (rule.remedy == Remedy::fix_timing || rule.remedy == Remedy::warm_up) return false;
  Duration worst{};
  for (const Occurrence& each : finding.occurrences) worst = std::max(worst, each.cost);
  // A stall puzzles whatever it saves; waste that other work hides harms nobody.
  const Duration saving = finding.saving.value_or(finding.cost);
  const Duration size = rule.waste ? saving : std::max(finding.cost, saving);
  if (size < 1ms) return true;
  // A note is advice, so it must either gain something or explain much of the run.
  if (finding.severity == Severity::note) return saving * 30.0 < working && worst * 10.0 < working;
  return size * 100.0 < working && (worst < 10ms || size * 1000.0 < working);
}

}  // namespace

void predict_savings(const Graph& graph, const Links& links, const Accounting& accounting,
                     std::vector<Finding>& findings) {
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.cost > b.cost; });
  Rerun rerun(graph, links);
  int64_t steps_left = rerun_steps;
  for (Finding& finding : findings) {
    const std::vector<Occurrence> changes = changes_of(graph.model, finding);
    if (changes.empty()) continue;
    const std::optional<Duration> exact = rerun.saving(changes, steps_left);
    const Duration listed =
        less_lost_help(graph, changes, exact ? *exact : cost_on_path(graph, accounting, changes));
    // A call that a window covers may have begun before it.
    finding.saving =
        std::min(scaled_to_all(listed, finding), graph.model.run.end.time_since_epoch());
    finding.evidence.emplace_back("saving_from", std::string(exact ? "re-run" : "critical path"));
    finding.gain_is_due = true;
    finding.device_was_busy = frees_the_host(finding) && finding.call &&
                              device_was_busy(accounting, graph.model.calls[finding.call]);
  }
}

void word_gain(const Accounting& accounting, Finding& finding) {
  if (!std::exchange(finding.gain_is_due, false)) return;
  const Duration saving = std::min(finding.saving.value_or(0ns), accounting.wall);
  finding.saving = saving;
  if (finding.gain.starts_with(not_predicted)) return;
  // A rule may have left a condition to add.
  const std::string condition = finding.gain.empty() ? "" : " " + finding.gain;
  finding.gain = gain_in_words(finding, saving, accounting.wall);
  if (!gains_nothing(finding, saving, accounting.wall)) finding.gain += condition;
}

void rank_findings(const Accounting& accounting, std::vector<Finding>& findings) {
  const Duration working =
      accounting.wall - accounting.parts[Part::startup] - accounting.parts[Part::build];
  for (Finding& finding : findings) {
    finding.minor = finding.minor || too_small(finding, working);
    if (finding.minor && finding.severity == Severity::warning) finding.severity = Severity::note;
  }
  std::stable_sort(findings.begin(), findings.end(), ranks_before);
  for (Finding& finding : findings) {
    if (!finding.gain.starts_with(not_predicted)) continue;
    finding.saving.reset();
    std::erase_if(finding.evidence, [](const auto& entry) { return entry.first == "saving_from"; });
  }
}

bool ranks_before(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& finding) {
    const bool error = finding.severity == Severity::error;
    return std::tuple(error, !finding.minor, error ? 0ns : finding.saving.value_or(0ns),
                      error ? 0ns : finding.cost, finding.severity);
  };
  return rank(a) > rank(b);
}

}  // namespace clwhy::diagnose
