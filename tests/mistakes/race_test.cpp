// How sure a race is, and the ways to order commands that the oracle does not play.
#include "mistakes/scripted.hpp"

namespace clwhy::test {
namespace {

struct Race : testing::Test {
  ScriptedRun run;
  Handle other = run.new_queue(), data = run.buffer(4096, CL_MEM_COPY_HOST_PTR);

  Handle on_data(const std::string& name, const std::vector<std::string>& types,
                 const std::string& body = "") {
    const Handle kernel = declared_kernel(run, name, types, body);
    run.set_argument(kernel, 0, data);
    if (types.size() > 1) run.set_argument(kernel, 1, 0, 4);
    return kernel;
  }
  Enqueued write(Handle queue, uint64_t offset = 0, uint64_t size = 4096,
                 uint64_t host = 0x900000) {
    return run.call(
        Api::clEnqueueWriteBuffer,
        {{"queue", queue}, {"dst", data}, {"dst_offset", offset}, {"size", size}, {"src", host}});
  }
  void poll(const Enqueued& command) {
    run.call(Api::clGetEventInfo,
             {{"event", command.event}, {"name", CL_EVENT_COMMAND_EXECUTION_STATUS}, {"value", 1}});
  }
};

TEST_F(Race, AnUploadAgainstAKernelIsCertainAndNamesBothSites) {
  write(run.queue);
  run.launch(on_data("sum", {"const float*"}), {.line = 7, .queue = other});
  const auto findings = mistakes_in(run);
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].confidence, diagnose::Confidence::certain);
  EXPECT_EQ(findings[0].remedy,
            "keep the event returned at app.cpp:1, and put it in the wait list at app.cpp:7, "
            "with a clFlush of queue #1 in between.");
  EXPECT_EQ(findings[0].occurrences[0].other, model::CommandId(0));
}

TEST_F(Race, ReadersDoNotRace) {
  run.launch(on_data("a", {"const float*"}));
  run.launch(on_data("b", {"const float*"}), {.queue = other});
  run.launch(on_data("c", {"float*"}, "float4 read = vload4(0, a0);"), {.queue = other});
  const Handle unknown = run.kernel("binary");
  run.set_argument(unknown, 0, run.buffer(4096, CL_MEM_READ_ONLY));
  run.launch(unknown);
  run.launch(unknown, {.queue = other});
  EXPECT_EQ(verdicts(run), Verdicts());
}

TEST_F(Race, UnknownUsesLowerTheSeverity) {
  const Handle kernel = run.kernel("binary");
  run.set_argument(kernel, 0, data);
  run.launch(kernel);
  run.launch(kernel, {.queue = other});
  EXPECT_EQ(verdicts(run), Verdicts{"warning possible race"});
}

TEST_F(Race, AKernelOnPartOfABufferIsOnlyPossible) {
  run.launch(on_data("chunk", {"float*", "int"}), {}, 512);
  write(other, 2048, 2048);
  EXPECT_EQ(verdicts(run), Verdicts{"warning possible race"});
}

TEST_F(Race, AKernelWithAnItemForEachElementMeetsAnyPart) {
  run.launch(on_data("whole", {"float*", "int"}), {}, 1024);
  write(other, 2048, 2048);
  EXPECT_EQ(verdicts(run), Verdicts{"error likely race"});
}

TEST_F(Race, AChangingIntegerMayBeAnOffset) {
  const Handle kernel = on_data("chunk", {"float*", "int"});
  run.launch(kernel, {}, 512);
  run.set_argument(kernel, 1, 512, 4);
  run.launch(kernel, {.queue = other}, 512);
  EXPECT_EQ(verdicts(run), Verdicts{"warning possible race"});
}

TEST_F(Race, AtomicsMayMakeItHarmless) {
  const Handle kernel = on_data("histogram", {"int*"}, "atomic_inc(a0);");
  run.launch(kernel);
  run.launch(kernel, {.queue = other});
  EXPECT_EQ(verdicts(run), Verdicts{"warning possible race"});
}

TEST_F(Race, PollingOrdersNothing) {
  poll(write(run.queue));
  write(other);
  EXPECT_EQ(verdicts(run), Verdicts{"warning likely race"});
}

TEST_F(Race, ImagesShareTheirBuffer) {
  const Handle image = run.create(
      Api::clCreateImage,
      {{"context", run.context},
       {"format", std::vector<uint64_t>{CL_RGBA, CL_UNORM_INT8}},
       {"desc", std::vector<uint64_t>{CL_MEM_OBJECT_IMAGE2D, 32, 32, 0, 0, 0, 0, 0, 0, data}}});
  const auto fill_rows = [&](Handle queue, uint64_t first, unsigned line) {
    run.call(Api::clEnqueueFillImage,
             {{"queue", queue},
              {"dst", image},
              {"dst_origin", std::vector<uint64_t>{0, first, 0}},
              {"region", std::vector<uint64_t>{32, 16, 1}}},
             {.line = line});
  };
  fill_rows(run.queue, 0, 2);
  fill_rows(other, 16, 3);
  write(other, 0, 16);
  EXPECT_EQ(verdicts(run), Verdicts{"warning possible race"});
}

TEST_F(Race, SvmRangesAreCompared) {
  const uint64_t block =
      run.create(Api::clSVMAlloc, {{"context", run.context}, {"size", 4096}}, {.value = 0x500000});
  const auto fill = [&](Handle queue, uint64_t offset, unsigned line) {
    run.call(Api::clEnqueueSVMMemFill, {{"queue", queue}, {"dst", block + offset}, {"size", 1024}},
             {.line = line});
  };
  fill(run.queue, 0, 2);
  fill(other, 1024, 3);
  fill(other, 1023, 4);
  EXPECT_EQ(verdicts(run), Verdicts{"error certain race"});
}

TEST_F(Race, AMapForWritingIsAWrite) {
  run.launch(on_data("sum", {"const float*"}));
  run.call(Api::clEnqueueMapBuffer,
           {{"queue", other}, {"src", data}, {"flags", CL_MAP_READ}, {"size", 4096}},
           {.line = 2, .value = 0x900000});
  run.call(Api::clEnqueueMapBuffer,
           {{"queue", other}, {"src", data}, {"flags", CL_MAP_WRITE}, {"size", 4096}},
           {.line = 3, .value = 0x900000});
  run.finish({.queue = other});
  EXPECT_EQ(verdicts(run), Verdicts{"error certain race"});
}

TEST_F(Race, ADestructorCallbackFreesHostMemory) {
  for (const Handle queue : {run.queue, other}) {
    data = run.create(Api::clCreateBuffer, {{"context", run.context},
                                            {"flags", CL_MEM_USE_HOST_PTR},
                                            {"size", 4096},
                                            {"host", 0x800000}});
    write(queue);
    run.call(Api::clReleaseMemObject, {{"mem", data}});
    run.record(Kind::callback_begin,
               {static_cast<uint64_t>(Api::clSetMemObjectDestructorCallback), data});
    run.record(Kind::callback_end, {});
  }
  EXPECT_EQ(verdicts(run), Verdicts());
}

TEST_F(Race, ABadWaitListExplainsWhatFollowsIt) {
  write(run.queue);
  run.call(Api::clEnqueueMarkerWithWaitList,
           {{"queue", other}, {"waits", std::vector<uint64_t>{0}}});
  write(other);
  EXPECT_EQ(verdicts(run), Verdicts{"error certain invalid-wait-list null-handle"});
}

TEST_F(Race, LostRecordsMayHoldTheWait) {
  write(run.queue);
  run.lose_records(5);
  write(other);
  EXPECT_EQ(verdicts(run), Verdicts{"note possible race"});
}

TEST_F(Race, AFloodFoldsIntoOneFindingAndSaysThatItIsBounded) {
  const Handle queue = run.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  for (int i = 0; i < 300; i++)
    run.call(Api::clEnqueueFillBuffer, {{"queue", queue}, {"dst", data}, {"size", 64}},
             {.event_added = true});
  const auto findings = mistakes_in(run);
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_EQ(findings[0].count, 299U);
  EXPECT_EQ(findings[1].severity, diagnose::Severity::note);
}

TEST_F(Race, OneMissingEventAmongManyReadersIsFound) {
  const Handle queue = run.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
               reader = on_data("sum", {"const float*"});
  std::vector<Handle> events;
  for (int i = 0; i < 1000; i++) events.push_back(run.launch(reader, {.queue = queue}).event);
  events.erase(events.begin() + 3);
  run.launch(on_data("clear", {"float*"}), {.queue = queue, .waits = events});
  const auto findings = mistakes_in(run);
  ASSERT_FALSE(findings.empty());
  EXPECT_EQ(findings[0].occurrences.at(0).other, model::CommandId(3));
}

}  // namespace
}  // namespace clwhy::test
