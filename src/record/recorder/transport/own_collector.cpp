#include "record/recorder/transport/own_collector.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "os/clock.hpp"
#include "os/memory.hpp"
#include "os/process.hpp"
#include "os/thread.hpp"
#include "record/drain/drain.hpp"
#include "record/drain/facts.hpp"
#include "record/drain/trace_name.hpp"
#include "record/recorder/transport/membership.hpp"
#include "text/quantity.hpp"
#include "text/secrets.hpp"

namespace clwhy::recorder::own_collector {
namespace {

struct Request {
  os::Path output = {};  // absolute; empty if no recording was asked for
  trace::RecordingSettings settings;
  uint64_t pool_size = 2 << 20;
  const char* unreadable_variable = nullptr;
};
constinit Request request;

struct Collector {
  drain::Drain* drain = nullptr;
  std::atomic<bool> is_busy{}, finished{};
  // Twice the number of recorded threads, plus one while our own runs.
  std::atomic<uint32_t> threads{};
};
constinit Collector collector;

template <class Value, class Parse>
void read_variable(const char* name, Value& value, Parse parse) {
  const char* typed = getenv(name);
  if (!typed || !*typed) return;
  if (const auto parsed = parse(typed))
    value = *parsed;
  else
    request.unreadable_variable = name;
}

template <text::Dimension dimension>
std::optional<uint64_t> parse_amount(const char* typed) {
  const text::Quantity amount =
      text::read_quantity(typed, dimension, dimension == text::Dimension::bytes ? "" : "s");
  if (amount.problem != text::Quantity::Problem::none) return std::nullopt;
  return static_cast<uint64_t>(amount.value);
}

std::optional<bool> parse_switch(const char* typed) {
  const bool is_on = text::is_one_of(typed, "1 on yes true ");
  return is_on || text::is_one_of(typed, "0 off no false ") ? std::optional(is_on) : std::nullopt;
}

bool refuse_to_record(const char* subject, const char* problem) {
  char line[512];
  snprintf(line, sizeof line, "clwhy: not recording: %.300s: %s\n", subject, problem);
  std::replace_if(
      line, line + strlen(line) - 1, [](uint8_t c) { return c < ' ' || c == 0x7F; }, '?');
  os::write_error_output(line);
  return false;
}

// Each word has a NUL after it.
std::string_view masked_command_line() {
  static constinit char words[8192] = {};
  return {words, text::mask_secrets(os::own_command_line(words))};
}

// In a folder, a trace is named after its program and pid. A file that exists is never replaced,
// since a restarted service would wipe out the trace of its crash.
os::File create_own_trace(os::Path& path) {
  static constinit char stem[2 * sizeof path] = {};
  std::string_view name = request.output, program = masked_command_line().data();
  program.remove_prefix(program.rfind('/') + 1);
  if (name.ends_with(".clwhy")) name.remove_suffix(strlen(".clwhy"));
  if (name.ends_with('/') || os::status_of(request.output).kind == os::FileStatus::Kind::folder)
    snprintf(stem, sizeof stem, "%s/%.200s.%u", request.output, program.data(), os::process_id());
  else
    snprintf(stem, sizeof stem, "%.*s", static_cast<int>(name.size()), name.data());
  return drain::create_numbered_trace(stem, path);
}

void add_own_facts() {
  const auto add = [](std::string_view key, std::string_view value) {
    collector.drain->add_fact(key, value);
  };
  const std::string_view command_line = masked_command_line();
  for (const char* word = command_line.data(); word < command_line.end(); word += strlen(word) + 1)
    add("argument", word);
  drain::describe_run(request.settings, add);
  drain::describe_machine(add);
}

// Opens the trace anew each time, since the program may close any descriptor.
template <class Work>
bool with_trace(Work work) {
  while (collector.is_busy.exchange(true)) os::sleep_ns(100'000);
  const bool is_running = !collector.finished;
  if (is_running) {
    const os::File file =
        os::File::open(membership.pool.header().trace_path, os::File::Mode::write);
    collector.drain->use_file(file);
    work(*collector.drain, file ? 0 : errno);
  }
  collector.is_busy = false;
  return is_running;
}

void drain_once(drain::Drain& drain, int open_error) {
  trace::PoolHeader& header = membership.pool.header();
  if (open_error && !header.write_error) header.write_error = open_error;
  drain.pass();
  if (os::monotonic_ns() < membership.pool.window_end_ns()) return;
  drain.end({trace::run_end::How::still_running});
  collector.finished = true;
}

void* drain_while_threads_live(void*) {
  os::set_thread_name("clwhy-drain");
  trace::PoolHeader& header = membership.pool.header();
  for (uint32_t seen = 0;;) {
    os::wait_for_change(header.wanted, seen, drain::pass_interval_ns);
    seen = header.wanted;
    if (!with_trace(drain_once)) return nullptr;
    if (uint32_t only_us = 1; collector.threads.compare_exchange_strong(only_us, 0)) return nullptr;
  }
}

void finish(drain::RunEnd end) {
  if (!is_active()) return;
  const os::ThreadStateGuard guard;
  with_trace([end](drain::Drain& drain, int open_error) {
    drain_once(drain, open_error);
    if (!collector.finished.exchange(true)) drain.end(end);
  });
}

}  // namespace

void read_environment() {
  const char* output = os::trusted_variable("CLWHY_OUTPUT");
  if (!output || !*output) return;
  if (*output != '/' && os::resolve_path(".", request.output))
    strncat(request.output, "/", sizeof request.output - 1 - strlen(request.output));
  strncat(request.output, output, sizeof request.output - 1 - strlen(request.output));
  trace::RecordingSettings& asked = request.settings;
  read_variable("CLWHY_TIMING", asked.timing, drain::parse_timing);
  read_variable("CLWHY_CAPTURE", asked.capture, parse_switch);
  read_variable("CLWHY_CAPTURE_LIMIT", asked.capture_limit, parse_amount<text::Dimension::bytes>);
  read_variable("CLWHY_HASH_TRANSFERS", asked.hash_transfers, parse_switch);
  read_variable("CLWHY_DELAY", asked.delay_ns, parse_amount<text::Dimension::nanoseconds>);
  read_variable("CLWHY_DURATION", asked.duration_ns, parse_amount<text::Dimension::nanoseconds>);
  read_variable("CLWHY_BUFFER", request.pool_size, parse_amount<text::Dimension::bytes>);
}

bool start() {
  if (!*request.output) return false;
  if (request.unreadable_variable)
    return refuse_to_record(request.unreadable_variable, "cannot understand its value");
  drain::Pool& pool = membership.pool;
  const size_t size =
      std::clamp<uint64_t>(request.pool_size, drain::min_pool_size, drain::max_pool_size);
  void* memory = os::allocate_pages(sizeof(drain::Drain));
  if (!memory || !pool.create(size, request.settings))
    return refuse_to_record("no room for the trace buffer", strerror(errno));

  const os::File file = create_own_trace(pool.header().trace_path);
  int error = file ? 0 : errno;
  auto* drain = new (memory) drain::Drain(pool, nullptr);
  drain->use_file(file);
  if (error || (error = drain->begin())) {
    os::remove_file(pool.path());
    return refuse_to_record(request.output, strerror(error));
  }
  collector.drain = drain;
  add_own_facts();
  drain->pass();
  return true;
}

bool is_active() { return collector.drain; }
bool is_draining() { return (collector.threads & 1) && !collector.finished; }

void thread_started() {
  if (!is_active()) return;
  collector.threads += 2;
  if (collector.threads.fetch_or(1) & 1) return;
  if (!os::start_thread(drain_while_threads_live)) membership.abandoned = true;
}

void thread_ended() {
  if (is_active() && (collector.threads -= 2) == 1)
    os::announce_change(membership.pool.header().wanted);
}

void finish_after_destructors() {
  using How = trace::run_end::How;
  const auto with_status = [](int status, void*) { finish({How::exited, status & 0xFF}); };
  // A handler registered during exit runs after the destructors of all libraries. Only glibc has
  // such handlers, and tells them the status.
  if (is_active() && !os::on_process_exit(with_status)) finish({How::unknown});
}

bool forked_child() {
  if (!*request.output) return false;
  if (is_active()) os::free_pages(collector.drain, sizeof *collector.drain);
  new (&collector) Collector;
  membership.pool.unmap();
  membership.abandoned = false;
  return true;
}

}  // namespace clwhy::recorder::own_collector
