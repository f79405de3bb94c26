#include "tune/rewrite_search.hpp"

#include <algorithm>
#include "tune/local_sizes.hpp"
#include "tune/size_search.hpp"

namespace clwhy::tune {
namespace {

using kernel::RewriteOffer;
using kernel::RewritePlan;
using kernel::RewriteStep;

// A step must gain this much. One that adds an argument asks more of the user.
constexpr double step_gain = 1.08, gain_for_an_argument = 1.2;
constexpr int most_passes = 4;
constexpr uint64_t most_merged_on_cpu = 512, most_merged_on_gpu = 32;

// What tends to gain most comes first. The empty name stands for the local size.
const std::vector<std::string> order_for_cpu{
    "atomics", "single-precision", "native",       "vectorize", "interleave", "swap",
    "",        "constants",        "relaxed-math", "unroll"};
const std::vector<std::string> order_for_gpu{"atomics",    "single-precision", "native", "swap",
                                             "unroll",     "constants",        "",       "pad",
                                             "interleave", "vectorize"};

bool is_of(const RewriteStep& step, const RewriteOffer& offer) {
  return step.rewrite == offer.rewrite && step.dimension == offer.dimension;
}

RewritePlan without_offer(RewritePlan plan, const RewriteOffer& offer) {
  std::erase_if(plan, [&](const RewriteStep& step) { return is_of(step, offer); });
  return plan;
}

RewritePlan with_step(RewritePlan plan, const RewriteOffer& offer, uint32_t factor) {
  plan = without_offer(std::move(plan), offer);
  plan.push_back({offer.rewrite, offer.dimension, factor});
  return plan;
}

// None if the helper refuses the plan.
std::optional<Candidate> with_plan(Catalog& catalog, const Candidate& model, RewritePlan plan) {
  std::ranges::sort(plan);
  Candidate candidate{model.recipe,
                      catalog.is_for_these_sizes(model) ? model.geometry : std::nullopt,
                      std::move(plan)};
  if (candidate.plan.empty() || !catalog.rewritten(candidate).obstacle.empty()) return std::nullopt;
  candidate.local = local_size_like(catalog, candidate, model);
  return candidate;
}

class RewriteSearch {
 public:
  RewriteSearch(Runner& runner, Candidate start, const std::vector<std::string>& hints)
      : runner_(runner), catalog_(runner.catalog), best_(std::move(start)) {
    std::vector<std::string> order = hints;
    std::ranges::copy(catalog_.device.is_cpu ? order_for_cpu : order_for_gpu,
                      std::back_inserter(order));
    offers_ = catalog_.offers(best_).offers;
    std::erase_if(offers_, [&](const RewriteOffer& it) {
      return it.factors.empty() || (it.role == RewriteOffer::Role::rounding && !catalog_.may_round);
    });
    offers_.emplace_back();
    // Vectors suit the first dimension, and so leave the others to be interleaved.
    std::ranges::stable_sort(offers_, {}, [&](const RewriteOffer& it) {
      return std::pair(std::ranges::find(order, it.rewrite),
                       it.rewrite == "interleave" && !it.dimension);
    });
  }

  Candidate run() {
    if (runner_.has_time_for(0)) enable();
    for (int pass = 0; pass < most_passes; pass++) {
      const std::string before = best_.key();
      for (const RewriteOffer& offer : offers_)
        if (offer.rewrite.empty())
          vary_local_size();
        else if (offer.role != RewriteOffer::Role::enabling)
          vary(offer, pass > 0);
      if (pass && best_.key() == before) break;
    }
    return best_;
  }

 private:
  // These stay for now even if they gain nothing, unless one does harm.
  void enable() {
    RewritePlan all;
    for (const RewriteOffer& offer : offers_)
      if (offer.role == RewriteOffer::Role::enabling) all.push_back({offer.rewrite});
    const Candidate start = best_;
    if (const auto candidate = with_plan(catalog_, start, all);
        candidate && runner_.screen(*candidate)) {
      best_ = *candidate;
      if (!runner_.is_faster(start, best_, gain_for_an_argument)) return;
    }
    for (size_t i = 0; i < all.size(); i++) {
      RewritePlan fewer = all;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      if (const auto candidate = with_plan(catalog_, start, fewer);
          candidate && (best_.plan.empty() ? runner_.screen(*candidate).has_value()
                                           : runner_.is_faster(*candidate, best_, step_gain)))
        best_ = *candidate;
    }
  }

  bool adopt(const Candidate& candidate) {
    const bool adds_argument =
        catalog_.rewritten(candidate).change.guarded > catalog_.rewritten(best_).change.guarded;
    if (candidate.key() == best_.key() ||
        !runner_.is_faster(candidate, best_, adds_argument ? gain_for_an_argument : step_gain) ||
        !runner_.matches_everywhere(candidate))
      return false;
    best_ = candidate;
    return true;
  }

  void try_plan(const RewritePlan& plan) {
    if (!runner_.has_time_for(0)) return runner_.skip(Candidate{.plan = plan});
    const auto candidate = with_plan(catalog_, best_, plan);
    if (candidate && opencl::product(catalog_.rewritten(*candidate).change.divisor, 3) <=
                         (catalog_.device.is_cpu ? most_merged_on_cpu : most_merged_on_gpu))
      adopt(*candidate);
  }

  bool has(const RewriteOffer& offer) const {
    return without_offer(best_.plan, offer) != best_.plan;
  }

  void vary(const RewriteOffer& offer, bool is_thorough) {
    for (const uint32_t factor : offer.factors) {
      const RewritePlan before = best_.plan;
      try_plan(with_step(before, offer, factor));
      if (!is_thorough && before == best_.plan) break;
    }
    if (!is_thorough) return;
    if (has(offer)) return try_plan(without_offer(best_.plan, offer));
    // In the place of another way to merge work-items, whose gain may hide a greater one.
    for (const RewriteOffer& other : offers_)
      if (merges(offer) && merges(other) && has(other) && !has(offer))
        try_plan(with_step(without_offer(best_.plan, other), offer, offer.factors[0]));
  }

  static bool merges(const RewriteOffer& offer) {
    return offer.rewrite == "vectorize" || offer.rewrite == "interleave";
  }

  void vary_local_size() {
    if (best_.plan.empty()) return;
    for (const kernel::Extent& local : local_sizes_for(catalog_, best_))
      adopt({best_.recipe, best_.geometry, best_.plan, local});
  }

  Runner& runner_;
  Catalog& catalog_;
  Candidate best_;
  std::vector<RewriteOffer> offers_;
};

}  // namespace

Candidate search_rewrites(Runner& runner, const Candidate& start,
                          const std::vector<std::string>& hints) {
  const Candidate found = RewriteSearch(runner, start, hints).run();
  // An earlier process may have got further than this one had time to follow.
  const std::vector<Candidate> all = ranked(runner.journal, true);
  return !all.empty() && runner.is_faster(all[0], found, gain_for_an_argument) ? all[0] : found;
}

Candidate pruned(Runner& runner, Candidate candidate) {
  const Candidate whole = candidate;
  const RewritePlan steps = runner.catalog.rewritten(whole).plan;
  // Those that bind the user to more go first: they come later in a plan.
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    RewritePlan fewer = candidate.plan;
    if (!std::erase(fewer, *step) || !runner.has_time_for(0)) continue;
    if (const auto smaller = with_plan(runner.catalog, candidate, fewer);
        smaller && runner.screen(*smaller) && !runner.is_faster(whole, *smaller, step_gain) &&
        runner.matches_everywhere(*smaller))
      candidate = *smaller;
  }
  return candidate;
}

std::vector<Candidate> stages_of(Catalog& catalog, const Candidate& candidate) {
  std::vector<Candidate> stages;
  const Candidate base = candidate.without_rewrites();
  if (!base.is_recorded()) stages.push_back(base);
  RewritePlan so_far;
  for (const RewriteStep& step : catalog.rewritten(candidate).plan) {
    if (!std::ranges::count(candidate.plan, step)) continue;  // a guard comes with the next
    so_far.push_back(step);
    if (const auto stage = with_plan(catalog, base, so_far)) stages.push_back(*stage);
  }
  if (stages.empty() || stages.back().key() != candidate.key()) stages.push_back(candidate);
  return stages;
}

}  // namespace clwhy::tune
