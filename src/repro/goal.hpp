// What a reproducer is to show.
#pragma once

#include <set>

#include "diagnose/rule.hpp"
#include "model/model.hpp"
#include "repro/names.hpp"

namespace clwhy::repro {

// A time that the reproducer measures and prints.
struct Watch {
  using Measure = diagnose::CostInterval;
  model::CallId call;
  Measure measure{};
  model::Duration recorded{};
  model::Duration at_least{};  // for the run to count as reproduced
  model::Duration replayed{};  // in the last replay that passed
};

// Another machine is faster or slower, but one without the problem is faster by far.
inline constexpr int tolerated_speedup = 4;

// Zero for a command that was not timed.
model::Duration measured(const model::Model& model, model::CallId call, Watch::Measure measure);

struct Goal {
  enum class Scope : uint8_t {
    run,
    launch,
    incident,  // a finding about one call, and what was going on around it
    pattern,   // a finding about many
  };
  Scope scope{};
  const diagnose::Finding* finding = nullptr;
  model::ProcessId process;
  model::CallId focus;
  std::vector<model::CallId> pinned;  // no slice goes without these
  std::vector<Watch> watches;
  std::set<std::string_view> rules;  // of a whole run's warnings and errors
  std::optional<Api> repeated_call;  // of a pattern: the reproducer adds up its time
  uint32_t checks = 0;  // trace::checks, for a finding that shows only when they are on

  std::string_view rule() const { return finding ? finding->rule : ""; }
  bool pins(const Step& step) const;
  // The rule's; blank without a finding.
  diagnose::Rule traits() const { return finding ? rule_of(*finding) : diagnose::Rule(); }
  bool is_race() const { return traits().relation == diagnose::Relation::races; }
  bool needs_cold_caches() const { return traits().repro.cold_caches; }
  bool needs_all_earlier_work() const { return traits().repro.all_earlier_work; }
  bool needs_idle_pauses() const { return traits().repro.idle_pauses; }
  bool needs_queries() const { return traits().repro.queries; }
};

// These throw text::BadInput where there is nothing to reproduce.
Goal goal_of_run(const model::Model& model, const std::vector<diagnose::Finding>& findings);
Goal goal_of_finding(const model::Model& model, const diagnose::Finding& finding);
Goal goal_of_kernel(const model::Model& model, std::string_view typed);

}  // namespace clwhy::repro
