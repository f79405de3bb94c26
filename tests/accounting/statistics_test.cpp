#include "accounting/scenes.hpp"
#include "diagnose/compare/job.hpp"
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

// Of ranks that each spend as long in one kind of call as a trace may.
Duration call_time_over(size_t ranks) {
  ScriptedRun run;
  run.finish();
  const model::Model model = run.load();
  diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
  diagnosis.statistics.calls.at(0).total = model::most_in_all;
  diagnose::Job job;
  for (size_t rank = 0; rank < ranks; rank++)
    job.add(rank, model, diagnosis, [](const diagnose::Finding&) { return std::string(); });
  return job.finish().statistics.calls.at(0).total;
}

TEST(Statistics, CallTimesOverRanksStopAtTheLimit) {
  EXPECT_EQ(call_time_over(15), 15 * model::most_in_all);
  EXPECT_EQ(call_time_over(40), Duration::max() / 2);
}

}  // namespace
}  // namespace clwhy::test
