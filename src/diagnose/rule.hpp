// The catalogue of rules, and how they report.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "diagnose/finding.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

class Graph;

struct Rule {
  std::string_view id;
  std::string_view symptom;     // one line
  std::string_view background;  // for `clwhy explain TRACE RULE`: paragraphs, not wrapped
  bool anywhere = false;  // the cause lies at no line, so all occurrences fold into one finding
};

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

// Folds occurrences into one finding for each rule, place in the program and cause.
class Folder {
 public:
  // Fills in the words, severity, confidence and evidence of the worst occurrence, the first of
  // equals. The finding already has its rule, call, kernels, count, cost and occurrences.
  using Describe = std::function<void(Finding&, const Occurrence& worst)>;

  explicit Folder(const model::Model& model) : model_(model) {}

  // `describe` is copied only for a new worst, and runs in finish(): capture locals by value.
  template <class F>
  void add(const Rule& rule, const Occurrence& occurrence, const F& describe, uint64_t cause = 0) {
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
  Describe* count(const Rule& rule, const Occurrence& occurrence, uint64_t cause);

  const model::Model& model_;
  std::map<Key, Group> groups_;
};

}  // namespace clwhy::diagnose
