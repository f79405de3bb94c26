#include <algorithm>

#include "diagnose/rules/wrong/wording.hpp"
#include "os/signals.hpp"

namespace clwhy::diagnose::wrong {

const Rule crash{.id = "crash",
                 .symptom = "The program died of a fault",
                 .background =
                     "clwhy records each call before the driver sees it. The finding therefore "
                     "shows the call that each thread was in, and the launches that were in "
                     "flight, with their arguments. On a CPU device, a kernel's bad index kills "
                     "the whole process while your own thread merely waits.",
                 .fix =
                     "Correct any earlier finding first, since a bad handle or wait list is the "
                     "likeliest cause. If a kernel was in flight, run `clwhy check`.",
                 .limits = "It cannot show which thread took the fault, or where. A debugger can.",
                 .example = "example-mistakes crash",
                 .remedy = Remedy::investigate,
                 .repro = {.any_call = true}};

namespace {

struct Fault {
  int signal;  // Linux's number on x86 and ARM, whatever this machine's is
  std::string_view name, meaning;
};
constexpr Fault faults[] = {{4, "SIGILL", "an illegal instruction"},
                            {5, "SIGTRAP", "a trap"},
                            {6, "SIGABRT", "an abort"},
                            {7, "SIGBUS", "a bus error"},
                            {8, "SIGFPE", "an arithmetic fault"},
                            {11, "SIGSEGV", "a segmentation fault"},
                            {31, "SIGSYS", "a forbidden system call"}};
constexpr size_t most_in_flight_shown = 4, most_threads_shown = 8;

const Fault* fault_of(const Model& model) {
  if (!model.run.covers_the_end()) return nullptr;
  int signal = model.run.how == trace::run_end::How::signalled ? model.run.code : 0;
  // A shell or a test runner passes its child's signal on as 128 more.
  const auto died = [](const Process& process) { return !process.ended; };
  if (model.run.how == trace::run_end::How::exited &&
      std::any_of(model.processes.begin(), model.processes.end(), died))
    signal = model.run.code - 128;
  for (const Fault& fault : faults)
    if (fault.signal == signal) return &fault;
  return nullptr;
}

bool in_dead_process(const Model& model, CallId call) {
  return !model.processes[model.threads[model.calls[call].thread].process].ended;
}

// A call with a known mistake, else one that does more than wait, else the latest.
CallId likeliest_call(const Inquiry& inquiry) {
  const Model& model = inquiry.model;
  CallId best;
  int best_rank = 0;
  for (const CallId id : model.unreturned_calls) {
    const int rank = inquiry.claimed(id) ? 3 : model.wait_of(id) ? 1 : 2;
    if (rank < best_rank || !in_dead_process(model, id)) continue;
    best = id;
    best_rank = rank;
  }
  return best;
}

std::vector<std::string> thread_lines(const Model& model) {
  std::vector<CallId> latest(model.threads.size());
  for (const CallId id : model.calls.ids()) latest[model.calls[id].thread.index()] = id;
  for (const CallId id : model.unreturned_calls) latest[model.calls[id].thread.index()] = id;
  std::stable_partition(latest.begin(), latest.end(),
                        [&](CallId id) { return id && !model.calls[id].returned; });
  std::vector<std::string> lines;
  for (const CallId id : latest) {
    if (!id || !in_dead_process(model, id) || model.threads[model.calls[id].thread].ended) continue;
    const Call& call = model.calls[id];
    lines.push_back(fmt::format("{} was {} {}", describe_thread(model, call.thread),
                                call.returned ? "outside OpenCL, after" : "in",
                                call_at(model, id)));
  }
  return lines;
}

// A kernel without an integer to check its index against is likely to touch one element for each
// work-item.
std::string overrun_hint(Inquiry& inquiry, CommandId launch) {
  const Model& model = inquiry.model;
  const Shape& shape = model.shapes[model.commands[launch].shape()];
  const uint64_t items = opencl::product(shape.size.global, std::min(shape.size.dimensions, 3U));
  const auto arguments = model.arguments_of(launch);
  for (size_t i = 0;
       i < arguments.size() && !inquiry.model.functions[shape.function].facts.may_take_integers();
       i++) {
    const std::string name = argument_name(inquiry, shape.function, i);
    if (arguments[i].form == Argument::Form::null)
      return fmt::format(" {} of {} is NULL.", text::capitalized(name),
                         describe_command(model, launch));
    const uint64_t element = model.functions[shape.function].parameter(i).type.size;
    if (arguments[i].form != Argument::Form::memory || !arguments[i].object || !element) continue;
    if (const uint64_t held = model.memory(arguments[i].object).size / element; held < items)
      return fmt::format(" {} has {} work-items, and its {} holds only {}.",
                         describe_command(model, launch), text::count(items), name,
                         text::count(held, "element"));
  }
  return "";
}

void list_lines(Finding& finding, const std::vector<std::string>& lines, std::string_view label,
                size_t total, size_t most) {
  for (size_t i = 0; i < std::min(lines.size(), most); i++)
    finding.explanation += fmt::format("\n  {}{}", label, lines[i]);
  if (total > most)
    finding.explanation += fmt::format("\n  and {} more", text::count(total - most));
}

// A call that failed, if the program then did nothing but tidy up and abort.
CallId final_failure(const Model& model) {
  if (fault_of(model)->name != "SIGABRT" || model.failed_calls.empty()) return {};
  const CallId failed = model.failed_calls.back();
  return is_last_act(model, failed) ? failed : CallId();
}

CallId latest_accepted_mistake(const Inquiry& inquiry) {
  for (size_t i = inquiry.model.calls.size(); i-- > 0;)
    if (const CallId id(i); inquiry.claimed(id) && accepted(inquiry.model.calls[id]) &&
                            inquiry.model.calls[id].api != Api::clSVMAlloc)
      return id;
  return {};
}

CommandId transfer_in_flight(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    const bool uses_host = command.kind == CommandKind::read || command.kind == CommandKind::write;
    if (uses_host && !finished(inquiry, id) && in_dead_process(model, command.call)) return id;
  }
  return {};
}

void advise_on_crash(Inquiry& inquiry, Finding& finding, const std::vector<CommandId>& launches) {
  const Model& model = inquiry.model;
  if (finding.call && inquiry.claimed(finding.call)) {
    const auto cascade = std::ranges::find_if(inquiry.consequences, [&](const auto& entry) {
      return std::ranges::binary_search(entry.second, finding.call);
    });
    const bool follows = cascade != inquiry.consequences.end();
    finding.explanation =
        follows ? fmt::format("It lacks what {} failed to give, which has a finding of its own.",
                              call_at(model, cascade->first))
                : "That call breaks a rule of the API, which has a finding of its own.";
    finding.remedy = "correct that call.";
  } else if (const CallId wrong = latest_accepted_mistake(inquiry)) {
    finding.explanation = fmt::format(
        "Earlier, {} broke a rule of the API, and the driver accepted it.", call_at(model, wrong));
    finding.remedy = "correct that call first; it has a finding of its own.";
  } else if (const CallId failed = final_failure(model)) {
    finding.explanation = fmt::format(
        "Just before, {} failed with {}. An uncaught exception or a failed assertion ends this "
        "way.",
        call_at(model, failed), opencl::error_name(model.calls[failed].status));
    finding.remedy = "correct that call, and handle its error.";
  } else if (!launches.empty()) {
    finding.explanation = text::count(launches.size(), "launch") + " had not been seen to finish.";
    finding.remedy = "run it under a debugger to see which thread faults.";
    if (const Device* device = model.device_of(launches[0]); device && device->is_cpu) {
      finding.explanation += " On a CPU device, a kernel's bad access kills the process." +
                             overrun_hint(inquiry, launches[0]);
      finding.remedy =
          model.checks.asked
              ? "check the kernel's indexes and barriers, or run `clwhy check` on another device."
              : "run `clwhy check`, which holds the kernel's indexes against its buffers' sizes.";
    }
  } else if (const CommandId transfer = transfer_in_flight(inquiry)) {
    finding.explanation =
        fmt::format("No launch was in flight, but {} had not been seen to finish.",
                    command_at(model, transfer));
    finding.remedy =
        "check that its host memory is large enough, and is not freed before it is complete.";
  } else {
    finding.explanation = "No launch was in flight.";
    finding.remedy =
        finding.call
            ? "check the pointers and sizes passed to that call, or run it under a debugger."
            : "run it under a debugger: the fault is probably in the program's own code.";
  }
}

}  // namespace

int crash_signal(const Model& model) {
  const Fault* fault = fault_of(model);
  return fault ? fault->signal : 0;
}

void find_crash(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  const Fault* fault = fault_of(model);
  if (!fault) return;
  std::vector<CommandId> launches;
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (command.kind == CommandKind::launch && !finished(inquiry, id) &&
        in_dead_process(model, command.call))
      launches.push_back(id);
  }
  Finding finding{
      crash.id, Severity::error,
      model.run.how == trace::run_end::How::signalled ? Confidence::certain : Confidence::likely};
  finding.call = likeliest_call(inquiry);
  const os::WindowsEnding* on_windows = os::find_windows_ending(model.run.system_status);
  const std::string cause =
      on_windows ? os::status_text(on_windows->status) : std::string(fault->name);
  finding.headline = fmt::format(
      "The program died of {} ({}) {}", on_windows ? on_windows->meaning : fault->meaning, cause,
      finding.call ? "during " + describe_call(model, finding.call) : "outside any OpenCL call");
  advise_on_crash(inquiry, finding, launches);

  const std::vector<std::string> threads = thread_lines(model);
  std::vector<std::string> in_flight;
  constexpr size_t most_in_flight_kept = 32;
  for (const CommandId id :
       std::span(launches).first(std::min(launches.size(), most_in_flight_kept))) {
    in_flight.push_back(fmt::format("{} ({})", launch_with_arguments(inquiry, id),
                                    locate(model, model.commands[id].call)));
    finding.occurrences.push_back({model.commands[id].call, id});
    const std::string& name = model.function_of(id)->name;
    if (!std::count(finding.kernels.begin(), finding.kernels.end(), name))
      finding.kernels.push_back(name);
  }
  list_lines(finding, threads, "", threads.size(), most_threads_shown);
  list_lines(finding, in_flight, "in flight: ", launches.size(), most_in_flight_shown);
  finding.evidence = {{"signal", int64_t{fault->signal}},
                      {"signal_name", cause},
                      {"threads", threads},
                      {"launches_in_flight", whole(launches.size())},
                      {"launches", in_flight}};
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace clwhy::diagnose::wrong
