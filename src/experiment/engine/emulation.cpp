#include "experiment/engine/emulation.hpp"

#include <algorithm>
#include <utility>

#include <map>
#include <set>
#include "os/paths.hpp"
#include "os/process.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::experiment {
namespace {

constexpr char most_emulation_errors[] = "100000";
constexpr size_t most_failures = 5;
// Oclgrind's race detector keeps about 100 bytes for each byte of global memory.
constexpr uint64_t most_bytes_for_races = 32 << 20;

// The most that the script's buffers and images hold at one time.
uint64_t peak_device_bytes(const model::Model& model, const Script& script) {
  uint64_t held = 0, peak = 0;
  for (const Step& step : script.steps) {
    const model::ObjectId object = step.op == Step::Op::call && step.origin
                                       ? model.calls[step.origin].object()
                                       : model::ObjectId();
    if (!object || model.objects[object].type != Type::mem || model.memory(object).parent) continue;
    if (model.objects[object].created == step.origin) held += model.memory(object).size;
    if (model.objects[object].released == step.origin)
      held -= std::min(held, model.memory(object).size);
    peak = std::max(peak, held);
  }
  return peak;
}

// "Invalid read of size 4 at global memory address 0x2000000000fa0": without the address, or the
// index of a static array, repeats fold.
std::string without_particulars(std::string what) {
  if (const size_t address = what.find(" address 0x"); address != std::string::npos) {
    what.erase(address);
    if (const size_t at = what.rfind(" at "); at != std::string::npos) what.replace(at, 4, " in ");
  }
  if (what.starts_with("Index (")) what.erase(5, what.find(')') - 4);
  return what;
}

void fold_error(std::vector<KernelError>& errors, KernelError error) {
  if (error.kernel.empty() || error.what.find("FATAL ERROR") != std::string::npos) return;
  auto same = std::find_if(errors.begin(), errors.end(), [&](const KernelError& other) {
    return other.line == error.line && other.header == error.header && other.what == error.what &&
           other.kernel == error.kernel;
  });
  if (same == errors.end()) same = errors.insert(same, std::move(error));
  same->count++;
}

}  // namespace

// A message is a line at the margin, and then indented ones.
EmulationLog parse_emulation_log(const std::string& log) {
  EmulationLog parsed;
  KernelError error;
  bool code_follows = false, failure_follows = false;
  for (const std::string& raw : text::split(log, '\n')) {
    const std::string line(text::trim(raw));
    if (line.empty()) continue;
    if (std::exchange(failure_follows, line.find("FATAL ERROR") != std::string::npos) ||
        (!raw.starts_with('\t') && line.find(" error: ") != std::string::npos)) {
      if (parsed.failures.size() < most_failures && !std::ranges::count(parsed.failures, line))
        parsed.failures.push_back(line);
    } else if (!raw.starts_with('\t')) {
      fold_error(parsed.errors, std::exchange(error, {without_particulars(line)}));
      parsed.cut_short |= line.find("suppressing further errors") != std::string::npos;
      code_follows = false;
    } else if (std::exchange(code_follows, false)) {
      error.code = line;
    } else if (line.starts_with("Kernel:")) {
      error.kernel = text::trim(std::string_view(line).substr(7));
    } else if (const size_t id = line.find("Global("); id != std::string::npos) {
      if (error.work_item.empty()) error.work_item = line.substr(id + 6, line.find(')') - id - 5);
    } else if (line.starts_with("At line ") && !error.line) {
      error.line = strtoul(line.c_str() + 8, nullptr, 10);
      const std::string_view file =
          text::base_name(std::string_view(line).substr(line.find(" of ") + 4));
      if (file != "input.cl:") error.header = file.substr(0, file.size() - 1);
      code_follows = true;
    }
  }
  fold_error(parsed.errors, error);
  return parsed;
}

std::string find_oclgrind() {
  if (const std::string program = os::find_on_path("oclgrind"); !program.empty())
    for (const char* libraries : {"/../lib/oclgrind", "/../lib", "/../lib64"})
      if (std::string library = os::folder_of(program) + libraries + "/liboclgrind-rt.so";
          os::is_regular_file(library))
        return library;
  throw std::runtime_error("Oclgrind is not installed (on Debian: apt install oclgrind)");
}

Cl open_oclgrind(const std::string& library) {
  os::set_variable("OCLGRIND_MAX_WGSIZE", "8192", false);
  os::set_variable("OCLGRIND_LOCAL_MEM_SIZE", "4194304", false);
  os::set_variable("OCLGRIND_CONSTANT_MEM_SIZE", "1073741824", false);
  os::set_variable("OCLGRIND_GLOBAL_MEM_SIZE", "2147483647", false);
  os::set_variable("OCLGRIND_INTERACTIVE", nullptr);
  os::set_variable("OCLGRIND_LOG", nullptr);  // each new context would empty it
  return open_opencl(library);
}

Script for_oclgrind(Script script) {
  std::set<uint32_t> unset_events, unflushed_queues;
  std::map<uint32_t, uint32_t> events_of_flags;
  std::vector<Step> steps;
  const auto add = [&](Step added, uint16_t lane) {
    added.status.reset();
    added.lane = lane;
    steps.push_back(std::move(added));
  };
  for (Step& step : script.steps) {
    const uint32_t event = step.variable("event");
    if (step.is(Api::clCreateUserEvent)) unset_events.insert(step.result);
    if (step.is(Api::clSetUserEventStatus)) unset_events.erase(event);
    if (step.is(Api::clSetEventCallback)) events_of_flags[step.variable("user_data")] = event;
    if (step.is(Api::clReleaseCommandQueue)) unflushed_queues.erase(step.variable("queue"));
    if (step.is(Api::clReleaseEvent))
      std::erase_if(events_of_flags, [&](const auto& flag) { return flag.second == event; });
    if (step.is(Api::clFlush) && step.status == 0 && !unset_events.empty()) {
      unflushed_queues.insert(step.variable("queue"));
      continue;
    }
    if (!unflushed_queues.empty() &&
        (step.op == Step::Op::poll || step.op == Step::Op::await_callback)) {
      const uint32_t subject = step.arguments[0].index;
      const auto flag = events_of_flags.find(subject);
      if (step.op == Step::Op::poll || flag != events_of_flags.end()) {
        const uint32_t awaited = step.op == Step::Op::poll ? subject : flag->second;
        // In its place, since Oclgrind calls back only when the call that ran the command returns.
        add(make_call(Api::clWaitForEvents,
                      {{"count", Value::of(1)}, {"waits", Value::list({Value::in(awaited)})}}),
            step.lane);
        continue;
      }
    }
    const uint16_t lane = step.lane;
    const bool may_flush = unset_events.empty() && !step.overlaps;
    steps.push_back(std::move(step));
    if (may_flush)
      for (const uint32_t queue : std::exchange(unflushed_queues, {}))
        if (queue != no_variable) add(make_call(Api::clFlush, {{"queue", Value::in(queue)}}), lane);
  }
  script.steps = std::move(steps);
  return script.ending == Script::Ending::hang ? script : settled(std::move(script));
}

Emulation::Emulation(const model::Model& model, const Script& script) : library_(find_oclgrind()) {
  if (const char* asked = getenv("OCLGRIND_DATA_RACES")) {
    if (asked != std::string_view("1")) races_unchecked_ = "OCLGRIND_DATA_RACES is not 1";
  } else if (const uint64_t bytes = peak_device_bytes(model, script);
             bytes > most_bytes_for_races) {
    races_unchecked_ = "the check needs about 100 times the run's " + text::bytes(bytes) +
                       " of buffers; record a smaller input, or set OCLGRIND_DATA_RACES=1";
  }
}

Cl Emulation::open() const {
  os::set_variable("OCLGRIND_MAX_ERRORS", most_emulation_errors, false);
  if (races_unchecked_.empty()) os::set_variable("OCLGRIND_DATA_RACES", "1");
  return open_oclgrind(library_);
}

}  // namespace clwhy::experiment
