// Steps that the made-up runs of these tests share.
#pragma once

#include <gtest/gtest.h>

#include "diagnose/diagnosis.hpp"
#include "support/scripted_run.hpp"

namespace clwhy::test {

using diagnose::Finding;
using diagnose::Part;

inline constexpr uint64_t MiB = 1 << 20;

struct Outcome {
  explicit Outcome(ScriptedRun& run) : model(run.load()), diagnosis(diagnose::diagnose(model)) {}

  Duration operator[](Part part) const { return diagnosis.accounting.parts[part]; }
  const Finding* find(std::string_view rule) const {
    for (const Finding& finding : diagnosis.findings)
      if (finding.rule == rule) return &finding;
    return nullptr;
  }
  // Negative if the rule did not fire, or gave no saving.
  Duration saving(std::string_view rule) const {
    return find(rule) ? find(rule)->saving.value_or(-1s) : -1s;
  }

  model::Model model;
  diagnose::Diagnosis diagnosis;
};

inline double ms(Duration time) { return std::chrono::duration<double, std::milli>(time).count(); }

// A device that runs one command at a time, each as soon as it can.
struct Scene : ScriptedRun {
  using ScriptedRun::ScriptedRun;

  Enqueued play(const Enqueued& command, Duration run, Duration delay = 0us, bool timed = true) {
    const Duration start = std::max(command.returned, free_at) + delay;
    if (timed) ran(command, start, run);
    free_at = start + run;
    return command;
  }
  Handle program_of(const std::string& source) {
    const uint64_t hash = std::hash<std::string>()(source);
    record(Kind::blob, {hash, 0, source.size(), 0}, {{trace::blob::bytes, source}});
    return create(Api::clCreateProgramWithSource,
                  {{"context", context}, {"code", std::vector<uint64_t>{hash, 0, source.size()}}});
  }
  Enqueued work(Handle kernel, Duration run, const How& how = {}) {
    return play(launch(kernel, how), run);
  }
  void drain(How how = {}) {
    how.takes = std::max(free_at - now, 0ns) + 10us;
    finish(how);
  }
  Enqueued write(Handle buffer, uint64_t offset, uint64_t size, Duration run, unsigned line = 1) {
    const Duration start = std::max(now, free_at) + 2us;
    const Enqueued command = call(Api::clEnqueueWriteBuffer,
                                  {{"queue", queue},
                                   {"dst", buffer},
                                   {"blocking", 1},
                                   {"dst_offset", offset},
                                   {"size", size},
                                   {"src", 0x900000 + offset}},
                                  {.takes = start + run + 2us - now, .line = line});
    ran(command, start, run, command.entered + 1us);
    free_at = start + run;
    return command;
  }
  void read_stamps(const Enqueued& command, int status = CL_SUCCESS) {
    for (const uint64_t name : {CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END})
      call(Api::clGetEventProfilingInfo,
           {{"event", command.event}, {"name", name}, {"size", 8}, {"value", 0x7000}},
           {.takes = 1us, .line = 50, .status = status, .value = 1});
  }
  // What the process did during the call just made, which lasted `span`.
  void process_did(Duration span, uint64_t faults, uint64_t libraries, Duration user,
                   Duration system) {
    const auto ns = [](Duration time) { return static_cast<uint64_t>(time.count()); };
    record(Kind::evidence, {trace::evidence::usage | trace::evidence::libraries, ns(span), 0, 0, 0,
                            0, 0, faults, faults, libraries, libraries, 0, ns(user), ns(system)});
  }

  Duration free_at{};
};

// One launch that starts 40 ms late, timed by the program, and `more` after it.
inline Outcome late_first_launch(Duration computed, int more) {
  Scene run(CL_DEVICE_TYPE_CPU);
  run.queue = run.new_queue(CL_QUEUE_PROFILING_ENABLE);
  const Handle kernel = run.kernel("k");
  for (int i = 0; i <= more; i++) {
    const Enqueued launch = run.play(run.launch(kernel), 2ms, i ? 10us : 40ms);
    run.drain();
    if (!i) run.process_did(42ms, 100, 1, computed, 0ms);
    run.read_stamps(launch);
  }
  return Outcome(run);
}

}  // namespace clwhy::test
