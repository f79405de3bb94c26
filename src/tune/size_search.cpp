#include "tune/size_search.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace clwhy::tune {

void search_sizes(Runner& runner) {
  const Catalog& catalog = runner.catalog;
  struct Build {
    std::deque<Candidate> untried;
    double best_ns = HUGE_VAL;
  };
  const auto try_next = [&](Build& build) {
    build.best_ns =
        std::min(build.best_ns, runner.screen(build.untried.front()).value_or(HUGE_VAL));
    build.untried.pop_front();
  };
  // Each build gets one trial before any gets a second.
  std::vector<Build> builds;
  for (uint32_t recipe = 0; recipe < catalog.recipes.size(); recipe++) {
    const auto limits = runner.limits_of({recipe});
    if (!limits) continue;
    Build& build = builds.emplace_back();
    for (const Geometry& geometry :
         plan_geometries(catalog.subject, catalog.recipes[recipe], *limits))
      build.untried.push_back(
          {recipe, recipe || !build.untried.empty() ? std::optional(geometry) : std::nullopt});
    if (build.untried.empty())
      runner.reject({recipe}, "allows no local size that fits the launch");
    else
      try_next(build);
  }
  for (;;) {
    std::erase_if(builds, [](const Build& it) { return it.untried.empty(); });
    if (builds.empty()) return;
    try_next(*std::ranges::min_element(builds, {}, &Build::best_ns));
  }
}

std::vector<Candidate> ranked(const Journal& journal, bool rewritten) {
  std::multimap<double, Candidate> by_time;
  for (const Trial& trial : journal.all().subspan(1))
    if (trial.state == Trial::State::passed)
      if (Candidate candidate = Candidate::from_key(trial.key.get());
          candidate.plan.empty() != rewritten)
        by_time.emplace(trial.ns, std::move(candidate));
  std::vector<Candidate> candidates;
  for (auto& [ns, candidate] : by_time) candidates.push_back(std::move(candidate));
  return candidates;
}

}  // namespace clwhy::tune
