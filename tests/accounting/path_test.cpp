#include <random>

#include "accounting/scenes.hpp"
#include "diagnose/what_if/rerun.hpp"

namespace clwhy::test {
namespace {

using diagnose::Change;

Duration saving_of(const Outcome& outcome, const std::vector<diagnose::Occurrence>& changes) {
  const diagnose::Graph graph(outcome.model, outcome.diagnosis.schedule);
  const diagnose::Links links(graph, outcome.diagnosis.findings);
  int64_t steps = INT64_MAX;
  return diagnose::Rerun(graph, links).saving(changes, steps).value_or(-1s);
}

// A launch, by its number from 0, runs that much less.
diagnose::Occurrence shorten(const Outcome& outcome, size_t launch, Duration by) {
  const model::CommandId id(launch);
  return {outcome.model.commands[id].call, id, {}, by, Change::command_shorter};
}

TEST(Path, HostWorkBehindAKernelIsNotCounted) {
  Scene run;
  run.work(run.kernel("k"), 100ms);
  run.now += 60ms;
  run.drain();
  run.now += 30ms;
  const Outcome outcome(run);
  EXPECT_EQ(outcome[Part::kernels], 100ms);
  EXPECT_NEAR(ms(outcome[Part::host]), 30, 0.1);
}

TEST(Path, AKernelBehindHostWorkIsNotCounted) {
  Scene run;
  run.work(run.kernel("k"), 20ms);
  run.now += 60ms;
  run.drain();
  const Outcome outcome(run);
  EXPECT_EQ(outcome[Part::kernels], 0ms);
  EXPECT_EQ(outcome.diagnosis.accounting.devices.at(0).busy, 20ms);
}

TEST(Path, CallsAreSortedIntoParts) {
  Scene run;
  run.call(Api::clGetPlatformIDs, {}, {.takes = 7ms});
  run.buffer(4096, 0, {.takes = 5ms});
  run.call(Api::clUnloadCompiler, {}, {.takes = 3ms});
  run.now += 4ms;
  run.record(Kind::own_work, {3'000'000});
  run.finish({.takes = 2ms});
  const Outcome outcome(run);
  EXPECT_NEAR(ms(outcome[Part::startup]), 7, 0.1);
  EXPECT_EQ(outcome[Part::allocation], 5ms);
  EXPECT_EQ(outcome[Part::build], 3ms);
  EXPECT_EQ(outcome[Part::recorder], 3ms);
  EXPECT_NEAR(ms(outcome[Part::host]), 1, 0.1);
  EXPECT_EQ(outcome[Part::unknown], 2ms);  // a wait for nothing that the trace knows
}

TEST(Path, FollowsAnEventToAnotherQueue) {
  Scene run;
  const Handle kernel = run.kernel("k"), second = run.new_queue();
  const Enqueued first = run.work(kernel, 30ms);
  run.work(kernel, 20ms, {.queue = second, .waits = {first.event}});
  run.drain({.queue = second});
  EXPECT_EQ(Outcome(run)[Part::kernels], 50ms);
}

TEST(Path, FollowsQueuesThatTakeTurnsOnADevice) {
  Scene run;
  const Handle kernel = run.kernel("k"), second = run.new_queue();
  run.work(kernel, 30ms);
  run.work(kernel, 20ms, {.queue = second});
  run.drain({.queue = second});
  const Outcome outcome(run);
  EXPECT_NEAR(ms(outcome[Part::kernels]), 50, 0.1);
  EXPECT_NEAR(ms(saving_of(outcome, {shorten(outcome, 0, 10ms)})), 10, 0.1);
}

TEST(Path, FollowsAUserEventToTheThreadThatSetIt) {
  Scene run;
  const Handle kernel = run.kernel("k");
  const Handle gate = run.create(Api::clCreateUserEvent, {{"context", run.context}});
  const Enqueued gated = run.launch(kernel, {.waits = {gate}});
  const Duration waiting = run.now;
  run.call(Api::clUnloadCompiler, {}, {.takes = 40ms, .thread = 2});
  run.free_at = run.call(Api::clSetUserEventStatus, {{"event", gate}}, {.thread = 2}).returned;
  run.play(gated, 10ms);
  run.now = waiting;
  run.drain();
  const Outcome outcome(run);
  EXPECT_NEAR(ms(outcome[Part::build]), 40, 0.1);
  EXPECT_NEAR(ms(outcome[Part::kernels]), 10, 0.1);
}

TEST(Path, APollingLoopIsAWait) {
  Scene run;
  const Enqueued launch = run.work(run.kernel("k"), 50ms);
  for (bool done = false; !done; run.now += 1ms) {
    done = run.now > run.free_at;
    run.call(Api::clGetEventInfo,
             {{"event", launch.event},
              {"name", CL_EVENT_COMMAND_EXECUTION_STATUS},
              {"size", 4},
              {"value", 0x7000}},
             {.value = static_cast<uint64_t>(done ? CL_COMPLETE : CL_RUNNING)});
  }
  EXPECT_EQ(Outcome(run)[Part::kernels], 50ms);
}

TEST(Path, AThreadThatACallbackWakesWaitedForTheCommand) {
  Scene run;
  const Enqueued launch = run.work(run.kernel("k"), 50ms);
  run.now = run.free_at + 20us;
  run.record(Kind::callback_begin,
             {static_cast<uint64_t>(Api::clSetEventCallback), launch.event, 0}, {}, 2);
  run.now += 10us;
  run.record(Kind::callback_end, {}, {}, 2);
  run.now += 50us;
  run.call(Api::clReleaseEvent, {{"event", launch.event}});
  EXPECT_EQ(Outcome(run)[Part::kernels], 50ms);
}

TEST(Path, JoinedWorkersLimitEachOthersSaving) {
  Scene run;
  const Handle kernel = run.kernel("k"), queues[] = {run.new_queue(), run.new_queue()};
  const Duration forked = run.now + 100us;
  for (const unsigned worker : {0, 1}) {
    run.now = forked + worker * 1us;
    run.free_at = {};
    const How how{.thread = 2 + worker, .queue = queues[worker]};
    run.work(kernel, worker ? 100ms : 70ms, how);
    run.drain(how);
  }
  run.now += 100us;
  run.call(Api::clReleaseKernel, {{"kernel", kernel}});
  const Outcome outcome(run);
  EXPECT_EQ(outcome[Part::kernels], 100ms);
  EXPECT_NEAR(ms(saving_of(outcome, {shorten(outcome, 0, 50ms)})), 0, 0.1);
  EXPECT_NEAR(ms(saving_of(outcome, {shorten(outcome, 1, 50ms)})), 30, 0.1);
}

TEST(Path, LeavesOutAThreadThatIsStillBlockedAtTheExit) {
  Scene run;
  const Handle gate = run.create(Api::clCreateUserEvent, {{"context", run.context}});
  run.call(Api::clWaitForEvents, {{"waits", std::vector{gate}}}, {.thread = 2, .returns = false});
  run.work(run.kernel("k"), 50ms);
  run.drain();
  run.now += 1ms;
  const Outcome outcome(run);
  EXPECT_EQ(outcome[Part::kernels], 50ms);
  EXPECT_EQ(outcome[Part::unknown], 0ms);
}

TEST(Path, BooksAHangAsTheKernelThatRunsOrElseAsSynchronisation) {
  for (const bool gated : {true, false}) {
    Scene run;
    const Handle kernel = run.kernel("k");
    run.work(kernel, 1ms);
    run.drain();
    const Handle gate = run.create(Api::clCreateUserEvent, {{"context", run.context}});
    run.launch(kernel, {.waits = gated ? std::vector{gate} : std::vector<Handle>()});
    run.launch(kernel);
    run.finish({.takes = 5s, .returns = false});
    const model::Model model = run.load({}, trace::run_end::How::signalled, 9);
    const diagnose::Parts parts = diagnose::diagnose(model).accounting.parts;
    EXPECT_NEAR(ms(parts[gated ? Part::latency : Part::kernels]), 5000, 2);
    EXPECT_EQ(parts[Part::unknown], 0ns);
  }
}

TEST(Path, IgnoresTheStaleStampsOfAMigration) {
  Scene run;
  const Handle kernel = run.kernel("k"), data = run.buffer(4096);
  const Enqueued first = run.work(kernel, 50ms);
  run.drain();
  const Enqueued migration = run.call(Api::clEnqueueMigrateMemObjects,
                                      {{"queue", run.queue}, {"mems", std::vector{data}}});
  run.ran(migration, first.returned, 50ms, migration.returned);
  run.work(kernel, 50ms);
  run.drain();
  EXPECT_NEAR(ms(Outcome(run)[Part::kernels]), 100, 0.1);
}

TEST(Path, UntimedKernelsAreBoundedByTheWait) {
  Scene run;
  const Handle kernel = run.kernel("k");
  for (int i = 0; i < 4; i++) run.play(run.launch(kernel), 25ms, 0us, false);
  run.now += 60ms;
  run.drain();
  const Outcome outcome(run);
  EXPECT_NEAR(ms(outcome[Part::kernels]), 100, 0.2);
  EXPECT_NEAR(ms(outcome.diagnosis.accounting.estimated), 100, 0.2);
}

TEST(Path, AnUntimedKernelThatNobodyWaitedForClaimsNothing) {
  Scene run;
  run.play(run.launch(run.kernel("k")), 1ms, 0us, false);
  run.now += 60ms;
  run.drain();
  EXPECT_NEAR(ms(Outcome(run)[Part::host]), 60, 0.1);
}

TEST(Path, ASampledFloodKeepsItsRunsAndPausesApart) {
  Scene run;
  const Handle kernel = run.kernel("k");
  for (int i = 0; i < 12'000; i++)
    run.play(run.launch(kernel, {.takes = 1us}), 3us, 2us, i < 100 || i % 64 == 0);
  run.drain();
  const Outcome outcome(run);
  EXPECT_NEAR(ms(outcome[Part::kernels]), 36, 0.5);
  EXPECT_NEAR(ms(outcome[Part::latency]), 24, 0.5);
  EXPECT_LE(outcome.diagnosis.accounting.path.size(), diagnose::Accounting::max_segments);
}

TEST(Path, RangesGroupIt) {
  Scene run;
  const Handle kernel = run.kernel("k");
  for (int i = 0; i < 3; i++) {
    run.record(Kind::range_begin, {}, {{trace::range_begin::name, "frame"}});
    run.now += 2ms;
    run.work(kernel, 10ms);
    run.drain();
    run.record(Kind::range_end, {});
    run.now += 5ms;
  }
  const Outcome outcome(run);
  const diagnose::Phase& frame = outcome.diagnosis.accounting.phases.at(0);
  EXPECT_EQ(frame.count, 3);
  EXPECT_EQ(frame.parts[Part::kernels], 30ms);
  EXPECT_EQ(frame.parts[Part::host], 6ms);
}

TEST(Path, AGapSaysWhatTheHostDid) {
  Scene run;
  const Handle kernel = run.kernel("k");
  run.work(kernel, 1ms);
  run.drain();
  run.call(Api::clUnloadCompiler, {}, {.takes = 30ms});
  run.now += 10ms;
  run.work(kernel, 1ms);
  run.drain();
  const Outcome outcome(run);
  const diagnose::Gap& gap = outcome.diagnosis.accounting.devices.at(0).gaps.at(0);
  EXPECT_EQ(gap.host[Part::build], 30ms);
  EXPECT_EQ(gap.host[Part::host], 10ms);
  EXPECT_EQ(gap.host.total(), gap.end - gap.begin);
}

// A small write blocks behind a 100 ms kernel; then the host works, and waits.
Outcome blocking_write_then(Duration host_work) {
  Scene run;
  const Handle kernel = run.kernel("k"), input = run.buffer(4096);
  run.work(kernel, 100ms);
  run.write(input, 0, 4096, 5us);
  run.now += host_work;
  run.drain();
  return Outcome(run);
}

TEST(WhatIf, AStallSavesOnlyWhatTheHostCouldHaveOverlapped) {
  EXPECT_NEAR(ms(blocking_write_then(30ms).saving("waits-for-earlier-work")), 30, 0.1);
  EXPECT_NEAR(ms(blocking_write_then(300ms).saving("waits-for-earlier-work")), 100, 0.1);
  const Outcome hidden = blocking_write_then(0ms);
  ASSERT_NEAR(ms(hidden.saving("waits-for-earlier-work")), 0, 0.1);
  EXPECT_NE(hidden.find("waits-for-earlier-work")->gain.find("no shorter"), std::string::npos);
}

TEST(WhatIf, TheFinalReadOfAResultCannotBeOverlapped) {
  for (const bool is_result : {true, false}) {
    Scene run;
    const Handle kernel = run.kernel("k"), result = run.buffer(4096), other = run.buffer(4096);
    run.set_argument(kernel, 0, result);
    run.work(kernel, 100ms);
    const Enqueued read = run.call(Api::clEnqueueReadBuffer,
                                   {{"queue", run.queue},
                                    {"src", is_result ? result : other},
                                    {"blocking", 1},
                                    {"size", 4096},
                                    {"dst", 0x900000}},
                                   {.takes = 100ms + 20us});
    run.ran(read, run.free_at, 5us, read.entered + 1us);
    run.now += 30ms;
    run.call(Api::clReleaseKernel, {{"kernel", kernel}});
    EXPECT_NEAR(ms(Outcome(run).saving("waits-for-earlier-work")), is_result ? 0 : 30, 0.1);
  }
}

TEST(WhatIf, AThreadThatStopsWaitingStopsRunningTheKernelsToo) {
  for (const Duration cpu : {0ms, 100ms}) {
    Scene run(CL_DEVICE_TYPE_CPU);
    run.property(Type::device, run.device, CL_DEVICE_MAX_COMPUTE_UNITS, 4);
    const Handle kernel = run.kernel("k"), input = run.buffer(4096);
    run.work(kernel, 100ms);
    run.write(input, 0, 4096, 5us);
    run.saw({.cpu = cpu, .own_status = CL_COMPLETE});
    run.now += 40ms;
    run.drain();
    EXPECT_NEAR(ms(Outcome(run).saving("waits-for-earlier-work")), cpu > 0ms ? 30 : 40, 0.1);
  }
}

TEST(WhatIf, ANoteThatGainsLittleStaysOutOfTheSummary) {
  for (const Duration rest : {10ms, 5000ms}) {
    Scene run(CL_DEVICE_TYPE_CPU);
    run.call(Api::clUnloadCompiler, {}, {.takes = 60s});  // building does not count
    run.play(run.launch(run.kernel("k")), 2ms, 40ms);
    run.drain();
    run.process_did(42ms, 100, 1, 38ms, 0ms);
    run.now += rest;
    const Outcome outcome(run);
    ASSERT_TRUE(outcome.find("launch-compile"));
    EXPECT_EQ(outcome.find("launch-compile")->minor, rest > 1s);
  }
}

// Plays a seeded program, in which the launch `changed` may run for half its time.
Outcome random_program(unsigned seed, int changed, bool timed, Duration* removed = nullptr) {
  std::mt19937 random(seed);
  Scene run;
  const Handle kernel = run.kernel("k");
  for (int launches = 0; launches < 150;) {
    const Duration length = 20us * (1 + random() % 100);
    const unsigned step = random() % 8;
    if (step < 4) {
      const bool halved = launches++ % 50 == changed;
      if (halved) *removed++ = length / 2;
      run.play(run.launch(kernel), halved ? length / 2 : length, 0us, timed || random() % 2);
    } else if (step < 7) {
      run.now += length;
    } else {
      run.drain();
    }
  }
  run.drain();
  return Outcome(run);
}

TEST(WhatIf, EqualsRunningTheChangedProgram) {
  for (unsigned seed = 0; seed < 25; seed++) {
    Duration removed[3];
    const Outcome before = random_program(seed, -1, true),
                  after = random_program(seed, 7, true, removed);
    const Duration predicted =
        saving_of(before, {shorten(before, 7, removed[0]), shorten(before, 57, removed[1]),
                           shorten(before, 107, removed[2])});
    EXPECT_NEAR(ms(predicted), ms(before.model.run.end - after.model.run.end), 0.03)
        << "seed " << seed;
  }
}

TEST(Path, CoversAnyRunExactlyAndWithoutHoles) {
  for (unsigned seed = 0; seed < 25; seed++) {
    const Outcome outcome = random_program(seed, -1, false);
    const diagnose::Accounting& accounting = outcome.diagnosis.accounting;
    EXPECT_EQ(accounting.parts.total(), outcome.model.run.end.time_since_epoch());
    EXPECT_EQ(outcome[Part::unknown], 0ns) << "seed " << seed;
    model::Time reached;
    for (const diagnose::Segment& step : accounting.path)
      ASSERT_EQ(std::exchange(reached, step.end), step.begin);
    EXPECT_EQ(reached, outcome.model.run.end);
  }
}

}  // namespace
}  // namespace clwhy::test
