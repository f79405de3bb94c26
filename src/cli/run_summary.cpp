#include "cli/run_summary.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "cli/adb_install.hpp"
#include "cli/status_line.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "opencl/cl.hpp"
#include "os/paths.hpp"
#include "os/signals.hpp"
#include "os/terminal.hpp"
#include "record/collect/hints.hpp"
#include "symbols/symbolize.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

constexpr uint64_t longest_to_read_twice = 1 << 20;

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

// How the program's search for a device went.
struct RunActivity : trace::Sink {
  void on_record(const trace::Record& record) override {
    using trace::Kind;
    if (record.kind >= Kind::first_call) {
      calls++;
      if (!made_context) open_calls[record.stream] = record.kind;
    } else if (record.kind == Kind::call_return) {
      if (!made_context)
        note_search(open_calls[record.stream],
                    static_cast<cl_int>(record[trace::call_return::status]));
    } else if (record.kind == Kind::property) {
      found_device |= record[trace::property::type] == static_cast<uint64_t>(trace::Type::device);
    } else if (record.kind == Kind::fact) {
      has_hint |= record.payload.text(trace::fact::key) == "hint";
      is_from_phone |= record.payload.text(trace::fact::key) == fetched_fact;
    }
  }

  void note_search(trace::Kind call, cl_int status) {
    asked_in_vain |= status == CL_DEVICE_NOT_FOUND;
    found_platform |= asked_in_vain || (!status && call == kind_of(trace::Api::clGetPlatformIDs));
    made_context |= !status && (call == kind_of(trace::Api::clCreateContext) ||
                                call == kind_of(trace::Api::clCreateContextFromType));
  }

  uint64_t calls = 0;
  std::unordered_map<uint32_t, trace::Kind> open_calls;  // by stream
  bool found_platform = false, asked_in_vain = false, made_context = false;
  bool found_device = false, has_hint = false, is_from_phone = false;
};

// What the machine has, and what may have kept the program from it.
std::string notes_on_machine(bool is_window, const RunActivity& activity) {
  trace::ChunkBuilder chunk;
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty())
      chunk.add(trace::Kind::fact, 0, {}, {{trace::fact::key, key}, {trace::fact::value, value}});
  };
  if (!activity.asked_in_vain && is_window) {
    add("hint", "Only the time that --delay and --duration select was recorded.");
    return std::string(chunk.bytes());
  }
  if (activity.is_from_phone) {
    add("hint",
        fmt::format("`adb shell {} info` shows what OpenCL the phone has.", phone_launcher));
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

void add_symbols_and_hint(const std::string& path, bool is_window) {
  RunActivity activity;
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
    if (std::string notes = notes_on_machine(is_window, activity); !notes.empty())
      chunks.push_back(std::move(notes));
  trace::append_notes(path, chunks);
}

// The trace, and a letter for each that holds: c, it has contents; w, it is a window; p, print.
// The files of suppressions follow.
void summarize(const std::vector<std::string>& words) {
  const std::string& path = words[0];
  use_suppression_files(std::span(words).subspan(2));
  const auto has = [&](char letter) { return words[1].find(letter) != std::string::npos; };
  const os::TerminalUse terminal(os::TerminalUse::ours);
  // Of a long run the summary comes first, since its checkpoints spare the symbol step a second
  // reading.
  const bool is_long = !has('c') && os::status_of(path.c_str()).size > longest_to_read_twice;
  const auto add_notes = [&] { attempt_run_step([&] { add_symbols_and_hint(path, has('w')); }); };
  if (!is_long) add_notes();
  if (has('p')) attempt_run_step([&] { os::reply(print_run_summary(path) ? "errors" : "none"); });
  if (is_long) add_notes();
}

}  // namespace

void explain_hang(const std::string& path, const collect::RunOptions& options) {
  const os::TerminalUse terminal(os::TerminalUse::ours);
  attempt_run_step(
      [&] { print_hang(path, std::chrono::nanoseconds(options.settings.hang_after_ns)); });
}

std::optional<bool> summarize_run(const std::string& path, const collect::RunOptions& options,
                                  Summary summary) {
  std::optional<bool> has_errors;
  const trace::RecordingSettings& asked = options.settings;
  const std::string letters = fmt::format("{}{}{}", asked.capture ? "c" : "",
                                          asked.delay_ns || asked.duration_ns ? "w" : "",
                                          summary == Summary::printed ? "p" : "");
  std::vector<std::string> words{path, letters};
  words.insert(words.end(), suppression_files().begin(), suppression_files().end());
  attempt_run_step([&] {
    // In a child, so that running out of memory costs neither the trace nor the exit status.
    const os::ChildResult ending = os::run_task(summarize, words);
    if (!ending.reply.empty()) has_errors = ending.reply == "errors";
    if (!ending.succeeded())
      collect::print_message(
          fmt::format("no summary, since its process was ended ({}); the trace is {}",
                      os::signal_name(ending.code), path));
  });
  return has_errors;
}

}  // namespace clwhy::cli
