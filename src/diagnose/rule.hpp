// The catalogue of rules, and how they report.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "diagnose/accounting/accounting.hpp"
#include "diagnose/finding.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

class Graph;
class Labels;

// The kind of change that a rule's findings ask for. Finding::remedy words it for the case at hand,
// and Occurrence::change says what it would do to the times.
enum class Remedy : uint8_t {
  investigate,     // the cause is not known well enough
  correct_call,    // pass other arguments, or make the call at another point
  order_commands,  // add an event, a barrier or a lock
  flush,
  release,
  edit_kernel,
  change_sizes,   // of a launch; only `clwhy tune` can tell the gain
  move_to_setup,  // pay a one-time cost where it holds nothing up
  overlap,        // let the host go on while the device works
  pin_memory,
  batch,
  reuse,
  change_system,  // another device, driver or share of the machine
  warm_up,        // launch once more before timing
  fix_timing,
};
std::string_view name_of(Remedy remedy);  // in JSON: "move-to-setup"

// The interval in which an occurrence's cost shows.
enum class CostInterval : uint8_t { call, queued_to_start, submit_to_start, start_to_end };

// What Occurrence::other is to the occurrence's call or command.
enum class Relation : uint8_t {
  waited_for,
  races,
  idle_after,
  depends_on,
  chain,  // as depends_on, and the occurrences are the links of one chain
};
std::string_view name_of(Relation relation);

// What a reproducer must keep for a finding to show again.
struct ReproNeeds {
  bool cold_caches = false, all_earlier_work = false, idle_pauses = false, queries = false,
       kernel_output = false;
  bool any_call = false;  // in a replay, the finding may lie at another call
};

// All that the rest of clwhy knows of a rule. Code outside rules/ asks these, and never for an id.
struct Rule {
  std::string_view id;
  // The rule's only text, which `clwhy explain` prints and from which scripts/docs makes the
  // manual's page. It is for someone who knows OpenCL and not clwhy, and leaves thresholds out.
  std::string_view symptom;     // its title: one line, without a full stop
  std::string_view background;  // what it means and why it matters: paragraphs, not wrapped
  std::string_view fix;
  std::string_view limits;    // what it cannot see
  std::string_view evidence;  // those keys of a finding's evidence that scripts may rely on
  std::string_view example;   // a program of examples/, and its case that has the fault
  Remedy remedy = Remedy::investigate;

  bool anywhere = false;   // the cause lies at no line, so all occurrences fold into one finding
  bool pattern = false;    // a finding is about many calls together
  bool waste = false;      // it harms nobody where other work hides it
  uint64_t min_count = 1;  // fewer occurrences at one place are no finding
  std::optional<CostInterval> measure;
  std::optional<Part> part;  // what the accounting books the cost as, if not as usual
  Relation relation = Relation::waited_for;
  ReproNeeds repro;
  std::string_view run_remark;  // for a kernel's verdict: why its run is longer than it need be
  // Revises the rule's findings once the commands' times and the other findings are known.
  void (*review)(const Graph& graph, const Labels& labels,
                 std::vector<Finding>& findings) = nullptr;
  // For a rule that measures a finding against the run: does so again once the windows of a long
  // run are merged. False if it is no finding after all.
  bool (*weigh)(Finding& finding, const Accounting& run) = nullptr;
};

std::string_view summary_of(const Rule& rule);  // its first paragraph
// All that follows the title: paragraphs, not wrapped, that read as plain text and as Markdown.
std::string full_text(const Rule& rule);

// Stand in a finding's words for its count and its cost, which grow as windows are merged.
std::string count_in_words(std::string_view noun = "");  // "1,024 reads"
inline constexpr std::string_view cost_in_words = "\xFFt\xFF";
inline constexpr std::string_view share_of_run_in_words = "\xFFs\xFF";
void settle_words(Finding& finding, model::Duration wall);

// Whether it costs too little to be a finding. A window cannot tell, and leaves that to the merge.
bool falls_short(const model::Model& model, Finding& finding, model::Duration least_cost);

// A share of a time, for thresholds.
constexpr model::Duration scaled(model::Duration time, double share) {
  return std::chrono::duration_cast<model::Duration>(time * share);
}

// Rules that are looked for together, each family in a folder of rules/.
struct Family {
  std::string_view title;  // "A call stalled"
  std::span<const Rule* const> rules;
  // Each appends to `findings`. Every `find` runs before the schedule of the commands exists.
  void (*find)(const model::Model& model, std::vector<Finding>& findings);
  // For rules that ask when commands ran and what they waited for. It is given what the families
  // before it found, mistakes aside.
  void (*find_in_graph)(const Graph& graph, std::vector<Finding>& findings) = nullptr;
};

std::span<const Family* const> families();
const Rule* find_rule(std::string_view id);
// A blank rule for a finding that a later version stored.
const Rule& rule_of(const Finding& finding);

// Folds occurrences into one finding for each rule, place in the program and cause.
class FindingGroups {
 public:
  // Fills in the words, severity, confidence and evidence of the worst occurrence, the first of
  // equals. The finding already has its rule, call, kernels, count, cost and occurrences.
  using Describe = std::function<void(Finding&, const Occurrence& worst)>;

  explicit FindingGroups(const model::Model& model) : model_(model) {}

  // `describe` is copied only for a new worst, and runs in finish(): capture locals by value.
  template <class F>
  void add(const Rule& rule, const Occurrence& occurrence, const F& describe, uint64_t cause = 0) {
    if (covers(occurrence)) add_now(rule, occurrence, describe, cause);
  }
  // That leaves out an occurrence which the model does not cover. This is for one that it is the
  // first to be able to judge.
  template <class F>
  void add_now(const Rule& rule, const Occurrence& occurrence, const F& describe, uint64_t cause) {
    if (Describe* slot = count(rule, occurrence, cause)) *slot = describe;
  }
  void finish(std::vector<Finding>& findings);

 private:
  struct Group {
    Finding finding;
    Occurrence worst;
    Describe describe;
    std::vector<uint32_t> kernel_names;
  };
  using Key = std::tuple<const Rule*, model::SiteId, size_t, uint64_t>;
  static constexpr size_t max_occurrences = 200'000, max_free_occurrences = 1000;
  static constexpr size_t max_occurrences_in_window = 4096;
  bool covers(const Occurrence& occurrence) const;
  Describe* count(const Rule& rule, const Occurrence& occurrence, uint64_t cause);

  const model::Model& model_;
  std::map<Key, Group> groups_;
  std::pair<const Key, Group>* latest_ = nullptr;
};

}  // namespace clwhy::diagnose
