// Writes and waits that a trace cannot show, each beside a run that has none.
#include <functional>

#include "mistakes/scripted.hpp"

namespace clwhy::test {
namespace {

using Between = std::function<void(ScriptedRun&, Handle input)>;

Verdicts read_of_input(const Between& between, Api creation = Api::clCreateBuffer) {
  ScriptedRun run;
  const Handle input = run.create(creation, {{"context", run.context}, {"size", 4096}});
  between(run, input);
  const Handle sum = declared_kernel(run, "sum", {"const float*"});
  run.set_argument(sum, 0, input);
  run.launch(sum);
  run.call(Api::clEnqueueReadBuffer,
           {{"queue", run.queue}, {"src", input}, {"blocking", 1}, {"size", 4}, {"dst", 0x900000}});
  return verdicts(run);
}

TEST(Unseen, AnInputMayBeWrittenOutOfSight) {
  const Between nothing = [](ScriptedRun&, Handle) {};
  EXPECT_EQ(read_of_input(nothing), Verdicts{"error certain never-written"});
  EXPECT_EQ(read_of_input(nothing, Api::clCreateBufferWithProperties), Verdicts());
  const Between writers[] = {
      [](ScriptedRun& run, Handle) { run.lose_records(1); },
      [](ScriptedRun& run, Handle input) {
        run.call(Api::clEnqueueNativeKernel, {{"queue", run.queue}, {"mems", std::vector{input}}});
      },
      [](ScriptedRun& run, Handle) {
        const Handle buffer =
            run.create(Api::clCreateCommandBufferKHR, {{"queues", std::vector{run.queue}}});
        run.call(Api::clEnqueueCommandBufferKHR, {{"buffer", buffer}});
      },
      [](ScriptedRun& run, Handle input) {
        const Handle unknown = run.kernel("k", "elsewhere(a);", "global float* a");
        run.set_argument(unknown, 0, input);
        run.launch(unknown);
      }};
  for (const Between& writer : writers)
    EXPECT_EQ(read_of_input(writer), Verdicts()) << &writer - writers;
}

Verdicts last_read(bool in_window, uint64_t block_size = 4096) {
  ScriptedRun run;
  if (in_window) run.fact("duration", "1000000");
  run.create(Api::clHostMemAllocINTEL, {{"context", run.context}, {"size", block_size}},
             {.value = 0x900000});
  run.call(Api::clEnqueueReadBuffer,
           {{"queue", run.queue}, {"src", run.buffer(4096)}, {"size", 4096}, {"dst", 0x900000}});
  return verdicts(run);
}

TEST(Unseen, AWaitMayComeAfterTheWindow) {
  EXPECT_EQ(last_read(false), Verdicts{"error likely never-waited no-wait"});
  EXPECT_EQ(last_read(true), Verdicts());
}

TEST(HostOverrun, AHostAllocationHasAKnownSize) {
  EXPECT_EQ(last_read(true, 4092), Verdicts{"error certain host-overrun"});
}

}  // namespace
}  // namespace clwhy::test
