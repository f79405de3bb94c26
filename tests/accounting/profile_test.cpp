// A kernel's profile, and what `--measured` makes of a number.
#include "accounting/scenes.hpp"
#include "diagnose/kernel_profile.hpp"

namespace clwhy::test {
namespace {

std::string verdict_on(const Outcome& outcome, Duration value) {
  return match_measured(profile_kernels(outcome.model, outcome.diagnosis).at(0), value).verdict;
}

TEST(Measured, KnowsAMeanThatTheFirstLaunchInflates) {
  EXPECT_NE(verdict_on(late_first_launch(38ms, 9), 6ms).find("slow first launch"),
            std::string::npos);
}

TEST(Measured, KnowsAStopwatchAroundABatchAndAWrongUnit) {
  Scene run;
  const Handle kernel = run.kernel("k");
  for (int i = 0; i < 300; i++) {
    run.play(run.launch(kernel, {.takes = 3us}), 2us, 1us);
    run.now += 17us;
    if (i % 100 == 99) run.drain();
  }
  const Outcome outcome(run);
  EXPECT_NE(verdict_on(outcome, 20us).find("a batch of launches"), std::string::npos);
  EXPECT_NE(verdict_on(outcome, 2s).find("a million times the kernel's"), std::string::npos);
  EXPECT_EQ(verdict_on(outcome, 5s).find("units"), std::string::npos);
}

TEST(Measured, NamesTheIntervalThatANumberIs) {
  const Outcome outcome = late_first_launch(38ms, 9);
  const diagnose::KernelProfile profile = profile_kernels(outcome.model, outcome.diagnosis).at(0);
  const auto best = [&](Duration value) {
    const diagnose::Measured measured = match_measured(profile, value);
    return measured.matches.empty() ? "nothing" : measured.matches[0]->key;
  };
  EXPECT_EQ(best(2100us), "start-to-end");
  EXPECT_EQ(best(42ms), "first-launch");
  EXPECT_EQ(best(20ms), "all-launches");
  EXPECT_EQ(best(10ms), "nothing");
  EXPECT_EQ(profile.steady_run.median, 2ms);
  EXPECT_EQ(profile.outliers.at(0).number, 1);
  EXPECT_NE(profile.outliers.at(0).cause.find("compiled"), std::string::npos);
}

TEST(Measured, IsNotMatchedByTheGapUpToAnOutlier) {
  Scene run;
  const Handle kernel = run.kernel("k");
  for (int i = 0; i < 10; i++) {
    run.work(kernel, 100ms, {.takes = i == 5 ? 9ms : 50us});
    run.drain();
  }
  const Outcome outcome(run);
  const diagnose::KernelProfile profile = profile_kernels(outcome.model, outcome.diagnosis).at(0);
  EXPECT_TRUE(match_measured(profile, 4ms).matches.empty());
  for (const Duration value : {50us, 1044us, 9000us})  // usual, mean and worst
    EXPECT_EQ(match_measured(profile, value).matches.at(0)->key, "enqueue");
}

std::string verdict_with_upload(bool each_time) {
  Scene run;
  const Handle kernel = run.kernel("k"), data = run.buffer(8 * MiB);
  run.set_argument(kernel, 0, data);
  for (int i = 0; i < 4; i++) {
    if (each_time || !i) run.write(data, 0, 8 * MiB, 20ms);
    run.play(run.launch(kernel, {}, 1'000'000), 2ms);
    run.drain();
  }
  const Outcome outcome(run);
  return profile_kernels(outcome.model, outcome.diagnosis).at(0).verdict;
}

TEST(Verdict, BlamesTransfersOnlyIfTheyRecur) {
  EXPECT_NE(verdict_with_upload(true).find("20.0 ms a launch"), std::string::npos);
  EXPECT_NE(verdict_with_upload(false).find("1,000,000 work-items at 2 ns each, or 4.19 GB/s"),
            std::string::npos);
}

TEST(Shapes, JoinLaunchesOfOneSizeAndCode) {
  Scene run;
  for (const uint64_t offset : {0, 1024, 2048}) {
    run.play(run.call(Api::clEnqueueNDRangeKernel, {{"queue", run.queue},
                                                    {"kernel", run.kernel("k")},
                                                    {"offset", std::vector{offset}},
                                                    {"global", std::vector<uint64_t>{1024}}}),
             1ms);
  }
  run.play(run.launch(run.kernel("k"), {}, 4096), 1ms);
  run.drain();
  const Outcome outcome(run);
  const auto shapes = profile_kernels(outcome.model, outcome.diagnosis).at(0).shapes;
  ASSERT_EQ(shapes.size(), 2);
  EXPECT_EQ(shapes[0].launches, 3);
  EXPECT_TRUE(shapes[0].offsets_vary);
}

TEST(Waterfall, SplitsWaitingForOthersFromTheDriversDelay) {
  Scene run;
  run.work(run.kernel("before"), 30ms);
  run.play(run.launch(run.kernel("k")), 2ms, 1ms);
  run.drain();
  const Outcome outcome(run);
  const auto life = profile_kernels(outcome.model, outcome.diagnosis, "k")
                        .at(0)
                        .first.value_or(diagnose::Waterfall());
  EXPECT_NEAR(ms(life.behind_others), 30, 0.1);
  EXPECT_NEAR(ms(life.driver), 1, 0.01);
}

}  // namespace
}  // namespace clwhy::test
