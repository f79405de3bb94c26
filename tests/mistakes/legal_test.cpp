// Legal programs that look like mistakes, each beside the mistake that it looks like.
#include "mistakes/scripted.hpp"

namespace clwhy::test {
namespace {

Verdicts worker_sets_argument(bool and_launches, bool overlaps = false) {
  ScriptedRun run;
  const Handle kernel = run.kernel("k");
  run.set_argument(kernel, 0, 1, 4);
  if (overlaps) run.now -= 5us;
  run.set_argument(kernel, 0, 7, 4, {.thread = 2});
  if (and_launches) run.launch(kernel, {.thread = 2});
  run.now += 1us;
  run.launch(kernel);
  run.finish();
  return verdicts(run);
}

TEST(Legal, AThreadMaySetAnArgumentForAnother) {
  EXPECT_EQ(worker_sets_argument(false), Verdicts());
  EXPECT_EQ(worker_sets_argument(true), Verdicts{"error likely shared-kernel"});
  EXPECT_EQ(worker_sets_argument(false, true), Verdicts{"error likely shared-kernel"});
}

Verdicts use_after_enqueued_free(bool gated, bool waits, bool set_early) {
  constexpr uint64_t block = 0x500000;
  ScriptedRun run;
  const Handle kernel = run.kernel("k"), other = run.new_queue();
  const Handle gate = run.create(Api::clCreateUserEvent, {{"context", run.context}});
  run.create(Api::clSVMAlloc, {{"context", run.context}, {"size", 64}}, {.value = block});
  const auto set = [&] {
    run.call(Api::clSetKernelArgSVMPointer, {{"kernel", kernel}, {"pointer", block}});
  };
  if (set_early) set();
  run.call(Api::clEnqueueSVMFree, {{"queue", other},
                                   {"pointers", std::vector{block}},
                                   {"waits", gated ? std::vector{gate} : std::vector<Handle>()}});
  if (!set_early) set();
  run.launch(kernel);
  if (waits) run.finish();
  run.call(Api::clSetUserEventStatus, {{"event", gate}});
  run.finish();
  run.finish({.queue = other});
  return verdicts(run);
}

TEST(Legal, AUserEventMayHoldAFreeBack) {
  const std::string mistake = "error certain released-object used-after-release";
  for (const bool set_early : {false, true}) {
    EXPECT_EQ(use_after_enqueued_free(true, true, set_early), Verdicts());
    EXPECT_EQ(use_after_enqueued_free(true, false, set_early).at(0), mistake);
    EXPECT_EQ(use_after_enqueued_free(false, true, set_early).at(0), mistake);
  }
}

Verdicts uneven_launch_built_with(const std::string& options) {
  ScriptedRun run;
  const Handle program = run.create(Api::clCreateProgramWithSource, {{"context", run.context}});
  run.call(Api::clBuildProgram, {{"program", program}, {"options", options}});
  const Handle kernel =
      run.create(Api::clCreateKernel, {{"program", program}, {"name", std::string("k")}});
  run.call(Api::clEnqueueNDRangeKernel, {{"queue", run.queue},
                                         {"kernel", kernel},
                                         {"global", std::vector<uint64_t>{1000}},
                                         {"local", std::vector<uint64_t>{64}}});
  run.finish();
  return verdicts(run);
}

TEST(Legal, ArmsOptionAllowsASmallerLastGroup) {
  EXPECT_EQ(uneven_launch_built_with("-cl-arm-non-uniform-work-group-size"), Verdicts());
  EXPECT_EQ(uneven_launch_built_with("-w"),
            Verdicts{"warning certain invalid-work-size not-a-multiple"});
}

Verdicts writes_to_two_buffers_at_one_address(uint64_t flags) {
  ScriptedRun run;
  const Handle queues[] = {run.queue, run.new_queue()};
  for (const Handle queue : queues) {
    const Handle buffer = run.create(Api::clCreateBuffer, {{"context", run.context},
                                                           {"flags", CL_MEM_USE_HOST_PTR | flags},
                                                           {"size", 4096},
                                                           {"host", 0x500000}});
    run.call(Api::clEnqueueWriteBuffer,
             {{"queue", queue}, {"dst", buffer}, {"size", 4096}, {"src", 0x900000}});
  }
  for (const Handle queue : queues) run.finish({.queue = queue});
  return verdicts(run);
}

TEST(Legal, AVendorsHostPointerMayBeADescriptor) {
  constexpr uint64_t ext_host_ptr_qcom = 1 << 29;
  EXPECT_EQ(writes_to_two_buffers_at_one_address(ext_host_ptr_qcom), Verdicts());
  EXPECT_EQ(writes_to_two_buffers_at_one_address(0), Verdicts{"error certain race"});
}

Verdicts pitched_image_with(const std::vector<uint64_t>& properties) {
  ScriptedRun run;
  run.create(
      Api::clCreateImageWithProperties,
      {{"context", run.context},
       {"properties", properties},
       {"format", std::vector<uint64_t>{CL_RGBA, CL_UNORM_INT8}},
       {"desc", std::vector<uint64_t>{CL_MEM_OBJECT_IMAGE2D, 30, 30, 0, 0, 128, 0, 0, 0, 0}}});
  return verdicts(run);
}

TEST(Legal, ImportedMemoryHasAPitchWithoutAHostPointer) {
  constexpr uint64_t dma_buf = 0x2067;
  EXPECT_EQ(pitched_image_with({dma_buf, 77}), Verdicts());
  EXPECT_EQ(pitched_image_with({}), Verdicts{"warning certain call-failed row-pitch"});
}

Verdicts oversized_buffer_with(uint64_t flags) {
  ScriptedRun run;
  run.property(Type::device, run.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 1 << 20);
  run.buffer(2 << 20, flags);
  return verdicts(run);
}

TEST(Legal, AVendorsFlagMayLiftALimit) {
  constexpr uint64_t allow_unrestricted_size_intel = 1 << 23;
  EXPECT_EQ(oversized_buffer_with(allow_unrestricted_size_intel), Verdicts());
  EXPECT_EQ(oversized_buffer_with(0), Verdicts{"warning certain call-failed allocation-too-large"});
}

}  // namespace
}  // namespace clwhy::test
