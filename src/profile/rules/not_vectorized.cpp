#include <algorithm>
#include "profile/rules/rules.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::profile {

const Rule not_vectorized{
    .id = "not-vectorized",
    .symptom = "A CPU runtime runs a kernel one work-item at a time",
    .background =
        "A CPU reaches its speed only in vector instructions. A runtime tries to put neighbouring "
        "work-items in one vector, but a loop in the kernel, a call such as `sin`, or a tiny "
        "work-group can prevent it.",
    .fix =
        "Use larger work-groups, or have each work-item do the work of several neighbours. `clwhy "
        "tune --patch` writes that kernel for you.",
    .limits =
        "Only some compilers say whether they vectorized, such as those of PoCL and Intel's CPU "
        "runtime. Elsewhere the measured gain is the only evidence.",
    .remedy = Remedy::edit_kernel};

void suspect_not_vectorized(const Measures& measures, std::vector<Suspicion>& suspicions) {
  constexpr double vectors_speed_up = 0.6;  // the share of the time that they may save
  constexpr uint64_t good_group = 256;
  using Vectorized = CompilerFacts::Vectorized;
  const Outline& outline = measures.outline;
  const bool is_narrow = measures.counts.local[0] < measures.traits.lanes;
  const Vectorized vectorized = measures.compiler.vectorized;
  const bool has_functions = std::ranges::any_of(outline.work, [](const Outline::Work& it) {
    return it.operations[kernel::Operation::functions];
  });
  if (!measures.traits.is_cpu || outline.has_vectors ||
      (vectorized == Vectorized::yes && !is_narrow && !has_functions))
    return;
  const std::vector<double> shares = line_shares(measures, {});
  if (shares.empty()) return;
  const auto line = static_cast<uint32_t>(std::ranges::max_element(shares) - shares.begin());
  double memory = 0;
  for (const Cost& cost : measures.costs.accesses) memory += cost.memory;
  Suspicion suspicion{&not_vectorized, line, 0,
                      measures.gain_without(vectors_speed_up * (measures.costs.total - memory)),
                      "running one work-item at a time"};
  const uint64_t lanes = measures.traits.lanes;
  suspicion.finding.headline =
      fmt::format("`{}` does not use the CPU's vectors here", measures.subject.kernel);
  suspicion.finding.explanation = fmt::format(
      "{} The device could work on {} values of 32 bits at once.",
      is_narrow ? fmt::format("A row of a work-group has only {}.",
                              text::count(measures.counts.local[0], "work-item"))
      : vectorized == Vectorized::yes
          ? "The compiler vectorized it, but vector types may reach faster forms of its functions."
      : vectorized == Vectorized::partly
          ? "The compiler says that it left some of its loops scalar."
      : vectorized == Vectorized::no ? "The compiler says that it did not vectorize it."
                                     : "The compiler does not say that it vectorized it.",
      lanes);
  suspicion.finding.evidence = {{"vectorized", std::string(name_of(vectorized))}};
  if (const auto size = is_narrow ? regrouped(measures, good_group) : std::nullopt)
    suspicion.fixes.push_back({fmt::format("launch it with {}.", opencl::to_string(*size)),
                               Experiment{.size = size}, "with that local size"});
  if (const std::optional<VectorForm>& form = measures.vector_form)
    suspicion.fixes.push_back(
        {fmt::format("{}; launch it with {}. `clwhy tune --patch` writes that for you.",
                     text::join(form->steps, ", "), opencl::to_string(form->size)),
         Experiment{.rewritten = &*form}, "rewritten so"});
  if (!suspicion.fixes.empty()) suspicions.push_back(std::move(suspicion));
}

}  // namespace clwhy::profile
