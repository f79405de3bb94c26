// Each rule with a case that fires and a near twin that must not, and what `--measured` makes of a
// number.
#include "accounting/scenes.hpp"
#include "diagnose/kernel_profile.hpp"

namespace clwhy::test {
namespace {

using diagnose::Severity;
constexpr uint64_t MiB = 1 << 20;

// One launch that starts 40 ms late, timed by the program, and `more` after it.
Outcome late_first_launch(Duration computed, int more) {
  Scene run(CL_DEVICE_TYPE_CPU);
  run.queue = run.new_queue(CL_QUEUE_PROFILING_ENABLE);
  const Handle kernel = run.kernel("k");
  for (int i = 0; i <= more; i++) {
    const Enqueued launch = run.play(run.launch(kernel), 2ms, i ? 10us : 40ms);
    run.drain();
    if (!i) run.process_did(42ms, 100, 1, computed, 0ms);
    run.read_stamps(launch);
  }
  return Outcome(run);
}

TEST(LaunchCompile, NeedsTheProcessToHaveComputed) {
  const Outcome compiled = late_first_launch(38ms, 3);
  EXPECT_NEAR(ms(compiled.saving("launch-compile")), 40, 0.1);
  EXPECT_NEAR(ms(compiled[Part::launch_compile]), 40, 0.1);
  EXPECT_FALSE(late_first_launch(3ms, 3).find("launch-compile"));
}

TEST(ColdTiming, NeedsTheColdLaunchToBeTheOnlyOneTimed) {
  EXPECT_TRUE(late_first_launch(38ms, 0).find("cold-timing"));
  EXPECT_FALSE(late_first_launch(38ms, 3).find("cold-timing"));
}

// With `steady`, a second launch shows how long the kernel itself takes.
Outcome slow_first_use(uint64_t faults, bool steady, cl_device_type type = CL_DEVICE_TYPE_CPU) {
  Scene run(type);
  const Handle kernel = run.kernel("k");
  run.set_argument(kernel, 0, run.buffer(64 * MiB));
  run.work(kernel, 60ms);
  if (steady) run.work(kernel, 10ms);
  run.drain();
  run.process_did(steady ? 70ms : 60ms, faults, 0, steady ? 20ms : 10ms, 50ms);
  return Outcome(run);
}

TEST(FirstTouch, NeedsPageFaultsOnADeviceThatUsesTheHostsMemory) {
  const Outcome touched = slow_first_use(16'384, true);
  EXPECT_NEAR(ms(touched.saving("first-touch")), 50, 0.1);
  EXPECT_NEAR(ms(touched[Part::allocation]), 50, 0.1);
  EXPECT_FALSE(slow_first_use(3, true).find("first-touch"));
  EXPECT_FALSE(slow_first_use(16'384, true, CL_DEVICE_TYPE_GPU).find("first-touch"));
}

TEST(FirstTouch, IsPricedBySystemTimeWhetherPagesFaultOnceOrTwice) {
  for (const uint64_t faults : {16'384, 32'768})
    EXPECT_NEAR(ms(slow_first_use(faults, false).saving("first-touch")), 50, 0.1);
}

TEST(AwkwardWorkSize, NeedsASizeWithoutDivisorsAndGivesNoSaving) {
  for (const uint64_t global : {1'000'003, 1'000'000}) {
    Scene run;
    run.play(run.launch(run.kernel("k"), {}, global), 20ms);
    run.drain();
    const Outcome outcome(run);
    EXPECT_EQ(outcome.find("awkward-work-size") != nullptr, global == 1'000'003);
    EXPECT_LT(outcome.saving("awkward-work-size"), 0ns);
  }
}

TEST(AwkwardWorkSize, LetsACpuHaveGroupsOfOneLongWorkItem) {
  for (const Duration each : {10ns, 500ns}) {
    Scene run(CL_DEVICE_TYPE_CPU);
    run.play(run.call(Api::clEnqueueNDRangeKernel, {{"queue", run.queue},
                                                    {"kernel", run.kernel("k")},
                                                    {"global", std::vector<uint64_t>{1'000'000}},
                                                    {"local", std::vector<uint64_t>{1}}}),
             each * 1'000'000);
    run.drain();
    EXPECT_EQ(Outcome(run).find("awkward-work-size") != nullptr, each == 10ns);
  }
}

TEST(MissingFlush, NeedsTheCommandToStartAtTheFlush) {
  for (const bool held : {true, false}) {
    Scene run;
    const Enqueued launch = run.launch(run.kernel("k"));
    run.now += 100ms;
    run.play(launch, 30ms, held ? 100ms + 20us : 20us);
    run.drain();
    const Outcome outcome(run);
    EXPECT_NEAR(ms(outcome.saving("missing-flush")), held ? 30 : -1000, 0.1);
    EXPECT_NEAR(ms(outcome[Part::host]), 100, 0.1);
  }
}

TEST(MissingFlush, IsNotBlamedForAWorkerThatLackedACore) {
  Scene run(CL_DEVICE_TYPE_CPU);
  const Enqueued launch = run.launch(run.kernel("k"));
  run.now += 100ms;
  run.play(launch, 30ms, 100ms + 20us);  // but submitted at once
  run.drain();
  EXPECT_FALSE(Outcome(run).find("missing-flush"));
}

TEST(DeviceIdle, SavesTheShorterOfHostAndDeviceEachRound) {
  for (const bool waits : {true, false}) {
    Scene run;
    const Handle kernel = run.kernel("k");
    run.write(run.buffer(64), 0, 64, 1us);
    run.call(Api::clUnloadCompiler, {}, {.takes = 2s});  // set-up does not dilute the gaps
    for (int i = 0; i < 5; i++) {
      if (i) run.now += 10ms;
      run.work(kernel, 25ms);
      if (waits || i == 4) run.drain();
    }
    EXPECT_NEAR(ms(Outcome(run).saving("device-idle")), waits ? 40 : -1000, 0.2);
  }
}

Outcome wait_after_each(Duration kernel_time, uint64_t bytes_between, int rounds = 500) {
  Scene run;
  const Handle kernel = run.kernel("k"), data = run.buffer(MiB);
  for (int i = 0; i < rounds; i++) {
    run.play(run.launch(kernel, {.takes = 2us}), kernel_time, 8us);
    run.drain({.line = 7});
    if (bytes_between) run.write(data, 0, bytes_between, 1us);
    run.finish({.takes = 0us});  // a wait for nothing new does not break the pattern
  }
  return Outcome(run);
}

TEST(SyncPerLaunch, NeedsManyShortLaunchesAndLittleBetween) {
  const Outcome plain = wait_after_each(5us, 0);
  // Each round loses its wake-up, its enqueue and its launch latency, but for a turnaround.
  ASSERT_NEAR(ms(plain.saving("sync-per-launch")), 499 * 0.0185, 0.5);
  EXPECT_EQ(plain.find("sync-per-launch")->severity, Severity::warning);
  EXPECT_FALSE(wait_after_each(5us, 0, 40).find("sync-per-launch"));
  EXPECT_FALSE(wait_after_each(2ms, 0).find("sync-per-launch"));
  EXPECT_FALSE(wait_after_each(5us, MiB).find("sync-per-launch"));
}

TEST(SyncPerLaunch, IsANoteIfAFewBytesCrossInEachRound) {
  const Outcome outcome = wait_after_each(5us, 64);
  ASSERT_GT(outcome.saving("sync-per-launch"), 5ms);
  EXPECT_EQ(outcome.find("sync-per-launch")->severity, Severity::note);
  EXPECT_EQ(outcome.find("sync-per-launch")->count, 499);
}

TEST(BufferChurn, NeedsEachToReplaceAReleasedOne) {
  for (const bool released : {true, false}) {
    Scene run;
    for (int i = 0; i < 11; i++) {
      const Handle buffer = run.buffer(MiB, 0, {.takes = 2ms, .line = 9});
      if (released) run.call(Api::clReleaseMemObject, {{"mem", buffer}}, {.takes = 1ms});
    }
    EXPECT_NEAR(ms(Outcome(run).saving("buffer-churn")), released ? 30 : -1000, 0.1);
  }
}

TEST(BufferChurn, IsMinorBehindABusyDevice) {
  Scene run;
  run.work(run.kernel("k"), 100ms);
  for (int i = 0; i < 11; i++)
    run.call(Api::clReleaseMemObject, {{"mem", run.buffer(MiB, 0, {.takes = 2ms, .line = 9})}});
  run.drain();
  const Outcome outcome(run);
  ASSERT_EQ(outcome.saving("buffer-churn"), 0ms);
  EXPECT_TRUE(outcome.find("buffer-churn")->minor);
}

TEST(RepeatedBuild, NeedsTheSameSourceAndOptions) {
  for (const std::string options : {"", "-DFAST"}) {
    Scene run;
    run.call(Api::clBuildProgram, {{"program", run.program_of("a")}}, {.takes = 30ms});
    run.call(Api::clBuildProgram, {{"program", run.program_of("b")}}, {.takes = 30ms});
    run.call(Api::clBuildProgram, {{"program", run.program_of("a")}, {"options", options}},
             {.takes = 20ms});
    EXPECT_NEAR(ms(Outcome(run).saving("repeated-build")), options.empty() ? 20 : -1000, 0.1);
  }
}

Outcome write_pieces(uint64_t size, uint64_t in_a_row) {
  Scene run;
  const Handle kernel = run.kernel("k"), data = run.buffer(1024 * MiB);
  for (uint64_t i = 0; i < 1000; i++) {
    run.write(data, i * size, size, 6us);
    if (i % in_a_row == in_a_row - 1) run.work(kernel, 0us);
  }
  return Outcome(run);
}

TEST(SmallTransfers, NeedManySmallPiecesInARow) {
  EXPECT_NEAR(ms(write_pieces(256, 1000).saving("small-transfers")), 10, 0.1);
  EXPECT_NEAR(ms(write_pieces(256, 20).saving("small-transfers")), 9.5, 0.1);
  EXPECT_FALSE(write_pieces(256, 4).find("small-transfers"));
  EXPECT_FALSE(write_pieces(MiB, 1000).find("small-transfers"));
}

Outcome upload_twice(uint64_t second_hash, uint64_t flags) {
  Scene run;
  const Handle kernel = run.kernel("k"), table = run.buffer(MiB, flags);
  run.set_argument(kernel, 0, table);
  for (const uint64_t hash : {uint64_t{1}, second_hash}) {
    run.write(table, 0, MiB, 5ms);
    run.record(Kind::content, {hash, 0, MiB});
    run.work(kernel, 1ms);
    run.drain();
  }
  return Outcome(run);
}

TEST(RedundantTransfer, NeedsTheSameBytesAndNoWriterBetween) {
  EXPECT_NEAR(ms(upload_twice(1, CL_MEM_READ_ONLY).saving("redundant-transfer")), 5, 0.1);
  EXPECT_FALSE(upload_twice(2, CL_MEM_READ_ONLY).find("redundant-transfer"));
  EXPECT_FALSE(upload_twice(1, CL_MEM_READ_WRITE).find("redundant-transfer"));
}

TEST(PartialTiming, NeedsTheUnreadCommandsToDominate) {
  for (const Duration unread : {30ms, 1ms}) {
    Scene run;
    run.queue = run.new_queue(CL_QUEUE_PROFILING_ENABLE);
    run.work(run.kernel("main_step"), unread);
    const Enqueued last = run.work(run.kernel("last_step"), 1ms);
    run.drain();
    run.read_stamps(last);
    EXPECT_EQ(Outcome(run).find("partial-timing") != nullptr, unread == 30ms);
  }
}

TEST(PartialTiming, TakesOneOfManyLaunchesAlikeForASample) {
  for (const bool alike : {true, false}) {
    Scene run;
    run.queue = run.new_queue(CL_QUEUE_PROFILING_ENABLE);
    const Handle kernel = run.kernel("sort_pass");
    Enqueued last{};
    for (uint64_t pass = 0; pass < 10; pass++) {
      run.set_argument(kernel, 0, alike ? 1 : pass, 4);
      last = run.work(kernel, 1ms);
    }
    run.drain();
    run.read_stamps(last);
    EXPECT_EQ(Outcome(run).saving("partial-timing"), alike ? -1s : 0s);
  }
}

TEST(ProfilingUnavailable, TellsItsCausesApart) {
  for (const bool flag : {true, false}) {
    Scene run;
    run.queue = run.new_queue(flag ? CL_QUEUE_PROFILING_ENABLE : 0);
    run.read_stamps(run.work(run.kernel("k"), 1ms), CL_PROFILING_INFO_NOT_AVAILABLE);
    run.drain();
    const Outcome outcome(run);
    ASSERT_TRUE(outcome.find("profiling-unavailable"));
    EXPECT_EQ(std::get<std::string>(outcome.find("profiling-unavailable")->evidence.at(0).second),
              flag ? "not-complete" : "no-profiling-flag");
    EXPECT_FALSE(outcome.find("call-failed"));
  }
}

// Ten launches of 20 ms, which the driver reports as `reported`, on a clock that is off by `ppm`.
std::string fault_of(Duration reported, double ppm, uint64_t resolution = 1) {
  Scene run;
  run.drift_ppm = ppm;
  run.property(Type::device, run.device, CL_DEVICE_PROFILING_TIMER_RESOLUTION, resolution);
  const Handle kernel = run.kernel("k");
  for (int i = 0; i < 10; i++) {
    const Enqueued launch = run.play(run.launch(kernel), 20ms, 0us, false);
    run.ran(launch, run.now, reported);
    run.drain();
  }
  const Outcome outcome(run);
  const Finding* found = outcome.find("bad-timestamps");
  if (resolution == 1) {
    EXPECT_NEAR(ms(outcome[Part::kernels]), 200, 1);
    EXPECT_EQ(outcome.diagnosis.statistics.timed_launches, found ? 0 : 10);
  }
  return found ? std::get<std::string>(found->evidence.at(0).second) : "none";
}

TEST(BadTimestamps, AreCaughtByTheHostsClockAndNotUsed) {
  EXPECT_EQ(fault_of(20ms, 50), "none");
  EXPECT_EQ(fault_of(1ns, 0), "too-short");
  EXPECT_EQ(fault_of(40ms, 0), "too-long");
  EXPECT_EQ(fault_of(-1ms, 0), "unusable");
  EXPECT_EQ(fault_of(10ms, -500'000), "wrong-rate");
  EXPECT_EQ(fault_of(1ns, -1'000'000), "frozen");
  EXPECT_EQ(fault_of(0ns, 0, 50'000'000), "coarse");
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
  EXPECT_EQ(best(5ms), "nothing");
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
