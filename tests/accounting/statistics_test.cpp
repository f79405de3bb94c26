#include "accounting/scenes.hpp"
#include "model/limits.hpp"

namespace clwhy::test {
namespace {

// Of one timed launch and `untimed` like it.
Duration estimated_total(Duration each, int untimed) {
  ScriptedRun run;
  const Handle kernel = run.kernel("k");
  const Enqueued timed = run.launch(kernel);
  run.ran(timed, run.now, each);
  run.finish({.takes = each + 1ms});
  for (int i = 0; i < untimed; i++) run.launch(kernel);
  run.finish();
  return diagnose::diagnose(run.load()).statistics.kernels.at(0).estimated_total;
}

TEST(Statistics, EstimatesForUntimedLaunchesStopAtTheLimit) {
  constexpr Duration each = 24h * 40;
  EXPECT_EQ(estimated_total(each, 80), 81 * each);
  EXPECT_LE(std::chrono::abs(estimated_total(each, 3000) - each - model::most_in_all), 3us);
}

}  // namespace
}  // namespace clwhy::test
