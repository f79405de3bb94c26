// Runs that no runtime at hand can produce.
#include "diagnose/rules/wrong/build_log.hpp"
#include "diagnose/rules/wrong/hang.hpp"
#include "mistakes/scripted.hpp"

namespace clwhy::test {
namespace {

constexpr int sigint = 2, sigsegv = 11;

struct Mistakes : testing::Test {
  ScriptedRun run;
  Handle kernel = run.kernel("step");

  void block(Handle queue, Duration time) {
    run.finish({.takes = time, .returns = false, .queue = queue});
  }
  void report_status(const Enqueued& command, uint64_t status) {
    run.record(Kind::command_status, {command.ticket, status}, {}, 2);
  }
};

TEST_F(Mistakes, AHangOnAnUnflushedQueue) {
  const Handle consumer = run.new_queue();
  const Enqueued produced = run.launch(kernel);
  run.launch(kernel, {.queue = consumer, .waits = {produced.event}});
  block(consumer, 5s);
  report_status(produced, CL_QUEUED);
  EXPECT_EQ(verdicts(run, Ending::signalled, sigint),
            Verdicts{"error likely hang unflushed-queue"});
}

TEST_F(Mistakes, ARunningKernelIsANoteEvenOnAnUnflushedQueue) {
  const Handle consumer = run.new_queue();
  const Enqueued produced = run.launch(kernel);
  run.launch(kernel, {.queue = consumer, .waits = {produced.event}});
  block(consumer, 5s);
  report_status(produced, CL_RUNNING);
  EXPECT_EQ(verdicts(run, Ending::signalled, sigint), Verdicts{"note certain hang running"});
}

TEST_F(Mistakes, AFirstLaunchThatHasNotStartedMayBeCompiling) {
  const Enqueued first = run.launch(kernel);
  block(run.queue, 5s);
  report_status(first, CL_SUBMITTED);
  EXPECT_EQ(verdicts(run, Ending::signalled, sigint), Verdicts{"note possible hang compiling"});
}

TEST_F(Mistakes, ALongEnqueueUnderCheckIsTheBuildOfItsTwin) {
  run.record(Kind::checks_begin, {trace::checks::all});
  run.launch(kernel);
  run.launch(kernel, {.returns = false});
  run.now += 20s;
  EXPECT_EQ(verdicts(run, Ending::signalled, sigint), Verdicts{"note possible hang compiling"});
}

TEST_F(Mistakes, AnInterruptedShortWaitIsNoHang) {
  run.launch(kernel);
  block(run.queue, 3ms);
  EXPECT_EQ(verdicts(run, Ending::signalled, sigint), Verdicts());
}

TEST_F(Mistakes, ALongChainKeepsItsRoot) {
  run.launch(kernel, {.waits = {run.create(Api::clCreateUserEvent, {{"context", run.context}})}});
  for (int i = 0; i < 500; i++) run.launch(kernel, {.event_added = true});
  block(run.queue, 5s);
  const auto findings = mistakes_in(run, Ending::signalled, sigint);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].occurrences.back().command, model::CommandId(0));
  EXPECT_NE(findings[0].explanation.find("496 more commands"), std::string::npos)
      << findings[0].explanation;
}

TEST_F(Mistakes, PollingAnUnflushedCommandUntilKilled) {
  for (const bool flushed : {false, true}) {
    ScriptedRun polls;
    const Handle event = polls.launch(polls.kernel("step")).event;
    if (flushed) polls.call(Api::clFlush, {{"queue", polls.queue}});
    for (int i = 0; i < 3; i++, polls.now += 1s)
      polls.call(Api::clGetEventInfo,
                 {{"event", event}, {"name", CL_EVENT_COMMAND_EXECUTION_STATUS}, {"value", 1}},
                 {.value = CL_QUEUED});
    EXPECT_EQ(verdicts(polls, Ending::signalled, sigint),
              flushed ? Verdicts() : Verdicts{"error likely hang unflushed-queue"});
  }
}

TEST_F(Mistakes, APollIsExplainedWhileItLastsAndBesideOtherThreads) {
  const Handle gate = run.create(Api::clCreateUserEvent, {{"context", run.context}});
  const Handle event = run.launch(kernel, {.waits = {gate}}).event;
  for (int i = 0; i < 30; i++, run.now += 100ms) {
    run.call(Api::clFlush, {{"queue", run.queue}});
    run.call(Api::clGetEventInfo,
             {{"event", event}, {"name", CL_EVENT_COMMAND_EXECUTION_STATUS}, {"value", 1}},
             {.value = CL_QUEUED});
    run.call(Api::clGetPlatformIDs, {}, {.thread = 2});
  }
  const model::Model model = run.load({}, Ending::still_running);
  EXPECT_TRUE(diagnose::explain_blocked_calls(model, 4s).empty());
  const auto findings = diagnose::explain_blocked_calls(model, 2s);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_TRUE(findings[0].headline.starts_with("clGetEventInfo has been polling for 2.9"))
      << findings[0].headline;
}

TEST_F(Mistakes, ALimitThatTheDriverUnderstatesIsNotTheCause) {
  run.property(Type::device, run.device, CL_DEVICE_MAX_WORK_GROUP_SIZE, 1024);
  run.property(Type::kernel, kernel, CL_KERNEL_WORK_GROUP_SIZE, 256, run.device);
  const auto launch = [&](uint64_t global, const How& how) {
    run.call(Api::clEnqueueNDRangeKernel,
             {{"queue", run.queue},
              {"kernel", kernel},
              {"global", std::vector{global}},
              {"local", std::vector<uint64_t>{512}}},
             how);
  };
  launch(1000, {.line = 2, .status = CL_INVALID_WORK_GROUP_SIZE});
  launch(1024, {.line = 3, .event_added = true});
  launch(1024, {.line = 4, .status = CL_OUT_OF_RESOURCES});
  launch(2048, {.line = 5, .returns = false});
  EXPECT_EQ(verdicts(run), (Verdicts{"error certain invalid-work-size not-a-multiple",
                                     "error possible call-failed possible-fault"}));
}

TEST_F(Mistakes, TooMuchLocalMemoryIsAnErrorOnceTheProgramDiesOfIt) {
  run.property(Type::device, run.device, CL_DEVICE_LOCAL_MEM_SIZE, 1024);
  for (const unsigned bytes : {1024, 1040}) {
    run.call(Api::clSetKernelArg, {{"kernel", kernel}, {"size", bytes}});
    run.launch(kernel, {.line = bytes});
  }
  const auto findings = mistakes_in(run, Ending::signalled, sigsegv);
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].severity, diagnose::Severity::error);
  EXPECT_EQ(findings[0].remedy, "shrink its __local arrays and arguments by 16 bytes.");
  EXPECT_NE(findings[1].explanation.find("(app.cpp:1040) broke a rule"), std::string::npos);
}

TEST_F(Mistakes, AReleasedHandleStaysReleasedWhenAnotherTypeTakesIt) {
  const Handle event = run.launch(kernel).event;
  run.call(Api::clReleaseEvent, {{"event", event}});
  run.buffer(64, 0, {.value = event});
  run.launch(kernel, {.waits = {event}});
  EXPECT_EQ(verdicts(run), Verdicts{"error certain released-object used-after-release"});
}

TEST_F(Mistakes, SvmMustOutliveItsCommands) {
  for (const unsigned line : {2, 3}) {
    run.create(Api::clSVMAlloc, {{"context", run.context}, {"size", 64}}, {.value = 0x500000});
    run.call(Api::clEnqueueSVMMemFill, {{"queue", run.queue}, {"dst", 0x500000}, {"size", 64}});
    if (line == 2) run.finish();
    run.call(Api::clSVMFree, {{"context", run.context}, {"pointer", 0x500000}}, {.line = line});
  }
  EXPECT_EQ(verdicts(run), Verdicts{"error likely released-object freed-in-use"});
}

TEST_F(Mistakes, AProbeIsAnErrorIfTheProgramGivesUpOnIt) {
  for (const uint64_t code : {0, 1}) {
    ScriptedRun asks;
    asks.call(Api::clGetDeviceIDs, {}, {.status = CL_DEVICE_NOT_FOUND});
    EXPECT_EQ(verdicts(asks, Ending::exited, code),
              Verdicts{std::string(code ? "error" : "note") + " certain no-device no-device"});
  }
}

TEST_F(Mistakes, ACrashIsNoHangAndAShellPassesItOn) {
  run.launch(kernel);
  block(run.queue, 5s);
  EXPECT_EQ(verdicts(run, Ending::exited, 128 + sigsegv), Verdicts{"error likely crash"});
}

TEST_F(Mistakes, AnotherThreadMayFlushDuringTheWait) {
  const Handle consumer = run.new_queue();
  run.launch(kernel, {.queue = consumer, .waits = {run.launch(kernel).event}});
  run.finish({.takes = 2ms, .queue = consumer});
  run.now -= 1ms;
  run.call(Api::clFlush, {{"queue", run.queue}}, {.thread = 2});
  run.now += 2ms;
  EXPECT_EQ(verdicts(run), Verdicts());
}

TEST_F(Mistakes, HandlesFromBeforeTheRecordingAreNoMistake) {
  run.record(Kind::process, {4711, 1, 8, 0, 1});
  run.launch(0xABC0, {.queue = 0xDEF0, .waits = {0x1230}});
  run.call(Api::clReleaseEvent, {{"event", 0x1230}});
  run.call(Api::clReleaseEvent, {{"event", 0x1230}});
  EXPECT_EQ(verdicts(run), Verdicts());
}

TEST_F(Mistakes, AnUnrecordedExtensionMayMakeEvents) {
  run.launch(kernel, {.waits = {0x1230}});
  run.call(Api::clGetExtensionFunctionAddress,
           {{"name", std::string("clEnqueueAcquireVA_APIMediaSurfacesINTEL")}}, {.value = 1});
  run.launch(kernel, {.line = 2, .waits = {0x4560}});
  EXPECT_EQ(verdicts(run), Verdicts{"error certain invalid-wait-list not-a-handle"});
}

TEST_F(Mistakes, AReleasedContextThatItsQueueKeepsAliveIsAWarning) {
  run.call(Api::clReleaseContext, {{"context", run.context}});
  run.buffer(64);
  EXPECT_EQ(verdicts(run), Verdicts{"warning certain released-object used-after-release"});
}

TEST_F(Mistakes, AContextFetchedAgainIsGoodUnlessTheDriverRefusesIt) {
  run.call(Api::clReleaseContext, {{"context", run.context}}, {.line = 2});
  run.call(Api::clGetCommandQueueInfo,
           {{"queue", run.queue}, {"name", CL_QUEUE_CONTEXT}, {"value", 1}},
           {.value = run.context});
  run.buffer(64);
  run.call(Api::clCreateUserEvent, {{"context", run.context}},
           {.line = 3, .status = CL_INVALID_CONTEXT});
  const auto findings = mistakes_in(run);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].headline,
            "clCreateUserEvent: the context was already released at app.cpp:2");
}

TEST_F(Mistakes, AFlushThatRunsTheCommandsItselfHangsOnTheirUserEvent) {
  run.launch(kernel, {.waits = {run.create(Api::clCreateUserEvent, {{"context", run.context}})}});
  run.call(Api::clFlush, {{"queue", run.queue}}, {.takes = 5s, .returns = false});
  EXPECT_EQ(verdicts(run, Ending::signalled, sigint), Verdicts{"error certain hang user-event"});
}

TEST_F(Mistakes, AWaitInsideACallbackIsADeadlock) {
  const Handle event = run.launch(kernel).event;
  run.record(Kind::callback_begin,
             {static_cast<uint64_t>(Api::clSetEventCallback), event, CL_COMPLETE});
  run.launch(kernel);
  block(run.queue, 5s);
  EXPECT_EQ(verdicts(run, Ending::signalled, sigint), Verdicts{"error likely hang in-callback"});
}

TEST_F(Mistakes, SvmFreedTwice) {
  for (const int frees : {1, 2}) {
    run.create(Api::clSVMAlloc, {{"context", run.context}, {"size", 64}}, {.value = 0x500000});
    for (int i = 0; i < frees; i++)
      run.call(Api::clSVMFree, {{"context", run.context}, {"pointer", 0x500000}});
  }
  const auto findings = mistakes_in(run);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].count, 1U);
  EXPECT_EQ(findings[0].headline,
            "clSVMFree of SVM block #2: it was already released at app.cpp:1");
}

TEST_F(Mistakes, AWrongCallIsReportedAlsoWhenAccepted) {
  const Handle typed = declared_kernel(run, "typed", {"float", "int"});
  run.set_argument(typed, 0, 0, 8);
  run.launch(typed, {.line = 2});
  run.set_argument(typed, 1, 0, 4);
  run.launch(typed, {.line = 3});
  run.call(Api::clEnqueueReadBuffer,
           {{"queue", run.queue}, {"src", run.buffer(64)}, {"size", 65}, {"dst", 0x900000}},
           {.line = 4});
  run.call(Api::clEnqueueNDRangeKernel,
           {{"queue", run.queue},
            {"kernel", kernel},
            {"global", std::vector<uint64_t>{1000}},
            {"local", std::vector<uint64_t>{256}}},
           {.line = 5});
  EXPECT_EQ(verdicts(run), (Verdicts{"warning likely unset-argument unset-argument",
                                     "error certain call-failed argument-size",
                                     "error certain call-failed out-of-range",
                                     "warning certain invalid-work-size not-a-multiple"}));
}

TEST_F(Mistakes, ANullHandleIsCountedWithTheCallThatFailedToMakeIt) {
  run.call(Api::clCreateBuffer, {{"context", run.context}, {"size", 0}},
           {.line = 2, .status = CL_INVALID_BUFFER_SIZE});
  run.call(Api::clEnqueueFillBuffer, {{"queue", run.queue}, {"size", 4}},
           {.line = 3, .status = CL_INVALID_MEM_OBJECT});
  // These lack something else, or come too late to follow from it.
  run.call(Api::clFlush, {}, {.line = 4, .status = CL_INVALID_COMMAND_QUEUE});
  for (int i = 0; i < 1000; i++) run.finish();
  run.call(Api::clRetainMemObject, {}, {.line = 5, .status = CL_INVALID_MEM_OBJECT});
  const auto findings = mistakes_in(run);
  ASSERT_EQ(findings.size(), 3U);
  EXPECT_NE(
      findings[0].explanation.find("1 later call went wrong too: clEnqueueFillBuffer (app.cpp:3)"),
      std::string::npos);
}

TEST_F(Mistakes, AnUnsupportedQueueIsAProbeOnlyIfItIsReplaced) {
  const auto try_queue = [&](unsigned line) {
    run.call(Api::clCreateCommandQueue,
             {{"context", run.context}, {"device", run.device}, {"flags", 1}},
             {.line = line, .status = CL_INVALID_QUEUE_PROPERTIES});
  };
  try_queue(2);
  run.new_queue();
  try_queue(3);
  EXPECT_EQ(verdicts(run), (Verdicts{"note certain call-failed error-code",
                                     "error certain call-failed error-code"}));
}

TEST_F(Mistakes, AThreadMaySetArgumentsForAnother) {
  run.set_argument(kernel, 0, 1, 4);
  run.set_argument(kernel, 1, 2, 4, {.thread = 2});
  run.launch(kernel);
  run.set_argument(kernel, 0, 3, 4, {.thread = 2});
  run.launch(kernel);
  EXPECT_EQ(verdicts(run), Verdicts());
}

TEST_F(Mistakes, EventsLeakUnlessTheyAreReleasedInTheEnd) {
  std::vector<Handle> kept;
  for (int i = 0; i < 20; i++) {
    run.launch(kernel, {.line = 2});
    kept.push_back(run.launch(kernel, {.line = 3}).event);
  }
  for (const Handle event : kept) run.call(Api::clReleaseEvent, {{"event", event}});
  const auto findings = mistakes_in(run);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].headline, "20 events from clEnqueueNDRangeKernel were never released");
}

TEST(BuildLog, EachCompilersFormatLeadsToTheLine) {
  for (const char* log :
       {"<kernel>:2:3: error: no `y`\n  y = 1;\n  ^", "error: /tmp/a1.cl:2:3: no `y`",
        "error: /tmp/a1.cl:2:3 <Spelling=/tmp/a1.cl:1:9>: no `y`",
        "Compilation started\n1:2:3: error: no `y`", "\"/tmp/OCL1.cl\", line 2: error: no `y`",
        "(2:0) : error : no `y`"}) {
    const auto errors =
        diagnose::wrong::read_build_errors(log, "kernel void f() {\r\n  y = 1;\r\n}");
    ASSERT_EQ(errors.size(), 1U) << log;
    EXPECT_EQ(errors[0].line, 2U) << log;
    EXPECT_EQ(errors[0].message, "no `y`") << log;
    EXPECT_TRUE(errors[0].source_line.starts_with("  y = 1;")) << log;
  }
}

TEST(BuildLog, AQuotedLineOfSourceIsNoError) {
  const std::string line = "printf(\"error: %d\", y);";
  EXPECT_EQ(
      diagnose::wrong::read_build_errors("<kernel>:1:21: error: no `y`\n" + line, line).size(), 1U);
}

TEST(BuildLog, AnIncludedFilesLineIsNotTheSources) {
  const auto errors =
      diagnose::wrong::read_build_errors("./util.cl:1:1: error: no", "#include \"util.cl\"\n");
  EXPECT_EQ(diagnose::wrong::show_build_error(errors.at(0)), "  ./util.cl:1: no");
}

}  // namespace
}  // namespace clwhy::test
