#include "cli/run_summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "opencl/cl.hpp"
#include "os/machine.hpp"
#include "os/paths.hpp"
#include "os/signals.hpp"
#include "record/collect/hints.hpp"
#include "report/page.hpp"
#include "symbols/symbolize.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

template <class Step>
void attempt_run_step(Step step) {
  try {
    step();
  } catch (const std::bad_alloc&) {
    collect::print_message("memory ran out while reading the trace, which is unharmed");
  } catch (const std::exception& error) {
    collect::print_message(error.what());
  }
}

// A call takes from 32 to about 200 bytes in the model, and the rest of the machine needs some too.
uint64_t most_calls_to_load() {
  constexpr uint64_t most = 12'000'000, bytes_per_call = 400;
  const uint64_t asked =
      strtoull(os::environment_value("CLWHY_SUMMARY_CALLS").c_str(), nullptr, 10);
  return asked ? asked : std::min(most, os::available_memory() / bytes_per_call);
}

// What can be told of a whole run without a model of it.
struct RunActivity : trace::Sink {
  void on_record(const trace::Record& record) override {
    using trace::Kind;
    end_ns = std::max(end_ns, record.time_ns);
    if (record.kind >= Kind::first_call) {
      calls++;
      Doing& doing = threads[record.stream];
      doing.call = record.kind;
      doing.asks_status =
          record.kind == kind_of(trace::Api::clGetEventInfo) &&
          record[trace::call::first_argument + 1] == CL_EVENT_COMMAND_EXECUTION_STATUS;
      doing.polls &= doing.asks_status || record.kind == kind_of(trace::Api::clFlush);
      if (!doing.polls) doing.since_ns = record.time_ns;
    } else if (record.kind == Kind::call_return) {
      late_failures += calls > most_calls && record[trace::call_return::status];
      Doing& doing = threads[record.stream];
      note_search(doing.call, static_cast<cl_int>(record[trace::call_return::status]));
      doing.call = {};
      if (doing.asks_status)
        doing.polls = static_cast<cl_int>(record[trace::call_return::value]) > 0;
    } else if (record.kind == Kind::thread_end) {
      threads.erase(record.stream);
    } else if (record.kind == Kind::property) {
      found_device |= record[trace::property::type] == static_cast<uint64_t>(trace::Type::device);
    } else if (record.kind == Kind::run_end) {
      how = static_cast<trace::run_end::How>(record[trace::run_end::how]);
      code = record[trace::run_end::code];
    } else if (record.kind == Kind::fact) {
      has_hint |= record.payload.text(trace::fact::key) == "hint";
    }
  }

  void note_search(trace::Kind call, cl_int status) {
    asked_in_vain |= status == CL_DEVICE_NOT_FOUND;
    found_platform |= asked_in_vain || (!status && call == kind_of(trace::Api::clGetPlatformIDs));
    made_context |= !status && (call == kind_of(trace::Api::clCreateContext) ||
                                call == kind_of(trace::Api::clCreateContextFromType));
  }

  bool is_too_long() const { return calls > most_calls; }

  // "clFinish, clWaitForEvents"; empty if no thread had been in one that long at the end.
  std::string open_call_names(uint64_t at_least_ns) const {
    std::vector<std::string> names;
    for (const auto& [stream, doing] : threads) {
      if (static_cast<uint64_t>(end_ns - doing.since_ns) < at_least_ns) continue;
      const size_t id =
          static_cast<size_t>(doing.call) - static_cast<size_t>(trace::Kind::first_call);
      if (doing.polls)
        names.emplace_back("a loop that polls an event");
      else if (id < trace::api_count)
        names.emplace_back(trace::name_of(static_cast<trace::Api>(id)));
    }
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return text::join(names, ", ");
  }

  uint64_t most_calls = most_calls_to_load(), calls = 0, late_failures = 0;
  struct Doing {
    trace::Kind call{};
    int64_t since_ns = 0;
    bool asks_status = false, polls = false;
  };
  std::unordered_map<uint32_t, Doing> threads;
  trace::run_end::How how{};
  uint64_t code = 0;
  int64_t end_ns = 0;
  bool found_platform = false, asked_in_vain = false, made_context = false;
  bool found_device = false, has_hint = false;
};

void print_run_notice(const std::string& sentences, const std::string& path) {
  report::Page page(stderr);
  page.paragraph(sentences + " To read every call:");
  fputc('\n', stderr);
  page.print();
  fmt::print(stderr, "  clwhy report {}\n", text::printable(text::shell_word(path)));
}

std::string what_is_left_out(const RunActivity& activity) {
  std::string sentences =
      fmt::format("To bound its memory, the summary below covers only the first {} of {}.",
                  text::count(activity.most_calls), text::count(activity.calls, "call"));
  if (activity.late_failures)
    sentences += fmt::format(" Of the rest, {} failed.", text::count(activity.late_failures));
  if (const std::string names = activity.open_call_names(0); !names.empty())
    sentences += fmt::format(" The recording ends inside {}.", names);
  if (activity.how == trace::run_end::How::exited)
    sentences += fmt::format(" The program exited {}.", activity.code);
  if (activity.how == trace::run_end::How::signalled)
    sentences += fmt::format(" The program was ended by signal {}.", activity.code);
  return sentences;
}

// What the machine has, and what may have kept the program from it.
std::string notes_on_machine(const collect::RunOptions& options, const RunActivity& activity) {
  trace::ChunkBuilder chunk;
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty())
      chunk.add(trace::Kind::fact, 0, {}, {{trace::fact::key, key}, {trace::fact::value, value}});
  };
  if (!activity.asked_in_vain && (options.settings.delay_ns || options.settings.duration_ns)) {
    add("hint", "Only the time that --delay and --duration select was recorded.");
    return std::string(chunk.bytes());
  }
  const collect::Inventory inventory = collect::take_inventory();
  for (const collect::Platform& platform : inventory.platforms)
    for (const collect::Device& device : platform.devices)
      add("device",
          text::join({collect::value_of(device.properties, "type"), platform.name, device.name},
                     "\t"));
  add("hint", activity.found_platform ? collect::obstacle_to_opencl(inventory)
                                      : collect::hint_for_idle_run(inventory, activity.calls != 0));
  return std::string(chunk.bytes());
}

void add_symbols_and_hint(const std::string& path, const collect::RunOptions& options,
                          RunActivity& activity) {
  StatusLine status;
  const auto quiet_until = std::chrono::steady_clock::now() + std::chrono::milliseconds(400);
  const auto show_progress = [&](double fraction) {
    if (std::chrono::steady_clock::now() > quiet_until)
      status.show(fmt::format("finding call sites: {:.0f}%", fraction * 100));
  };
  std::vector<std::string> chunks = symbols::symbolize(path, {}, &activity, show_progress).chunks;
  // Starting the drivers takes a while, so it waits for a run that leaves a question.
  if (!activity.has_hint &&
      (!activity.found_device || (activity.asked_in_vain && !activity.made_context)))
    if (std::string notes = notes_on_machine(options, activity); !notes.empty())
      chunks.push_back(std::move(notes));
  trace::append_notes(path, chunks);
}

}  // namespace

void explain_hang(collect::Recording& recording, const collect::RunOptions& options) {
  attempt_run_step([&] {
    const std::string& path = recording.trace_path();
    RunActivity activity;
    for (const std::string& chunk : symbols::symbolize(path, {}, &activity).chunks)
      recording.add_notes(chunk);
    if (!activity.is_too_long())
      print_hang(path, std::chrono::nanoseconds(options.settings.hang_after_ns));
    else if (const std::string names = activity.open_call_names(options.settings.hang_after_ns / 2);
             !names.empty())
      print_run_notice(
          fmt::format("clwhy: a thread is still in {}. The program is left running. Its {} "
                      "are too many to explain that in the memory beside it.",
                      names, text::count(activity.calls, "call")),
          path);
  });
}

std::optional<bool> summarize_run(const std::string& path, const collect::RunOptions& options,
                                  Summary summary) {
  std::optional<bool> has_errors;
  const auto summarize = [&] {
    RunActivity activity;
    attempt_run_step([&] { add_symbols_and_hint(path, options, activity); });
    if (summary == Summary::left_out) return;
    attempt_run_step([&] {
      if (activity.is_too_long()) print_run_notice(what_is_left_out(activity), path);
      const bool found = print_run_summary(path, activity.most_calls);
      if (found || !activity.is_too_long()) os::reply(found ? "errors" : "none");
    });
  };
  attempt_run_step([&] {
    // In a child, so that running out of memory costs neither the trace nor the exit status.
    const os::ChildResult ending = os::run_function(summarize);
    if (!ending.reply.empty()) has_errors = ending.reply == "errors";
    if (!ending.succeeded())
      collect::print_message(
          fmt::format("no summary, since its process was ended ({}); the trace is {}",
                      os::signal_name(ending.code), path));
  });
  return has_errors;
}

}  // namespace clwhy::cli
