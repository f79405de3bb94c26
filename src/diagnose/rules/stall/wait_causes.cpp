#include "diagnose/rules/stall/wait_causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose::stall {
namespace {

// A cause is named if it is among the first few, and took this share of the wait.
constexpr size_t most_causes_named = 3;
constexpr double min_cause_share = 0.1;

std::string share_in_words(const Model& model, const WaitCauses::Share& share) {
  std::string command = describe_command(model, share.longest);
  if (share.count == 1) return command;
  if (model.function_of(share.longest))
    return fmt::format("{} of {}", text::count(share.count, "launch"), command);
  return fmt::format("{} such as {}",
                     text::count(share.count, kind_name(model.commands[share.longest].kind)),
                     command);
}

std::string compiled_in_words(const Model& model, const std::vector<CommandId>& compiled) {
  std::vector<std::string> names;
  for (const CommandId id : compiled)
    if (std::string name = describe_command(model, id); !std::ranges::count(names, name))
      names.insert(names.begin(), std::move(name));
  return names.size() > most_causes_named ? text::count(names.size(), "kernel")
                                          : text::join_and(names);
}

}  // namespace

WaitCauses causes_of_wait(const Graph& graph, const Labels& labels, const Occurrence& wait) {
  const Model& model = graph.model;
  const Time from = model.calls[wait.call].begin;
  Time to = from + wait.cost;
  // Going backwards, each moment of the wait is given to one cause.
  const auto take = [&](Time begin, Time end) {
    begin = std::clamp(begin, from, to);
    return std::max(std::min(end, std::exchange(to, begin)) - begin, Duration());
  };
  WaitCauses causes{.waited = wait.cost, .most_delayed = wait.other};
  std::map<std::pair<CommandKind, uint32_t>, WaitCauses::Share> shares;
  Duration longest_delay{};
  for (CommandId id = wait.other; id && to > from;) {
    const CommandKind kind = model.commands[id].kind;
    const Schedule::Span span = graph.schedule[id];
    const Duration ran = take(kind == CommandKind::user_event ? from : span.start, span.end);
    if (ran > 0ns) {
      const model::Function* function = model.function_of(id);
      WaitCauses::Share& share = shares[{kind, function ? function->name_index : 0}];
      share.count++;
      share.time += ran;
      if (ran > share.longest_time) share.longest = id, share.longest_time = ran;
      causes.running += ran;
      if (occupies_device(kind) && !graph.schedule.measured(id)) causes.untimed += ran;
    }
    if (const Duration compiling = take(span.start - labels.compiling(id), span.start);
        compiling > 0ns) {
      causes.compiling += compiling;
      causes.compiled.push_back(id);
    }
    const Readiness ready = graph.readiness_if_flushed(id);
    if (const Duration delay = take(ready.time, span.start); delay > longest_delay)
      longest_delay = delay, causes.most_delayed = id;
    // A damaged trace must not send the walk in a circle.
    const bool is_earlier =
        ready.command && (ready.command < id || graph.schedule[ready.command].start < span.start);
    id = is_earlier ? ready.command : CommandId();
  }
  for (const auto& entry : shares) causes.shares.push_back(entry.second);
  std::ranges::stable_sort(causes.shares, std::greater(), &WaitCauses::Share::time);
  return causes;
}

void describe_causes(const Model& model, Finding& finding, const WaitCauses& causes) {
  const Duration least = scaled(causes.waited, min_cause_share);
  const Duration idle = causes.waited - causes.running - causes.compiling;
  std::vector<std::pair<Duration, std::string>> parts;
  Duration unnamed = causes.running;
  for (const WaitCauses::Share& share : causes.shares) {
    const bool leads = parts.empty() && share.time >= scaled(causes.running, min_cause_share) &&
                       causes.running >= std::min(least, noticeable);
    if (parts.size() == most_causes_named || (share.time < least && !leads)) break;
    parts.emplace_back(share.time, share_in_words(model, share));
    unnamed -= share.time;
    if (const model::Function* function = model.function_of(share.longest);
        function && !std::ranges::count(finding.kernels, function->name))
      finding.kernels.push_back(function->name);
  }
  const CommandId blamed =
      parts.empty() && unnamed < least ? causes.most_delayed : causes.shares[0].longest;
  if (causes.compiling >= least)
    parts.emplace_back(causes.compiling,
                       "the driver compiling " + compiled_in_words(model, causes.compiled));
  if (idle >= least)
    parts.emplace_back(idle, "waiting for commands to start, most of all " +
                                 describe_command(model, causes.most_delayed));
  if (unnamed >= least) parts.emplace_back(unnamed, "shorter commands");
  std::ranges::stable_sort(parts, std::greater(), &std::pair<Duration, std::string>::first);
  std::vector<std::string> words;
  words.reserve(parts.size());
  for (const auto& [time, cause] : parts)
    words.push_back(
        fmt::format("{}{} on {}", text::duration(time), words.empty() ? " went" : "", cause));
  finding.explanation += fmt::format(" Of the wait, {}.", text::join_and(words));
  if (causes.untimed >= least)
    finding.explanation +=
        " That is an estimate, since not all were timed: --timing=all does that.";
  finding.evidence.emplace_back("waited_ns", causes.waited);
  finding.evidence.emplace_back("waited_for", describe_command(model, blamed));
  finding.evidence.emplace_back("running_ns", causes.running);
  finding.evidence.emplace_back("compiling_ns", causes.compiling);
}

}  // namespace clwhy::diagnose::stall
