#include "profile/vector_form.hpp"

#include "experiment/launch/description.hpp"
#include "kernel/client.hpp"
#include "kernel/rewrite.hpp"
#include "model/kernels.hpp"
#include "text/words.hpp"

namespace clwhy::profile {
namespace {

// The steps that enable others, and then the first way to merge neighbours that is open. The user
// is not asked for promises that this does not need.
std::optional<kernel::RewritePlan> plan_for_vectors(
    const std::vector<kernel::RewriteOffer>& offers) {
  kernel::RewritePlan plan;
  for (const kernel::RewriteOffer& offer : offers)
    if (offer.role == kernel::RewriteOffer::Role::enabling && !offer.factors.empty() &&
        offer.rewrite != "restrict")
      plan.push_back({offer.rewrite});
  for (const std::string_view name : {"vectorize", "interleave"})
    for (const kernel::RewriteOffer& offer : offers)
      if (offer.rewrite == name && offer.dimension == 0 && !offer.factors.empty()) {
        plan.push_back({offer.rewrite, 0, offer.factors[0]});
        return plan;
      }
  return std::nullopt;
}

}  // namespace

std::optional<VectorForm> vector_form_of(const Subject& subject) try {
  if (subject.origin != model::Program::Origin::source) return std::nullopt;
  const model::Function& function = *subject.model.function_of(subject.launch);
  const kernel::Source source =
      model::sources_of(subject.model, function.program, function.build).at(0);
  const kernel::Launch launch = experiment::launch_of(subject.model, subject.launch);
  kernel::RewriteRequest request{subject.kernel, {launch}, true};
  request.plan = plan_for_vectors(kernel::ask_rewrite(source, request).offers);
  if (!request.plan) return std::nullopt;
  const kernel::Rewritten rewritten = kernel::ask_rewrite(source, request);
  if (!rewritten.obstacle.empty() || rewritten.needs_local) return std::nullopt;
  VectorForm form{subject.units[0],
                  experiment::work_size_of(rewritten.change.applied_to(launch.range)),
                  rewritten.change.further_arguments(launch.range), rewritten.steps};
  form.unit.code = rewritten.text;
  form.unit.options += " " + text::join(rewritten.options, " ");
  return form;
} catch (const kernel::HelperFailed&) {
  return std::nullopt;
}

}  // namespace clwhy::profile
