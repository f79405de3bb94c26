// Each rule with a case that fires and a near twin that must not.
#include <algorithm>

#include "accounting/scenes.hpp"

namespace clwhy::test {
namespace {

using diagnose::Severity;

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

TEST(ColdTiming, IsFoundWhereEachTimedLaunchHasNewMemory) {
  for (const bool fresh : {true, false}) {
    Scene run(CL_DEVICE_TYPE_CPU);
    run.queue = run.new_queue(CL_QUEUE_PROFILING_ENABLE);
    const Handle kernel = run.kernel("k");
    for (int i = 0; i < 3; i++) {
      const bool cold = fresh || !i;
      if (cold) run.set_argument(kernel, 0, run.buffer(64 * MiB));
      const Enqueued launch = run.work(kernel, cold ? 60ms : 10ms);
      run.drain();
      if (cold) run.process_did(60ms, 16'384, 0, 10ms, 50ms);
      run.read_stamps(launch);
    }
    const Outcome outcome(run);
    EXPECT_EQ(outcome.find("cold-timing") ? outcome.find("cold-timing")->count : 0, fresh ? 3 : 0);
  }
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

TEST(AwkwardWorkSize, IncludesTinyGroupsThatTheProgramAsksFor) {
  for (const uint64_t local : {2, 4, 8}) {
    Scene run(CL_DEVICE_TYPE_CPU);
    run.play(run.call(Api::clEnqueueNDRangeKernel, {{"queue", run.queue},
                                                    {"kernel", run.kernel("k")},
                                                    {"global", std::vector<uint64_t>{1'000'000}},
                                                    {"local", std::vector{local}}}),
             5ms);
    run.drain();
    EXPECT_EQ(Outcome(run).find("awkward-work-size") != nullptr, local < 8);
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

TEST(DeviceIdle, CountsPollingAsWaitingAndLeavesStartUpOutOfItsShare) {
  Scene run;
  run.call(Api::clGetPlatformIDs, {}, {.takes = 3s});
  const Handle kernel = run.kernel("k");
  for (int i = 0; i < 5; i++) {
    if (i) run.now += 10ms;
    const Enqueued launch = run.work(kernel, 25ms);
    for (bool done = false; !done;) {
      done = run.now >= run.free_at;
      run.call(Api::clGetEventInfo,
               {{"event", launch.event},
                {"name", CL_EVENT_COMMAND_EXECUTION_STATUS},
                {"size", 4},
                {"value", 0x7000}},
               {.takes = 1us, .value = uint64_t{done ? 0U : 1U}});
      if (!done) run.now += 50us;
    }
  }
  const Outcome outcome(run);
  ASSERT_NEAR(ms(outcome.saving("device-idle")), 40, 0.5);
  EXPECT_EQ(outcome.find("device-idle")->severity, Severity::warning);
}

TEST(DeviceIdle, TakesOneShortPauseForSetUp) {
  for (const Duration pause : {30ms, 300ms}) {
    Scene run;
    run.call(Api::clGetPlatformIDs, {}, {.takes = 1s});
    const Handle kernel = run.kernel("k");
    for (const Duration before : {Duration(), pause}) {
      run.now += before;
      run.work(kernel, 30ms);
      run.drain();
    }
    EXPECT_EQ(Outcome(run).find("device-idle") != nullptr, pause == 300ms);
  }
}

// Each round launches, reads the result and then spends 10 ms: in its own code, or on an upload.
TEST(WaitingForAResult, OverlapsOnlyTheHostsOwnCode) {
  for (const bool own_code : {true, false}) {
    Scene run;
    const Handle kernel = run.kernel("k"), data = run.buffer(MiB);
    run.set_argument(kernel, 0, data);
    for (int i = 0; i < 5; i++) {
      run.work(kernel, 25ms);
      const Duration start = run.free_at;
      const Enqueued read = run.call(
          Api::clEnqueueReadBuffer,
          {{"queue", run.queue}, {"src", data}, {"blocking", 1}, {"size", 64}, {"dst", 0x900000}},
          {.takes = start + 10us - run.now});
      run.ran(read, start, 5us, read.entered + 1us);
      if (own_code)
        run.now += 10ms;
      else
        run.buffer(MiB, CL_MEM_COPY_HOST_PTR, {.takes = 10ms});
    }
    EXPECT_NEAR(ms(Outcome(run).saving("waits-for-earlier-work")), own_code ? 40 : 0, 0.2);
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

TEST(BufferChurn, NeedsTheSizesToBeAlikeButNotEqual) {
  for (const bool doubling : {true, false}) {
    Scene run;
    for (uint64_t i = 0; i < 11; i++)
      run.call(Api::clReleaseMemObject,
               {{"mem", run.buffer(doubling ? MiB << i : MiB + i * 4096, 0, {.takes = 2ms})}});
    EXPECT_EQ(Outcome(run).find("buffer-churn") == nullptr, doubling);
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

TEST(SlowBuild, NeedsMostOfTheRunBeyondTheCompilersStart) {
  const auto fires = [](int programs, Duration rest) {
    Scene run;
    for (int i = 0; i < programs; i++)
      run.call(Api::clBuildProgram, {{"program", run.program_of(std::to_string(i))}},
               {.takes = 2s});
    run.now += rest;
    return Outcome(run).find("slow-build") != nullptr;
  };
  EXPECT_TRUE(fires(3, 1s));
  EXPECT_FALSE(fires(3, 7s));
  EXPECT_FALSE(fires(1, 0s));
}

TEST(LowParallelism, NeedsFewWorkItemsAndWorkToShare) {
  const auto fires = [](uint64_t items, uint64_t bytes, Duration time) {
    Scene run;
    run.property(Type::device, run.device, CL_DEVICE_MAX_COMPUTE_UNITS, 128);
    const Handle kernel = run.kernel("k");
    run.set_argument(kernel, 0, run.buffer(bytes));
    run.play(run.launch(kernel, {}, items), time);
    run.drain();
    return Outcome(run).find("low-parallelism") != nullptr;
  };
  EXPECT_TRUE(fires(1, MiB, 50ms));
  EXPECT_TRUE(fires(256, 64 * MiB, 50ms));
  EXPECT_FALSE(fires(8192, 64 * MiB, 50ms));
  EXPECT_FALSE(fires(1, 16, 50ms));
  EXPECT_FALSE(fires(1, MiB, 1ms));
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
  EXPECT_NEAR(ms(write_pieces(256, 10).saving("small-transfers")), 9, 0.1);
  EXPECT_FALSE(write_pieces(256, 4).find("small-transfers"));
  EXPECT_FALSE(write_pieces(MiB, 1000).find("small-transfers"));
}

TEST(SmallTransfers, MayBeReadsAndWritesInTurn) {
  Scene run;
  const Handle data = run.buffer(MiB);
  for (uint64_t i = 0; i < 500; i++) {
    run.call(Api::clEnqueueReadBuffer, {{"queue", run.queue},
                                        {"src", data},
                                        {"blocking", 1},
                                        {"src_offset", i * 4},
                                        {"size", 4},
                                        {"dst", 0x900000}});
    run.write(data, i * 4, 4, 6us, 2);
  }
  EXPECT_EQ(std::ranges::count(Outcome(run).diagnosis.findings, "small-transfers", &Finding::rule),
            2);
}

TEST(SmallTransfers, AreNotAKernelsFewInputs) {
  Scene run;
  const Handle kernel = run.kernel("k");
  std::vector<Handle> inputs(10);
  for (Handle& input : inputs) input = run.buffer(64);
  for (int i = 0; i < 100; i++) {
    for (const Handle input : inputs) run.write(input, 0, 64, 6us);
    run.work(kernel, 0us);
  }
  EXPECT_FALSE(Outcome(run).find("small-transfers"));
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

TEST(PartialTiming, WarnsOfAReductionsLastPass) {
  Scene run;
  run.queue = run.new_queue(CL_QUEUE_PROFILING_ENABLE);
  const Handle kernel = run.kernel("reduce");
  run.play(run.launch(kernel, {}, 1 << 20), 10ms);
  const Enqueued last = run.play(run.launch(kernel, {}, 256), 10us);
  run.drain();
  run.read_stamps(last);
  const Outcome outcome(run);
  ASSERT_TRUE(outcome.find("partial-timing"));
  EXPECT_EQ(outcome.find("partial-timing")->severity, Severity::warning);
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

}  // namespace
}  // namespace clwhy::test
