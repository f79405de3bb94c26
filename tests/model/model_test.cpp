#include <gtest/gtest.h>

#include <random>

#include "support/scripted_run.hpp"

namespace clwhy::test {
namespace {

using model::CommandId;

TEST(Objects, AReusedHandleIsANewObject) {
  ScriptedRun run;
  const Handle handle = run.buffer(100);
  run.call(Api::clRetainMemObject, {{"mem", handle}});
  run.call(Api::clReleaseMemObject, {{"mem", handle}});
  run.call(Api::clReleaseMemObject, {{"mem", handle}}, {.line = 7});
  run.buffer(200, 0, {.value = handle});
  const model::Model model = run.load();

  ASSERT_EQ(model.memories.size(), 2U);
  const model::Object &first = model.objects[model.memories[0].object],
                      &second = model.objects[model.memories[1].object];
  EXPECT_EQ(first.handle, second.handle);
  EXPECT_EQ(model.memories[1].size, 200U);
  EXPECT_EQ(model.sites[model.calls[first.released].site].shown.line, 7U);
  EXPECT_FALSE(second.released);
  EXPECT_TRUE(model.misuses.empty());
}

TEST(Commands, KeepTheArgumentsOfTheirEnqueue) {
  ScriptedRun run;
  const Handle kernel = run.kernel("scale");
  for (const uint64_t factor : {2, 3}) {
    run.set_argument(kernel, 0, factor, 4);
    run.launch(kernel);
  }
  const model::Model model = run.load();
  EXPECT_EQ(model.arguments_of(CommandId(0))[0].value, 2U);
  EXPECT_EQ(model.arguments_of(CommandId(1))[0].value, 3U);
  EXPECT_EQ(model.commands[CommandId(1)].previous, CommandId(0));
}

TEST(Transfers, ShareAFormAndKeepTheirOffsets) {
  ScriptedRun run;
  const Handle data = run.buffer(uint64_t{1} << 33);
  const uint64_t offsets[] = {0, 64, UINT32_MAX, uint64_t{1} << 32}, host = 0x7F00'0000'0000;
  for (const uint64_t offset : offsets)
    run.call(Api::clEnqueueWriteBuffer, {{"queue", run.queue},
                                         {"dst", data},
                                         {"dst_offset", offset},
                                         {"size", 64},
                                         {"src", host + offset}});
  const model::Model model = run.load();
  for (const CommandId id : model.commands.ids()) {
    EXPECT_EQ(model.transfer_of(id)->dst.offset, offsets[id.index()]);
    EXPECT_EQ(model.transfer_of(id)->src.offset, host + offsets[id.index()]);
  }
  EXPECT_EQ(model.transfer_forms.size(), 2U);
}

TEST(Stamps, ZeroOrReversedOnesAreNoDuration) {
  ScriptedRun run;
  const Handle kernel = run.kernel("scale");
  run.ran(run.launch(kernel), run.now + 20us, 5ms);
  run.ran(run.launch(kernel), run.now + 6ms, -1ms);
  run.record(Kind::stamps, {run.launch(kernel).ticket});
  run.finish({.takes = 10ms});
  const model::Model model = run.load();
  EXPECT_EQ(model.run_time(CommandId(0)), 5ms);
  for (const CommandId id : {CommandId(1), CommandId(2)}) {
    EXPECT_TRUE(model.commands[id].stamps);
    EXPECT_FALSE(model.run_time(id));
    EXPECT_FALSE(model.times(id));
  }
}

TEST(Stamps, AQueuedStampFromYearsBeforeIsNoStage) {
  constexpr uint64_t start = uint64_t{1} << 62;
  EXPECT_TRUE((model::Stamps{start - 20, start - 10, start, start + 5}.has_stages()));
  EXPECT_FALSE((model::Stamps{7, start - 10, start, start + 5}.has_stages()));
}

TEST(Clock, FollowsADriftingDeviceWithinItsStatedError) {
  for (const double drift_ppm : {0.0, 1.2, -40.0, 200.0}) {
    ScriptedRun run;
    run.drift_ppm = drift_ppm;
    const Handle kernel = run.kernel("scale");
    std::mt19937 random(1);
    std::vector<Duration> starts;
    for (int i = 0; i < 2000; i++) {
      const Duration takes = 4us + Duration(random() % 20'000);
      const Enqueued made = run.launch(kernel, {.takes = takes});
      starts.push_back(run.now + 30us);
      run.ran(made, starts.back(), 1ms, made.entered + Duration(random() % takes.count()));
      run.finish({.takes = 1100us});
      run.now += Duration(random() % 60'000'000);
    }
    const model::Model model = run.load();
    const model::DeviceClock& clock = model.devices[0].clock;
    EXPECT_LT(clock.error(), 30us);
    EXPECT_NEAR(clock.drift_ppm(), drift_ppm, 0.5);
    for (const CommandId id : model.commands.ids())
      ASSERT_LE(std::chrono::abs(model.times(id)->start.time_since_epoch() - starts[id.index()]),
                clock.error() + 2us)
          << drift_ppm << " ppm, launch " << id.index();
  }
}

constexpr Duration a_year = 24h * 365;

model::Model threads_that_wait_a_year(unsigned count) {
  ScriptedRun run;
  const Duration begin = run.now;
  for (unsigned thread = 1; thread <= count; thread++) {
    run.now = begin;
    run.finish({.takes = a_year, .thread = thread});
  }
  return run.load();
}

TEST(Limits, ThreadsTimesMayAddUpToNineYears) {
  EXPECT_EQ(threads_that_wait_a_year(9).slow_calls.size(), 9U);
  try {
    threads_that_wait_a_year(10);
    ADD_FAILURE() << "ten years were taken";
  } catch (const trace::Unreadable& refusal) {
    EXPECT_NE(std::string_view(refusal.what()).find("more than 9 years"), std::string_view::npos);
  }
}

model::Model launches_stamped_with_a_tenth_of_a_year(int count) {
  ScriptedRun run;
  const Handle kernel = run.kernel("scale");
  for (int i = 0; i < count; i++) {
    const Enqueued made = run.launch(kernel);
    run.ran(made, run.now, a_year / 10);
  }
  run.finish();
  return run.load();
}

TEST(Limits, StampsPastNineYearsAreLeftOutAndTheRestIsKept) {
  EXPECT_TRUE(launches_stamped_with_a_tenth_of_a_year(91).run.missing.empty());
  const model::Model model = launches_stamped_with_a_tenth_of_a_year(3000);
  ASSERT_EQ(model.commands.size(), 3000U);
  EXPECT_EQ(model.run_time(CommandId(90)), a_year / 10);
  EXPECT_FALSE(model.run_time(CommandId(91)));
  EXPECT_EQ(model.run.missing,
            std::vector<std::string>{"the driver's stamps add up to more than 9 years, so those of "
                                     "2,909 commands are left out"});
}

}  // namespace
}  // namespace clwhy::test
