// Mistakes that only some drivers let through, and failures that no runtime at hand produces.
#include "mistakes/scripted.hpp"

namespace clwhy::test {
namespace {

struct Lenient : testing::Test {
  using Triple = std::vector<uint64_t>;
  ScriptedRun run;
  Handle data = run.buffer(4096);

  void read_rectangle(const Triple& region, uint64_t pitch, unsigned line) {
    run.call(Api::clEnqueueReadBufferRect,
             {{"queue", run.queue},
              {"src", data},
              {"region", region},
              {"src_row_pitch", pitch},
              {"dst", 0x900000}},
             {.line = line});
  }
  Handle user_event() { return run.create(Api::clCreateUserEvent, {{"context", run.context}}); }
  Handle image(uint64_t flags) {
    return run.create(Api::clCreateImage2D, {{"context", run.context},
                                             {"flags", flags},
                                             {"format", Triple{CL_RGBA, CL_FLOAT}},
                                             {"width", 4},
                                             {"height", 4}});
  }
  // The cause of each finding, by line.
  std::map<unsigned, std::string> causes() {
    const model::Model model = run.load();
    std::map<unsigned, std::string> found;
    for (const diagnose::Finding& finding : mistakes_in(model))
      found[model.sites[model.calls[finding.call].site].shown.line] =
          std::string(name_of(finding.severity)) + " " +
          std::get<std::string>(finding.evidence.at(0).second);
    return found;
  }
  using Causes = std::map<unsigned, std::string>;
};

TEST_F(Lenient, AFillOutOfStepWithItsPattern) {
  for (const unsigned offset : {2, 4})
    run.call(Api::clEnqueueFillBuffer,
             {{"queue", run.queue},
              {"dst", data},
              {"pattern_size", 4},
              {"dst_offset", offset},
              {"size", 64}},
             {.line = offset});
  EXPECT_EQ(causes(), (Causes{{2, "warning fill-pattern"}}));
}

TEST_F(Lenient, AnEmptyRegionAndRowsThatOverlap) {
  read_rectangle({64, 8, 0}, 64, 2);
  read_rectangle({64, 8, 1}, 16, 3);
  read_rectangle({64, 8, 1}, 64, 4);
  run.call(Api::clEnqueueReadBuffer, {{"queue", run.queue}, {"src", data}, {"dst", 0x900000}},
           {.line = 5});
  EXPECT_EQ(causes(), (Causes{{2, "warning zero-size"}, {3, "warning row-pitch"}}));
}

TEST_F(Lenient, ACopyOntoItselfThroughASubBuffer) {
  const Handle part =
      run.create(Api::clCreateSubBuffer, {{"parent", data}, {"region", Triple{1024, 1024}}});
  for (const unsigned bytes : {512, 513})
    run.call(
        Api::clEnqueueCopyBuffer,
        {{"queue", run.queue}, {"src", data}, {"dst", part}, {"src_offset", 512}, {"size", bytes}},
        {.line = bytes});
  EXPECT_EQ(causes(), (Causes{{513, "warning copy-overlap"}}));
}

TEST_F(Lenient, ASecondUnmap) {
  run.call(Api::clEnqueueMapBuffer,
           {{"queue", run.queue}, {"src", data}, {"blocking", 1}, {"size", 64}},
           {.value = 0x900000});
  for (const unsigned line : {2, 3})
    run.call(Api::clEnqueueUnmapMemObject,
             {{"queue", run.queue}, {"dst", data}, {"pointer", 0x900000}}, {.line = line});
  EXPECT_EQ(causes(), (Causes{{3, "warning not-mapped"}}));
}

TEST_F(Lenient, AUserEventSetTwice) {
  const Handle event = user_event();
  for (const unsigned line : {2, 3})
    run.call(Api::clSetUserEventStatus, {{"event", event}}, {.line = line});
  EXPECT_EQ(causes(), (Causes{{3, "warning set-twice"}}));
}

TEST_F(Lenient, AUserEventSetToRunning) {
  run.call(Api::clSetUserEventStatus, {{"event", user_event()}, {"status", CL_RUNNING}},
           {.line = 2});
  run.call(Api::clSetUserEventStatus, {{"event", user_event()}, {"status", CL_COMPLETE}},
           {.line = 3});
  EXPECT_EQ(causes(), (Causes{{2, "warning event-status"}}));
}

TEST_F(Lenient, AnImageWhereABufferBelongs) {
  const Handle kernel = declared_kernel(run, "step", {"float*"});
  run.set_argument(kernel, 0, image(0));
  run.launch(kernel, {.line = 2});
  run.set_argument(kernel, 0, data);
  run.launch(kernel, {.line = 3});
  EXPECT_EQ(causes(), (Causes{{2, "error wrong-type"}}));
}

TEST_F(Lenient, ANativeKernelTakesNullBuffers) {
  run.call(Api::clEnqueueNativeKernel, {{"queue", run.queue}, {"mems", Triple{0, data}}},
           {.line = 2});
  run.call(Api::clEnqueueMigrateMemObjects, {{"queue", run.queue}, {"mems", Triple{0, data}}},
           {.line = 3});
  EXPECT_EQ(causes(), (Causes{{3, "warning null-handle"}}));
}

TEST_F(Lenient, WorkThatIsCancelledOnPurpose) {
  const Handle gate = user_event();
  const Handle event = run.launch(run.kernel("step"), {.waits = {gate}}).event;
  run.call(Api::clSetUserEventStatus, {{"event", gate}, {"status", static_cast<uint64_t>(-1)}});
  run.call(Api::clWaitForEvents, {{"waits", Triple{event}}},
           {.line = 2, .status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST});
  EXPECT_EQ(causes(), (Causes{{2, "warning cancelled"}}));
}

TEST_F(Lenient, AStaleBinaryIsAProbeIfTheSourceIsBuiltInstead) {
  const auto build_binary = [&](unsigned line) {
    run.call(Api::clBuildProgram,
             {{"program", run.create(Api::clCreateProgramWithBinary, {{"context", run.context}})}},
             {.line = line, .status = CL_INVALID_BINARY});
  };
  build_binary(2);
  run.kernel("step");
  build_binary(3);
  EXPECT_EQ(causes(), (Causes{{2, "note invalid-binary"}, {3, "error invalid-binary"}}));
}

TEST_F(Lenient, SvmOfAKindThatTheDeviceLacks) {
  run.property(Type::device, run.device, CL_DEVICE_SVM_CAPABILITIES,
               CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
  run.call(Api::clSVMAlloc,
           {{"context", run.context}, {"flags", CL_MEM_SVM_FINE_GRAIN_BUFFER}, {"size", 64}},
           {.line = 2});
  run.call(Api::clSVMAlloc, {{"context", run.context}, {"size", 64}}, {.line = 3});
  run.call(Api::clSVMAlloc, {{"context", run.context}, {"size", 64}},
           {.line = 4, .value = 0x900000});
  EXPECT_EQ(causes(), (Causes{{2, "note svm-unsupported"}, {3, "error out-of-memory"}}));
}

}  // namespace
}  // namespace clwhy::test
