#include "record/recorder/transport/own_collector.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "record/drain/drain.hpp"
#include "record/drain/facts.hpp"
#include "record/drain/settings.hpp"
#include "record/drain/trace_name.hpp"
#include "record/recorder/transport/membership.hpp"

namespace clwhy::recorder::own_collector {
namespace {

struct Request {
  drain::Path output = {};  // absolute; empty if no recording was asked for
  trace::RecordingSettings settings;
  uint64_t pool_size = 2 << 20;
  const char* unreadable_variable = nullptr;
};
constinit Request request;

struct Collector {
  drain::Drain* drain = nullptr;
  pthread_mutex_t draining = PTHREAD_MUTEX_INITIALIZER;
  std::atomic<bool> finished{};
  // Twice the number of recorded threads, plus one while our own runs.
  std::atomic<uint32_t> threads{};
};
constinit Collector collector;

template <class Value, class Parse>
void read_variable(const char* name, Value& value, Parse parse) {
  const char* text = getenv(name);
  if (!text || !*text) return;
  if (const auto parsed = parse(text))
    value = *parsed;
  else
    request.unreadable_variable = name;
}

std::optional<bool> parse_switch(const char* text) {
  for (const char* yes : {"1", "on", "yes", "true"})
    if (strcasecmp(text, yes) == 0) return true;
  for (const char* no : {"0", "off", "no", "false"})
    if (strcasecmp(text, no) == 0) return false;
  return std::nullopt;
}

bool refuse_to_record(const char* subject, const char* problem) {
  dprintf(STDERR_FILENO, "clwhy: not recording: %s: %s\n", subject, problem);
  return false;
}

// In a folder, a trace is named after its program and pid. A file that exists is never replaced,
// since a restarted service would wipe out the trace of its crash.
drain::Descriptor create_own_trace(drain::Path& path) {
  static constinit char stem[2 * sizeof path] = {};
  struct stat status {};
  std::string_view name = request.output;
  if (name.ends_with(".clwhy")) name.remove_suffix(strlen(".clwhy"));
  if (name.ends_with('/') || (stat(request.output, &status) == 0 && S_ISDIR(status.st_mode)))
    snprintf(stem, sizeof stem, "%s/%s.%d", request.output, program_invocation_short_name,
             getpid());
  else
    snprintf(stem, sizeof stem, "%.*s", static_cast<int>(name.size()), name.data());
  return drain::create_numbered_trace(stem, path);
}

void add_own_facts() {
  const auto add = [](std::string_view key, std::string_view value) {
    collector.drain->add_fact(key, value);
  };
  static constinit char words[8192] = {};
  const std::string_view command_line = drain::read_front("/proc/self/cmdline", words);
  for (const char* word = words; word < command_line.end(); word += strlen(word) + 1)
    add("argument", word);
  drain::describe_run(request.settings, add);
  drain::describe_machine(add);
}

// Opens the trace anew each time, since the program may close any descriptor.
template <class Work>
bool with_trace(Work work) {
  pthread_mutex_lock(&collector.draining);
  const bool is_running = !collector.finished;
  if (is_running) {
    const drain::Descriptor file = drain::open_file(membership.pool.header().trace_path, O_WRONLY);
    collector.drain->use_file(file);
    work(*collector.drain, file ? 0 : errno);
  }
  pthread_mutex_unlock(&collector.draining);
  return is_running;
}

void drain_once(drain::Drain& drain, int open_error) {
  trace::PoolHeader& header = membership.pool.header();
  if (open_error && !header.write_error) header.write_error = open_error;
  drain.pass();
  if (ticks() < settings().window_end) return;
  drain.end(trace::run_end::How::still_running, 0);
  collector.finished = true;
}

void* drain_while_threads_live(void*) {
  prctl(PR_SET_NAME, "clwhy-drain");
  trace::PoolHeader& header = membership.pool.header();
  for (uint32_t seen = 0;;) {
    drain::wait_for_change(header.wanted, seen, drain::pass_interval_ns);
    seen = header.wanted;
    if (!with_trace(drain_once)) return nullptr;
    if (uint32_t only_us = 1; collector.threads.compare_exchange_strong(only_us, 0)) return nullptr;
  }
}

void finish(int status, void*) {
  if (!is_active()) return;
  const Discreet discreet;
  with_trace([status](drain::Drain& drain, int open_error) {
    drain_once(drain, open_error);
    if (!collector.finished.exchange(true)) drain.end(trace::run_end::How::exited, status & 0xFF);
  });
}

}  // namespace

void read_environment() {
  const char* output = secure_getenv("CLWHY_OUTPUT");
  if (!output || !*output) return;
  if (*output != '/' && getcwd(request.output, sizeof request.output - 1))
    request.output[strlen(request.output)] = '/';
  strncat(request.output, output, sizeof request.output - 1 - strlen(request.output));
  trace::RecordingSettings& asked = request.settings;
  read_variable("CLWHY_TIMING", asked.timing, drain::parse_timing);
  read_variable("CLWHY_CAPTURE", asked.capture, parse_switch);
  read_variable("CLWHY_CAPTURE_LIMIT", asked.capture_limit, drain::parse_bytes);
  read_variable("CLWHY_HASH_TRANSFERS", asked.hash_transfers, parse_switch);
  read_variable("CLWHY_DELAY", asked.delay_ns, drain::parse_duration_ns);
  read_variable("CLWHY_DURATION", asked.duration_ns, drain::parse_duration_ns);
  read_variable("CLWHY_BUFFER", request.pool_size, drain::parse_bytes);
}

bool start() {
  if (!*request.output) return false;
  if (request.unreadable_variable)
    return refuse_to_record(request.unreadable_variable, "cannot understand its value");
  drain::Pool& pool = membership.pool;
  const size_t size =
      std::clamp<uint64_t>(request.pool_size, drain::min_pool_size, drain::max_pool_size);
  void* memory = mmap(nullptr, sizeof(drain::Drain), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || !pool.create(size, request.settings))
    return refuse_to_record("no room for the trace buffer", strerror(errno));

  const drain::Descriptor file = create_own_trace(pool.header().trace_path);
  int error = file ? 0 : errno;
  auto* drain = new (memory) drain::Drain(pool, nullptr);
  drain->use_file(file);
  if (error || (error = drain->begin())) {
    unlink(pool.path());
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
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, nullptr, drain_while_threads_live, nullptr) == 0)
    pthread_detach(thread);
  else
    membership.abandoned = true;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void thread_ended() {
  if (is_active() && (collector.threads -= 2) == 1)
    drain::announce_change(membership.pool.header().wanted);
}

void finish_after_destructors() {
  // A handler registered during exit runs after the destructors of all libraries.
  if (is_active() && on_exit(finish, nullptr) != 0) finish(0, nullptr);
}

void forked_child() {
  if (!*request.output) return;
  if (is_active()) munmap(collector.drain, sizeof *collector.drain);
  new (&collector) Collector;
  membership.pool.unmap();
  membership.abandoned = false;
  forget_stored_blobs();
}

}  // namespace clwhy::recorder::own_collector
