// Findings that the user has asked not to hear of. docs/ci.md describes the file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diagnose/diagnosis.hpp"

namespace clwhy::diagnose {

struct Analysis;

class Suppressions {
 public:
  // Adds the lines of a file. Its patterns start from `folder`, and `name` is what messages call
  // it. Throws text::BadInput for the first bad line.
  void add(std::string_view text, const std::string& name, const std::string& folder,
           const std::vector<std::string>& rule_ids);

  // A finding that folds several kernels or places is suppressed only if each of them is.
  std::optional<Suppressed> match(const model::Model& model, const Finding& finding) const;
  // These move findings to Diagnosis::suppressed.
  void apply(const model::Model& model, Diagnosis& diagnosis) const;
  void apply(Analysis& analysis) const;

  // Each list has patterns, of which one must match unless it is empty.
  struct Line {
    std::vector<std::string> rules, kernels, files;
    std::string source, folder, reason;
    size_t number = 0;
  };

 private:
  std::vector<Line> lines_;
};

// "Suppressed by .clwhy-suppressions: 3 findings (race, leak)." Empty if there are none.
std::string describe_suppressed(const std::vector<Suppressed>& suppressed);

}  // namespace clwhy::diagnose
