// How processes and threads join the trace and leave it.
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstdio>
#include <cstdlib>

#include "record/recorder/transport/membership.hpp"
#include "record/recorder/transport/own_collector.hpp"

namespace clwhy::recorder {

constinit Settings current_settings = {};
constinit thread_local Stream* current_stream = nullptr;
constinit Membership membership;

class StreamLife {
 public:
  static Stream* start();
  static void on_load();
  static void on_process_exit();

 private:
  enum class State { outside, joining, joined, refused };

  static Stream* join();
  static bool find_pool();
  static void adopt_settings();
  static Stream* make_stream(bool starts_process);
  static void write_process(Stream& stream);
  static void on_thread_exit(void* stream);
  static void on_forked_child();

  static inline constinit std::atomic<State> state_{State::outside};
  static inline constinit std::atomic<bool> loaded_{false};
  static inline constinit drain::Path pool_path_ = {};
  static inline constinit pthread_key_t exit_key_ = {};
  static inline constinit bool has_exit_key_ = false, inherited_objects_ = false;
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool thread_ended_ =
      false;
};

// Runs when the library loads, or at the first call if that is earlier: later, the program may
// have cleared its environment.
void StreamLife::on_load() {
  if (loaded_.exchange(true)) return;
  const Discreet discreet;
  if (const char* path = getenv(trace::pool_variable))
    snprintf(pool_path_, sizeof pool_path_, "%s", path);
  else
    own_collector::read_environment();
  pthread_atfork(nullptr, nullptr, on_forked_child);
}

Stream* StreamLife::start() {
  if (state_ == State::refused) return nullptr;
  const Discreet discreet;
  for (State seen = State::outside; !state_.compare_exchange_strong(seen, State::joining);
       seen = State::outside) {
    if (seen != State::joining) return seen == State::joined ? make_stream(false) : nullptr;
    sched_yield();
  }
  Stream* stream = join();
  state_ = stream ? State::joined : State::refused;
  return stream;
}

Stream* StreamLife::join() {
  on_load();
  if (!find_pool()) return nullptr;
  trace::PoolHeader& header = membership.pool.header();
  if (header.tick_source != trace::TickSource::monotonic &&
      header.tick_source != trace::native_counter) {
    header.foreign_clock = true;
    return nullptr;
  }
  adopt_settings();
  const uint32_t process = ++header.processes;
  const bool holds_lock = membership.pool.hold_life_lock(process, own_collector::is_active());
  membership.owner =
      process << trace::Chunk::process_shift | (holds_lock ? trace::Chunk::holds_lock : 0);
  membership.pid = getpid();
  if (!has_exit_key_) has_exit_key_ = pthread_key_create(&exit_key_, on_thread_exit) == 0;
  return make_stream(true);
}

bool StreamLife::find_pool() {
  if (!*pool_path_) return own_collector::start();
  if (!membership.pool) membership.pool.open(pool_path_);
  return membership.pool && !membership.pool.header().closed;
}

void StreamLife::adopt_settings() {
  const trace::PoolHeader& header = membership.pool.header();
  const trace::RecordingSettings& asked = header.settings;
  const Ratio ns_per_tick = Ratio::from_bits_of(header.ns_per_tick);
  current_settings = {.tick_source = header.tick_source,
                      .timing = asked.timing,
                      .capture = asked.capture,
                      .hash_transfers = asked.hash_transfers,
                      .ns_per_tick = ns_per_tick,
                      .ticks_per_ns = ns_per_tick.inverse(),
                      .window_end = UINT64_MAX,
                      .hang_after_ns = asked.hang_after_ns};
  if (asked.delay_ns)
    current_settings.window_begin = header.start.ticks + ns_to_ticks(asked.delay_ns);
  if (asked.duration_ns)
    current_settings.window_end =
        header.start.ticks + ns_to_ticks(asked.delay_ns + asked.duration_ns);
}

Stream* StreamLife::make_stream(bool starts_process) {
  // Zero pages are a fresh stream, and cost memory only for the slots that get used.
  void* memory =
      mmap(nullptr, sizeof(Stream), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    membership.pool.header().dropped_records++;
    return nullptr;
  }
  Stream& stream = *static_cast<Stream*>(memory);
  stream.id_ = ++membership.pool.header().streams;
  stream.ended_ = thread_ended_ || !has_exit_key_ || pthread_setspecific(exit_key_, &stream) != 0;
  if (!stream.ended_) own_collector::thread_started();
  if (starts_process) write_process(stream);
  char name[16] = "";
  prctl(PR_GET_NAME, name);
  stream.write(Stream::first_reserved_slot, trace::Kind::thread, ticks(),
               {static_cast<uint64_t>(syscall(SYS_gettid))},
               {{trace::thread::name, name, strlen(name)}});
  return current_stream = &stream;
}

void StreamLife::write_process(Stream& stream) {
  // Not on the stack, which may be small. Only the joining thread comes here.
  static constinit drain::Path executable = {};
  static constinit char words[8192] = {};
  const ssize_t size = readlink(drain::own_executable(), executable, sizeof executable);
  std::string_view command_line = drain::read_front("/proc/self/cmdline", words);
  if (command_line.ends_with('\0')) command_line.remove_suffix(1);
  const uint64_t now = ticks();
  stream.write(Stream::first_reserved_slot, trace::Kind::process, now,
               {membership.pid, static_cast<uint64_t>(getppid()), sizeof(void*),
                static_cast<uint64_t>(settings().timing),
                inherited_objects_ || now < settings().window_begin, 0, 0},
               {{trace::process::executable, executable, size > 0 ? static_cast<size_t>(size) : 0},
                {trace::process::command_line, command_line.data(), command_line.size()}});
}

void StreamLife::on_thread_exit(void* value) {
  Stream& stream = *static_cast<Stream*>(value);
  // Other keys' destructors may still call OpenCL. Sanitizers leave in the fourth and last round.
  if (++stream.exit_rounds_ < 2) return void(pthread_setspecific(exit_key_, value));
  const Discreet discreet;
  hooks::thread_exit(stream);
  stream.state_ = 0;
  stream.write(Stream::first_reserved_slot, trace::Kind::thread_end, ticks(), {});
  stream.seal_chunk();
  current_stream = nullptr;
  thread_ended_ = true;
  munmap(&stream, sizeof stream);
  own_collector::thread_ended();
}

void StreamLife::on_process_exit() {
  // A child made by a raw clone() has had no word of the fork.
  if (state_ != State::joined || membership.pid != static_cast<uint32_t>(getpid())) return;
  const Discreet discreet;
  if (Stream* stream = this_stream()) {
    hooks::process_exit(*stream);
    stream->write(Stream::first_reserved_slot, trace::Kind::process_end, ticks(), {});
  }
  own_collector::finish_after_destructors();
}

void StreamLife::on_forked_child() {
  if (state_ == State::refused) return;
  const bool had_joined = state_.exchange(State::outside) == State::joined;
  // The fork may have come from within a call, whose return must not land in the parent's chunk.
  if (Stream* stream = std::exchange(current_stream, nullptr)) {
    stream->cursor_ = stream->end_ = nullptr;
    stream->orphaned_ = true;
    if (has_exit_key_) pthread_setspecific(exit_key_, nullptr);
  }
  own_collector::forked_child();
  if (!had_joined) return;
  inherited_objects_ = true;
  hooks::forked_child();
}

Stream* start_stream() { return StreamLife::start(); }

namespace {
[[gnu::constructor]] void load_transport() { StreamLife::on_load(); }
[[gnu::destructor]] void unload_transport() { StreamLife::on_process_exit(); }
}  // namespace

}  // namespace clwhy::recorder
