// Each stall rule on an unknown driver, beside the nearest run that must not raise it.
#include <gtest/gtest.h>

#include "diagnose/diagnosis.hpp"
#include "diagnose/rule.hpp"
#include "support/scripted_run.hpp"

namespace clwhy::test {
namespace {

using Rules = std::vector<std::string>;
constexpr unsigned suspect_line = 88;

// A run in which `prepare` keeps the device busy for the next 50 ms.
struct Busy : ScriptedRun {
  explicit Busy(cl_device_type type = CL_DEVICE_TYPE_GPU, const std::string& body = "")
      : ScriptedRun(type), prepare(kernel("prepare")), blur(kernel("blur", body)) {}

  void start() {
    const Enqueued first = launch(prepare);
    ran(first, now, 50ms);
    idle_at = now + 50ms;
  }
  // The call under suspicion; its kernel runs for 5 ms once the device is free.
  Enqueued enqueue_blur(Duration takes, bool stamped_early = false) {
    const Enqueued made = launch(blur, {.takes = takes, .line = suspect_line});
    ran(made, std::max(idle_at, now), 5ms, stamped_early ? made.entered + 1us : -1ns);
    return made;
  }
  void write(Handle memory, uint64_t size, bool blocking, Duration takes, uint64_t host) {
    const Enqueued made = call(
        Api::clEnqueueWriteBuffer,
        {{"queue", queue}, {"dst", memory}, {"blocking", blocking}, {"size", size}, {"src", host}},
        {.takes = takes, .line = suspect_line});
    ran(made, idle_at, Duration(size / 20), made.entered + 1us);
  }

  Rules stalls() {
    finish({.takes = std::max<Duration>(idle_at - now, 0ns) + 10ms});
    const model::Model model = load();
    diagnose::families()[0]->find(model, found);
    Rules rules;
    for (const diagnose::Finding& finding : found) {
      rules.emplace_back(finding.rule);
      EXPECT_EQ(model.sites[model.calls[finding.call].site].shown.line, suspect_line);
      EXPECT_FALSE(finding.explanation.empty() || finding.remedy.empty());
    }
    return rules;
  }

  Handle prepare, blur;
  Duration idle_at{};
  std::vector<diagnose::Finding> found;
};

Rules first_use_of(uint64_t flags, Duration takes, bool used_before = false) {
  Busy run;
  run.set_argument(run.blur, 0, run.buffer(4096, flags));
  if (used_before) run.ran(run.launch(run.blur), run.now, 1us);
  run.start();
  run.enqueue_blur(takes);
  return run.stalls();
}

TEST(FirstUseMigration, NeedsAFirstUseOfHostDataAndAWaitForTheDevice) {
  EXPECT_EQ(first_use_of(CL_MEM_COPY_HOST_PTR, 50020us), Rules{"first-use-migration"});
  EXPECT_EQ(first_use_of(CL_MEM_USE_HOST_PTR, 50020us), Rules{"first-use-migration"});
  EXPECT_EQ(first_use_of(CL_MEM_COPY_HOST_PTR, 20us), Rules{});
  EXPECT_EQ(first_use_of(0, 50020us), Rules{"unexplained-stall"});
  EXPECT_EQ(first_use_of(CL_MEM_COPY_HOST_PTR, 50020us, true), Rules{"unexplained-stall"});
  EXPECT_EQ(first_use_of(CL_MEM_COPY_HOST_PTR, 25ms), Rules{"unexplained-stall"});
}

Rules migration(bool device_busy) {
  Busy run;
  const Handle data = run.buffer(64 << 20, CL_MEM_COPY_HOST_PTR);
  if (device_busy) run.start();
  run.call(Api::clEnqueueMigrateMemObjects, {{"queue", run.queue}, {"mems", std::vector{data}}},
           {.takes = device_busy ? 80ms : 30ms, .line = suspect_line});
  return run.stalls();
}

TEST(FirstUseMigration, IsNotAMigrationOnAnIdleDevice) {
  EXPECT_EQ(migration(true), Rules{"first-use-migration"});
  EXPECT_EQ(migration(false), Rules{});
}

Rules launch_of(const std::string& body, bool complete_at_return) {
  Busy run(CL_DEVICE_TYPE_GPU, body);
  run.start();
  const Enqueued made = run.launch(run.blur, {.takes = 55100us, .line = suspect_line});
  run.saw({.cpu = 55ms, .own_status = complete_at_return ? CL_COMPLETE : CL_SUBMITTED});
  run.ran(made, complete_at_return ? run.idle_at : run.now, 5ms, made.entered + 1us);
  return run.stalls();
}

TEST(PrintfLaunch, NeedsAReachablePrintfAndACompleteCommand) {
  EXPECT_EQ(launch_of("printf(\"x\");", true), Rules{"printf-launch"});
  EXPECT_EQ(launch_of("printf(\"x\");", false), Rules{"unexplained-stall"});
  EXPECT_EQ(launch_of("/* printf(\"x\"); */", true), Rules{"unexplained-stall"});
  EXPECT_EQ(launch_of("\n#ifdef DEBUG\nprintf(\"x\");\n#endif\n", true),
            Rules{"unexplained-stall"});
}

Rules private_memory(uint64_t earlier, uint64_t now, cl_device_type type = CL_DEVICE_TYPE_GPU) {
  Busy run(type);
  run.property(Type::kernel, run.prepare, CL_KERNEL_PRIVATE_MEM_SIZE, earlier, run.device);
  run.property(Type::kernel, run.blur, CL_KERNEL_PRIVATE_MEM_SIZE, now, run.device);
  run.start();
  run.enqueue_blur(51ms, true);
  return run.stalls();
}

TEST(PrivateMemoryGrowth, NeedsANewHigh) {
  EXPECT_EQ(private_memory(0, 16384), Rules{"private-memory-growth"});
  EXPECT_EQ(private_memory(1024, 16384, CL_DEVICE_TYPE_CPU), Rules{"private-memory-growth"});
  EXPECT_EQ(private_memory(0, 1024, CL_DEVICE_TYPE_CPU), Rules{"unexplained-stall"});
  EXPECT_EQ(private_memory(16384, 16384), Rules{"unexplained-stall"});
}

Rules behind(int outstanding, Duration each = 8ms, cl_device_type type = CL_DEVICE_TYPE_GPU) {
  Busy run(type);
  Duration free_at = run.now + 10us;
  std::vector<Duration> ends;
  for (int i = 0; i < outstanding + 100; i++) {
    const Duration admitted = i < outstanding ? 0ns : ends[i - outstanding];
    const Enqueued made = run.launch(
        run.blur,
        {.takes = std::max<Duration>(admitted - run.now, 0ns) + 5us, .line = suspect_line});
    run.ran(made, std::max(free_at, run.now), each);
    ends.push_back(free_at = std::max(free_at, run.now) + each);
  }
  run.idle_at = free_at;
  return run.stalls();
}

TEST(QueueFull, NeedsADeepQueue) {
  EXPECT_EQ(behind(340), Rules{"queue-full"});
  EXPECT_EQ(behind(100, 2ms, CL_DEVICE_TYPE_CPU), Rules{"queue-full"});
  EXPECT_EQ(behind(4), Rules{"unexplained-stall"});
}

Rules large_write(bool pinned, cl_device_type type = CL_DEVICE_TYPE_GPU, Duration cpu = 1ms) {
  constexpr uint64_t size = 64 << 20, host = 0x4000'0000;
  Busy run(type);
  const Handle data = run.buffer(size), staging = run.buffer(size, CL_MEM_ALLOC_HOST_PTR);
  if (pinned)
    run.call(Api::clEnqueueMapBuffer,
             {{"queue", run.queue}, {"src", staging}, {"blocking", 1}, {"size", size}},
             {.value = host});
  run.start();
  run.write(data, size, false, 52ms, host);
  run.saw({.cpu = cpu});
  return run.stalls();
}

TEST(PageableTransfer, NeedsMemoryOutsideAnyMapping) {
  EXPECT_EQ(large_write(false), Rules{"pageable-transfer"});
  EXPECT_EQ(large_write(false, CL_DEVICE_TYPE_CPU), Rules{"pageable-transfer"});
  EXPECT_EQ(large_write(false, CL_DEVICE_TYPE_CPU, 40ms), Rules{"unexplained-stall"});
  EXPECT_EQ(large_write(true), Rules{"unexplained-stall"});
}

Rules blocking_write(uint64_t size, bool device_busy) {
  Busy run;
  const Handle data = run.buffer(size);
  if (device_busy) run.start();
  if (!device_busy) run.idle_at = run.now + 5us;
  run.write(data, size, true, 50100us, 0x4000'0000);
  return run.stalls();
}

TEST(WaitsForEarlierWork, IsNotATransferThatIsSlowByItself) {
  EXPECT_EQ(blocking_write(4096, true), Rules{"waits-for-earlier-work"});
  EXPECT_EQ(blocking_write(1'000'000'000, false), Rules{});
}

Rules release_taking(Duration takes) {
  Busy run;
  const Handle data = run.buffer(4096);
  run.start();
  run.call(Api::clReleaseMemObject, {{"mem", data}}, {.takes = takes, .line = suspect_line});
  return run.stalls();
}

TEST(ImplicitSync, NeedsAReturnJustAfterTheDeviceWentIdle) {
  EXPECT_EQ(release_taking(50100us), Rules{"implicit-sync"});
  EXPECT_EQ(release_taking(20ms), Rules{});
  EXPECT_EQ(release_taking(90ms), Rules{});
}

Rules slow_enqueue(const Seen& seen, bool beside_a_build) {
  Busy run;
  if (beside_a_build) {
    const Duration before = run.now;
    run.call(Api::clUnloadCompiler, {}, {.takes = 30ms, .thread = 2});
    run.now = before + 1ms;
  }
  run.enqueue_blur(29ms);
  run.saw(seen);
  return run.stalls();
}

TEST(ThreadContention, NeedsASleepingThreadAndARival) {
  EXPECT_EQ(slow_enqueue({.cpu = 50us}, true), Rules{"thread-contention"});
  EXPECT_EQ(slow_enqueue({.cpu = 28ms}, true), Rules{"unexplained-stall"});
  EXPECT_EQ(slow_enqueue({.cpu = 50us}, false), Rules{"unexplained-stall"});
}

TEST(Descheduled, NeedsTheRunQueueToCoverTheCall) {
  EXPECT_EQ(slow_enqueue({.cpu = 50us, .run_queue = 28900us}, false), Rules{"descheduled"});
  EXPECT_EQ(slow_enqueue({.cpu = 50us, .run_queue = 28900us}, true), Rules{"descheduled"});
  EXPECT_EQ(slow_enqueue({.cpu = 27ms, .run_queue = 2ms}, false), Rules{"unexplained-stall"});
}

Rules complete_at_return(const Seen& seen) {
  Busy run(CL_DEVICE_TYPE_CPU);
  const Enqueued made = run.launch(run.blur, {.takes = 20ms, .line = suspect_line});
  run.saw(seen);
  run.ran(made, made.entered + 50us, 19900us, made.entered + 10us);
  return run.stalls();
}

TEST(InlineExecution, NeedsTheCallerToHaveDoneTheWork) {
  EXPECT_EQ(complete_at_return({20ms, 0ms, CL_COMPLETE}), Rules{"inline-execution"});
  EXPECT_EQ(complete_at_return({50us, 19900us, CL_COMPLETE}), Rules{"descheduled"});
}

Rules tiny_launch_done_in_call(const Seen& seen) {
  Busy run(CL_DEVICE_TYPE_CPU);
  const Enqueued made = run.launch(run.blur, {.takes = 20ms, .line = suspect_line});
  run.saw(seen);
  run.ran(made, made.entered + 1ms, 12us, made.entered + 10us);
  return run.stalls();
}

TEST(InlineExecution, IsNotALostCoreWhileAWorkerRanATinyKernel) {
  EXPECT_EQ(tiny_launch_done_in_call({60us, 19900us, CL_COMPLETE}), Rules{"descheduled"});
  EXPECT_EQ(tiny_launch_done_in_call({3ms, 17ms, CL_COMPLETE}), Rules{"descheduled"});
  // A kernel on the calling thread is stretched when that thread loses its core.
  EXPECT_EQ(complete_at_return({8ms, 12ms, CL_COMPLETE}), Rules{"inline-execution"});
}

TEST(UnexplainedStall, RulesOutOnlyWhatTheEvidenceExcludes) {
  const auto explanation = [](Duration run_queue) {
    Busy run;
    run.enqueue_blur(30ms);
    run.saw({.cpu = 15ms, .run_queue = run_queue});
    EXPECT_EQ(run.stalls(), Rules{"unexplained-stall"});
    return run.found.at(0).explanation;
  };
  EXPECT_NE(explanation(100us).find("Ruled out: losing its core"), std::string::npos);
  EXPECT_EQ(explanation(12ms).find("losing its core"), std::string::npos);
}

Rules slow_event_release(bool context_released) {
  Busy run;
  const Enqueued made = run.enqueue_blur(10us);
  run.finish({.takes = 6ms});
  if (context_released) run.call(Api::clReleaseContext, {{"context", run.context}});
  run.call(Api::clReleaseEvent, {{"event", made.event}}, {.takes = 120ms, .line = suspect_line});
  return run.stalls();
}

TEST(UnexplainedStall, IsNotTheTeardownOfAContext) {
  EXPECT_EQ(slow_event_release(false), Rules{"unexplained-stall"});
  EXPECT_EQ(slow_event_release(true), Rules{});
}

TEST(Stalls, RepeatsFoldIntoOneFinding) {
  Busy run;
  for (int i = 0; i < 3; i++) {
    run.set_argument(run.blur, 0, run.buffer(4096, CL_MEM_COPY_HOST_PTR));
    run.start();
    run.enqueue_blur(50020us);
    run.finish({.takes = 6ms});
  }
  ASSERT_EQ(run.stalls(), Rules{"first-use-migration"});
  EXPECT_EQ(run.found[0].count, 3U);
  EXPECT_EQ(run.found[0].cost, 3 * 50020us);
  EXPECT_EQ(run.found[0].kernels, std::vector<std::string>{"blur"});
}

}  // namespace
}  // namespace clwhy::test
