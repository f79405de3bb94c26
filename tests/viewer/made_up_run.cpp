// Writes traces whose every time is known, for the tests of the page and the exports:
//   made-up-run stall|odd-names|race|hang|tasks|flood|loop TRACE [SETTING=NUMBER...]
#include <cstdlib>
#include <cstring>
#include <map>
#include <random>

#include "support/scripted_run.hpp"

namespace clwhy::test {
namespace {

struct Settings {
  std::map<std::string, int64_t> given;
  int64_t operator()(const std::string& name, int64_t otherwise) const {
    return given.contains(name) ? given.at(name) : otherwise;
  }
};

// The enqueue of `blur`, from 110 to 159 ms on line 88, waits for `prepare`. A second queue waits
// for `blur`; then a call fails, and one launch has no stamps.
void script_stall(ScriptedRun& run) {
  const Handle prepare = run.kernel("prepare"), blur = run.kernel("blur", "\n  // smooths\n");
  const Handle sum = run.kernel("sum"), second = run.new_queue();
  const Handle image = run.buffer(4096, CL_MEM_COPY_HOST_PTR, {.line = 41});
  const Handle scratch = run.buffer(1 << 20);
  run.set_argument(blur, 0, image);
  run.set_argument(blur, 1, 1234, 4);
  run.now = 109ms;
  run.ran(run.launch(prepare, {.line = 87}), 109'020us, 49'970us);
  run.now = 110ms;
  const Enqueued blurred = run.launch(blur, {.takes = 49ms, .line = 88});
  run.ran(blurred, 159'010us, 30ms);
  run.call(Api::clFlush, {{"queue", run.queue}});
  run.ran(run.launch(sum, {.line = 89, .queue = second, .waits = {blurred.event}}), 189'020us,
          10ms);
  run.finish({.takes = 199'030us - run.now, .line = 90, .queue = second});
  run.launch(sum, {.line = 91, .status = CL_INVALID_WORK_GROUP_SIZE});
  run.launch(sum, {.line = 92});
  run.finish({.takes = 10ms, .line = 93});
  run.call(Api::clReleaseMemObject, {{"mem", scratch}});
  run.now = 400ms;
}

void script_odd_names(ScriptedRun& run) {
  run.fact("argument", "</title><script>document.title='ran'</script>");
  // As the first release kept them.
  for (const char* word : {"--token", "hunter2", "https://me:hunter2@example.org"})
    run.fact("argument", word);
  for (const char* setting : {"GPU_password=hunter2", "POCL_DEBUG=all"})
    run.fact("environment", setting);
  for (const char* name :
       {"</script><img src=x onerror=\"document.title='ran'\">", "=1+1", " @SUM(A1)",
        "-2,\"3\"\nnext", "\x1b[31mcafé \xff", "__proto__", "a/b%"}) {
    const Handle kernel = run.kernel(name, "/* <b>bold</b> */");
    const Enqueued launch = run.launch(kernel);
    run.ran(launch, run.now, 1ms);
    run.finish({.takes = 1010us});
  }
}

void script_race(ScriptedRun& run) {
  const Handle queue = run.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Handle data = run.buffer(4096), produce = run.kernel("produce");
  const Enqueued filled = run.call(Api::clEnqueueFillBuffer,
                                   {{"queue", queue}, {"dst", data}, {"size", 4096}}, {.line = 10});
  run.ran(filled, run.now, 1ms);
  run.set_argument(produce, 0, data);
  const Enqueued produced =
      run.launch(produce, {.line = 11, .queue = queue, .waits = {filled.event}});
  run.ran(produced, run.now + 1ms, 5ms);
  const Enqueued read = run.call(Api::clEnqueueReadBuffer,
                                 {{"queue", queue},
                                  {"src", data},
                                  {"size", 4096},
                                  {"dst", 0x900000},
                                  {"waits", std::vector{filled.event}}},
                                 {.line = 12});
  run.ran(read, run.now + 2ms, 1ms);
  run.finish({.takes = 7ms, .queue = queue});
}

void script_hang(ScriptedRun& run) {
  const Handle gate = run.create(Api::clCreateUserEvent, {{"context", run.context}}, {.line = 20});
  const Handle first = run.kernel("first"), last = run.kernel("last");
  run.launch(first, {.line = 21, .waits = {gate}});
  run.launch(last, {.line = 22});
  run.finish({.takes = 20s, .line = 23, .returns = false});
}

// Each of 200 tasks has a thread and a queue of its own.
void script_tasks(ScriptedRun& run) {
  const Handle kernel = run.kernel("task");
  for (unsigned thread = 2; thread < 202; thread++) {
    const Handle queue =
        run.create(Api::clCreateCommandQueue, {{"context", run.context}, {"device", run.device}},
                   {.thread = thread});
    const Enqueued launch = run.launch(kernel, {.thread = thread, .queue = queue});
    run.ran(launch, run.now, 1ms);
    run.finish({.takes = 1010us, .thread = thread, .queue = queue});
  }
}

// Host code, a write and a launch, over and over, with a little noise. A CPU device has two cores,
// of which the launches get `cores`. Times are in microseconds.
void script_loop(ScriptedRun& run, const Settings& setting) {
  std::minstd_rand random(setting("seed", 1));
  const auto about = [&](const char* name, int64_t otherwise) {
    return Duration(setting(name, otherwise) * (990 + static_cast<int64_t>(random() % 20)));
  };
  const int64_t cores = setting("cores", 2), local = setting("local", 64);
  run.property(Type::device, run.device, CL_DEVICE_MAX_COMPUTE_UNITS, 2);
  run.call(Api::clCreateContext, {{"devices", std::vector{run.device}}},
           {.takes = about("startup", 1000), .value = run.new_handle()});
  const Handle kernel = run.kernel("step"), data = run.buffer(1 << 20);
  for (int64_t i = 0; i < setting("launches", 40); i++) {
    run.now += about("host", 1000);
    const Duration writes = about("write", 1000);
    const Enqueued written = run.call(Api::clEnqueueWriteBuffer,
                                      {{"queue", run.queue},
                                       {"dst", data},
                                       {"size", 1 << 20},
                                       {"src", 0x900000},
                                       {"blocking", 1}},
                                      {.takes = writes + 10us, .line = 2});
    run.ran(written, written.entered + 5us, writes);
    const Duration work = about("kernel", 2000) + (i % 2 ? 0ns : about("second", 0)) +
                          (i % 4 ? 0ns : about("fourth", 0));
    const Duration runs = work * 2 / cores + (i == 7 ? about("hiccup", 0) : 0ns);
    const Enqueued launch = run.call(Api::clEnqueueNDRangeKernel,
                                     {{"queue", run.queue},
                                      {"kernel", kernel},
                                      {"global", std::vector<uint64_t>{1024}},
                                      {"local", std::vector{static_cast<uint64_t>(local)}}},
                                     {.line = 3});
    if (setting("timed", 1)) run.ran(launch, run.now, runs);
    run.finish({.takes = runs + 10us, .line = 4});
    const uint64_t span = (runs + 10us).count(), process_cpu = work.count() * 2;
    run.record(Kind::evidence,
               {trace::evidence::usage, span, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, process_cpu, 0});
  }
}

// Two spans a launch, with times as noisy as a driver's, and one stall in the middle.
void script_flood(ScriptedRun& run, uint64_t launches) {
  const Handle kernels[] = {run.kernel("scale"), run.kernel("shift"), run.kernel("reduce")};
  const Handle blur = run.kernel("blur");
  run.set_argument(blur, 0, run.buffer(4096, CL_MEM_COPY_HOST_PTR));
  std::minstd_rand random(1);
  const auto about = [&random](Duration mean) {
    return mean / 2 + Duration(random() % mean.count());
  };
  Duration free{};
  const auto launch = [&](Handle kernel, Duration takes, Duration runs, unsigned line) {
    run.now += about(300ns);
    const Enqueued made = run.launch(kernel, {.takes = takes, .line = line, .event_added = true});
    free = std::max(free, run.now) + about(2us);
    run.ran(made, free, runs);
    free += runs;
  };
  for (uint64_t i = 0; i < launches; i++) {
    launch(kernels[i % 3], about(4us), about(6us * (1 + i % 3)), 50 + i % 3);
    if (i % 100 == 99 || i + 1 == launches) run.finish({.takes = free - run.now + about(5us)});
    if (i % 100'000 == 99'999) run.end_frame();
    if (i != launches / 2) continue;
    launch(kernels[0], 4us, 50ms, 87);
    launch(blur, free - run.now + 10us, 1ms, 88);
  }
}

}  // namespace
}  // namespace clwhy::test

int main(int argc, char** argv) try {
  using namespace clwhy::test;
  const std::string_view name = argc > 2 ? argv[1] : "";
  Settings setting;
  for (int i = 3; i < argc; i++)
    if (const char* equals = strchr(argv[i], '='))
      setting.given[std::string(argv[i], equals - argv[i])] = strtoll(equals + 1, nullptr, 10);
  ScriptedRun run(setting("cpu", 0) ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
  if (name == "stall")
    script_stall(run);
  else if (name == "odd-names")
    script_odd_names(run);
  else if (name == "race")
    script_race(run);
  else if (name == "hang")
    script_hang(run);
  else if (name == "tasks")
    script_tasks(run);
  else if (name == "loop")
    script_loop(run, setting);
  else if (name == "flood")
    script_flood(run, setting("launches", 500));
  else
    throw std::runtime_error("name a run and a trace");
  using Ending = clwhy::trace::run_end::How;
  run.save(argv[2], name == "hang" ? Ending::signalled : Ending::exited, name == "hang" ? 9 : 0);
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 2;
}
