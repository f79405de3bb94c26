// Time is blamed on what took it.
#include "accounting/scenes.hpp"
#include "diagnose/compare/comparison.hpp"
#include "diagnose/kernel_profile.hpp"

namespace clwhy::test {
namespace {

testing::AssertionResult says(const std::string& text, const std::string& words) {
  return text.find(words) != std::string::npos ? testing::AssertionSuccess() << text
                                               : testing::AssertionFailure() << text;
}

// `slow`, `tiny` and a blocking write. The driver may first compile `slow`.
Outcome write_behind(Duration slow, Duration compile, int rounds = 1) {
  Scene run(CL_DEVICE_TYPE_CPU);
  const Handle first = run.kernel("slow"), second = run.kernel("tiny"), data = run.buffer(4096);
  for (int round = 0; round < rounds; round++) {
    run.play(run.launch(first), round ? 30ms : slow, round ? 0ms : compile);
    run.work(second, 12us);
    const Enqueued write = run.write(data, 0, 4096, 5us, 88);
    if (!round && compile > 0ms)
      run.process_did(write.returned - write.entered, 100, 1, slow + compile, 0ms);
  }
  return Outcome(run);
}

TEST(WaitsForEarlierWork, NamesTheCommandThatTookTheTime) {
  const Outcome outcome = write_behind(50ms, 0ms);
  const Finding* wait = outcome.find("waits-for-earlier-work");
  ASSERT_TRUE(wait);
  EXPECT_TRUE(says(wait->explanation, "50.0 ms went on `slow`."));
  EXPECT_EQ(wait->kernels, std::vector<std::string>{"slow"});
  EXPECT_TRUE(says(wait->gain, "the device stayed busy"));
}

TEST(WaitsForEarlierWork, TellsCompilingFromRunning) {
  const Outcome outcome = write_behind(50ms, 100ms);
  const Finding* wait = outcome.find("waits-for-earlier-work");
  ASSERT_TRUE(wait);
  EXPECT_TRUE(says(wait->explanation, "went on the driver compiling `slow` and 50.0 ms on `slow`"));
  EXPECT_FALSE(says(wait->gain, "busy"));
}

TEST(WaitsForEarlierWork, LeavesAWaitForTheCompilerToItsOwnFinding) {
  const Outcome once = write_behind(20us, 100ms);
  EXPECT_FALSE(once.find("waits-for-earlier-work"));
  EXPECT_TRUE(once.find("launch-compile"));
  const Outcome again = write_behind(20us, 100ms, 3);
  const Finding* wait = again.find("waits-for-earlier-work");
  ASSERT_TRUE(wait);
  EXPECT_EQ(wait->count, 2U);
  EXPECT_TRUE(says(wait->headline, "blocked for up to 30.0 ms"));
}

TEST(DeviceIdle, NamesTheWaitThatKeepsHostAndDeviceApart) {
  for (const bool blocks : {true, false}) {
    Scene run;
    const Handle kernel = run.kernel("k"), data = run.buffer(64);
    for (int i = 0; i < 5; i++) {
      run.work(kernel, 25ms, {.line = 11});
      if (blocks)
        run.write(data, 0, 64, 1us, 12);
      else
        run.drain({.line = 12});
      run.now += 10ms;
    }
    const Outcome outcome(run);
    const Finding* idle = outcome.find("device-idle");
    ASSERT_TRUE(idle);
    EXPECT_TRUE(says(idle->remedy, blocks
                                       ? "pass CL_FALSE to the clEnqueueWriteBuffer at app.cpp:12"
                                       : "call clFlush in place of the clFinish at app.cpp:12"));
  }
}

TEST(Comparison, FollowsAFindingToAnotherFileButCountsASecondOne) {
  const auto leaks_in = [](std::initializer_list<const char*> files) {
    diagnose::Digest digest;
    for (const char* file : files) {
      diagnose::PlacedFinding& placed = digest.findings.emplace_back();
      placed.finding.rule = "leak";
      placed.frame = {.file = file, .function = "main"};
    }
    return digest;
  };
  const diagnose::Comparison renamed = compare(leaks_in({"a.c"}), leaks_in({"b.c"}));
  EXPECT_TRUE(renamed.came.empty() && renamed.went.empty());
  const diagnose::Comparison added = compare(leaks_in({"b.c"}), leaks_in({"a.c", "b.c"}));
  ASSERT_EQ(added.came.size(), 1U);
  EXPECT_EQ(added.came[0].frame.file, "a.c");
}

TEST(LaunchCompile, IsNotHiddenByABarrierBeforeTheLaunch) {
  Scene run(CL_DEVICE_TYPE_CPU);
  const Handle first = run.kernel("first"), second = run.kernel("second");
  run.work(first, 10ms);
  run.call(Api::clEnqueueBarrier, {{"queue", run.queue}});
  run.play(run.launch(second), 10ms, 100ms);
  run.drain();
  run.process_did(120ms, 100, 1, 120ms, 0ms);
  EXPECT_NEAR(ms(Outcome(run)[Part::launch_compile]), 100, 0.1);
}

TEST(Verdict, KnowsOfOtherProgramsEvenIfTheWaitAlsoCoveredCompiling) {
  Scene run(CL_DEVICE_TYPE_CPU);
  run.property(Type::device, run.device, CL_DEVICE_MAX_COMPUTE_UNITS, 2);
  run.play(run.launch(run.kernel("k")), 700ms, 2s);
  run.drain();
  run.process_did(2700ms, 100, 1, 280ms, 0ms);
  const Outcome outcome(run);
  EXPECT_TRUE(says(profile_kernels(outcome.model, outcome.diagnosis).at(0).verdict,
                   "no more than 20% of its 2 cores"));
}

// Launches of `k` that each take 160 ms, beside `hog` on another queue or after it.
std::string verdict_with_hog(bool at_once) {
  Scene run;
  const Handle kernel = run.kernel("k"), hog = run.kernel("hog"), other = run.new_queue();
  for (int i = 0; i < 4; i++) {
    const Duration begin = run.now + 1ms;
    const Duration start = at_once ? begin + 1ms : begin + 170ms;
    const Duration takes = at_once && !i ? 2ms : 160ms;
    if (i) run.ran(run.launch(hog, {.queue = other}), begin, 170ms);
    run.ran(run.launch(kernel), start, takes);
    run.finish({.takes = start + takes + 10us - run.now});
    run.finish({.takes = 20ms, .queue = other});
  }
  const Outcome outcome(run);
  return profile_kernels(outcome.model, outcome.diagnosis, "k").at(0).verdict;
}

TEST(Verdict, DoesNotGiveAKernelTheTimeOfAnotherQueue) {
  EXPECT_TRUE(says(verdict_with_hog(false), "`k` itself runs for 160 ms"));
  const std::string shared = verdict_with_hog(true);
  EXPECT_TRUE(says(shared, "it shared the device with `hog`"));
  EXPECT_TRUE(says(shared, "it ran for 2.00 ms"));
  EXPECT_FALSE(says(shared, "itself"));
}

std::string verdict_with_cpu_time(Duration used) {
  Scene run(CL_DEVICE_TYPE_CPU);
  run.property(Type::device, run.device, CL_DEVICE_MAX_COMPUTE_UNITS, 2);
  const Handle kernel = run.kernel("k");
  for (int i = 0; i < 4; i++) {
    run.work(kernel, 160ms);
    run.drain();
    run.process_did(160010us, 0, 0, used, 0ms);
  }
  const Outcome outcome(run);
  return profile_kernels(outcome.model, outcome.diagnosis).at(0).verdict;
}

TEST(Verdict, DoesNotGiveAKernelTheTimeOfOtherPrograms) {
  EXPECT_TRUE(says(verdict_with_cpu_time(315ms), "`k` itself runs for 160 ms"));
  const std::string starved = verdict_with_cpu_time(32ms);
  EXPECT_TRUE(says(starved, "10% of its 2 cores: it shared the processor with other programs."));
  EXPECT_TRUE(says(starved, "an estimated 16.0 ms"));
}

TEST(Measured, KnowsAStopwatchThatTakesInTheBuild) {
  Scene run;
  run.now += 900ms;
  const Handle program = run.program_of("kernel void k() {}");
  run.call(Api::clBuildProgram, {{"program", program}}, {.takes = 300ms});
  run.work(run.create(Api::clCreateKernel, {{"program", program}, {"name", std::string("k")}}),
           2ms);
  run.drain();
  const Outcome outcome(run);
  const diagnose::KernelProfile profile = profile_kernels(outcome.model, outcome.diagnosis).at(0);
  EXPECT_EQ(match_measured(profile, 302ms).matches.at(0)->key, "with-build");
  EXPECT_TRUE(says(match_measured(profile, 302ms).verdict, "Building took 300 ms"));
  EXPECT_EQ(match_measured(profile, 1202ms).matches.at(0)->key, "with-setup");
  EXPECT_EQ(match_measured(profile, 2ms).matches.at(0)->key, "start-to-end");
  EXPECT_TRUE(match_measured(profile, 150ms).matches.empty());
}

bool is_awkward_on_cpu(uint64_t width, uint64_t height) {
  Scene run(CL_DEVICE_TYPE_CPU);
  run.property(Type::device, run.device, CL_DEVICE_MAX_WORK_GROUP_SIZE, 4096);
  run.play(run.call(Api::clEnqueueNDRangeKernel, {{"queue", run.queue},
                                                  {"kernel", run.kernel("k")},
                                                  {"global", std::vector{width, height}}}),
           20ms);
  run.drain();
  return Outcome(run).find("awkward-work-size") != nullptr;
}

TEST(AwkwardWorkSize, NeedsADivisorAlongTheRows) {
  EXPECT_TRUE(is_awkward_on_cpu(4603, 1021));
  EXPECT_TRUE(is_awkward_on_cpu(4603, 1024));
  EXPECT_FALSE(is_awkward_on_cpu(4608, 1021));
  EXPECT_FALSE(is_awkward_on_cpu(1031, 1033));  // a whole row fits in a group
}

}  // namespace
}  // namespace clwhy::test
