#include <set>

#include "profile/rules/rules.hpp"
#include "text/words.hpp"

namespace clwhy::profile {

const Rule accidental_double{
    .id = "accidental-double",
    .symptom = "A literal or a function turns arithmetic on floats into double precision",
    .background =
        "`0.5` and `M_PI` are doubles. A float that meets one is converted, the arithmetic and any "
        "function around it run in double precision, and the result is converted back. Most GPUs "
        "are 32 or 64 times slower at that, and a CPU's vectors hold half as many values.",
    .fix = "Write `0.5f` and `M_PI_F`. The gain is measured with that change.",
    .limits =
        "The last digits of your results may change, and clwhy cannot tell whether you need them.",
    .remedy = Remedy::edit_kernel};

void suspect_accidental_double(const Measures& measures, std::vector<Suspicion>& suspicions) {
  constexpr double share_of_a_line = 0.4;
  constexpr size_t most_named = 6;
  const Outline& outline = measures.outline;
  std::vector<double> line_costs(outline.lines.size());
  for (size_t i = 0; i < outline.work.size(); i++)
    line_costs[outline.work[i].line] += measures.costs.work[i].all();
  const Outline::Promotion* worst = nullptr;
  std::set<uint32_t> lines;
  double cost = 0;
  for (const Outline::Promotion& promotion : outline.promotions) {
    if (measures.counts.executions[promotion.region] <= 0) continue;
    if (lines.insert(promotion.line).second) cost += share_of_a_line * line_costs[promotion.line];
    if (!worst || line_costs[promotion.line] > line_costs[worst->line]) worst = &promotion;
  }
  if (!worst) return;
  double doubles = 0;
  for (size_t i = 0; i < outline.work.size(); i++) {
    const Outline::Work& work = outline.work[i];
    doubles +=
        measures.counts.executions[work.region] * work.operations[kernel::Operation::doubles];
    if (worst->is_function && work.operations[kernel::Operation::doubles])
      cost += share_of_a_line * measures.costs.work[i].all();
  }
  std::vector<std::string> others;
  for (const uint32_t line : lines)
    if (line != worst->line && others.size() < most_named)
      others.push_back(std::to_string(measures.lines[line].line));

  Suspicion& suspicion = suspicions.emplace_back(
      Suspicion{&accidental_double, worst->line, worst->column, measures.gain_without(cost),
                "arithmetic in double precision"});
  suspicion.finding.headline = fmt::format("`{}` puts this line in double precision", worst->cause);
  suspicion.finding.explanation = fmt::format(
      "{} The floats around it are converted, computed on as doubles, and converted back.{}",
      worst->is_function ? "That function is declared with `double`." : "It is a double.",
      others.empty() ? ""
                     : fmt::format(" The same happens at line{} {}{}.",
                                   others.size() > 1 ? "s" : "", text::join_and(others),
                                   lines.size() > others.size() + 1 ? ", among others" : ""));
  suspicion.finding.evidence = {{"double_operations", doubles}, {"cause", worst->cause}};
  suspicion.fixes = {
      {worst->is_function
           ? "declare the function with `float`. The last digits of the results may change."
           : "write such constants as floats (`0.5f`, `M_PI_F`), or build with "
             "-cl-single-precision-constant. The last digits of the results may change.",
       Experiment{{WhatIf::single_precision}}, "in single precision", true}};
}

}  // namespace clwhy::profile
