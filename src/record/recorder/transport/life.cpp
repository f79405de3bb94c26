// How processes and threads join the trace and leave it.
#include <cstring>

#include "os/memory.hpp"
#include "os/process.hpp"
#include "os/thread.hpp"
#include "record/recorder/support/spin_lock.hpp"
#include "record/recorder/support/system.hpp"
#include "record/recorder/transport/membership.hpp"
#include "record/recorder/transport/own_collector.hpp"
#include "record/recorder/transport/stream.hpp"
#include "text/secrets.hpp"

namespace clwhy::recorder {

static CLWHY_PER_THREAD bool has_thread_ended = false;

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
  static inline constinit os::ThreadKey exit_key_;
  static inline constinit bool inherited_objects_ = false;
};

// Runs when the library loads, or at the first call if that is earlier: later, the program may
// have cleared its environment.
void StreamLife::on_load() {
  if (loaded_.exchange(true)) return;
  const os::ThreadStateGuard guard;
  find_launcher();
  if (!membership.has_launcher) own_collector::read_environment();
  os::on_forked_child(on_forked_child);
  // Where thread-local variables are emulated, a later key frees them, and so after our last use.
  exit_key_.create(on_thread_exit);
}

Stream* StreamLife::start() {
  if (state_ == State::refused) return nullptr;
  const os::ThreadStateGuard guard;
  for (State seen = State::outside; !state_.compare_exchange_strong(seen, State::joining);
       seen = State::outside) {
    if (seen != State::joining) return seen == State::joined ? make_stream(false) : nullptr;
    if (!nap()) return nullptr;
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
  membership.pid = os::process_id();
  Stream* stream = make_stream(true);
  os::announce_change(header.wanted);  // the trace may have an end to undo, or a file to replace
  return stream;
}

bool StreamLife::find_pool() {
  if (!membership.has_launcher) return own_collector::start();
  if (!membership.pool || membership.pool.header().closed) return false;
  os::load_pages(&membership.pool.header(), membership.pool.size());
  return true;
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
  void* memory = os::allocate_pages(sizeof(Stream));
  if (!memory) {
    membership.pool.header().dropped_records++;
    return nullptr;
  }
  Stream& stream = *static_cast<Stream*>(memory);
  stream.id_ = ++membership.pool.header().streams;
  stream.ended_ = of_this_thread(has_thread_ended) || !exit_key_.set(&stream);
  if (!stream.ended_) own_collector::thread_started();
  if (starts_process) write_process(stream);
  char name[16] = "";
  os::get_thread_name(name);
  stream.write(Stream::first_reserved_slot, trace::Kind::thread, ticks(), {os::thread_id()},
               {{trace::thread::name, name, strlen(name)}});
  return current_stream() = &stream;
}

void StreamLife::write_process(Stream& stream) {
  // Not on the stack, which may be small. Only the joining thread comes here.
  static constinit os::Path path = {};
  static constinit char buffer[8192] = {};
  const std::string_view executable = os::own_executable_name(path);
  const size_t size = text::mask_secrets(os::own_command_line(buffer));
  const uint64_t now = ticks();
  stream.write(Stream::first_reserved_slot, trace::Kind::process, now,
               {membership.pid, os::parent_process_id(), sizeof(void*),
                static_cast<uint64_t>(settings().timing),
                inherited_objects_ || now < settings().window_begin, 0, 0},
               {{trace::process::executable, executable.data(), executable.size()},
                {trace::process::command_line, buffer, size ? size - 1 : 0}});
}

void StreamLife::on_thread_exit(void* value) {
  Stream& stream = *static_cast<Stream*>(value);
  // Other keys' destructors may still call OpenCL. Sanitizers leave in the fourth and last round.
  if (++stream.exit_rounds_ < 2) return void(exit_key_.set(value));
  const os::ThreadStateGuard guard;
  hooks::thread_exit(stream);
  stream.state_ = 0;
  stream.write(Stream::first_reserved_slot, trace::Kind::thread_end, ticks(), {});
  stream.seal_chunk();
  current_stream() = nullptr;
  of_this_thread(has_thread_ended) = true;
  os::free_pages(&stream, sizeof stream);
  own_collector::thread_ended();
}

void StreamLife::on_process_exit() {
  // A child made by a raw clone() has had no word of the fork.
  if (state_ != State::joined || membership.pid != os::process_id()) return;
  if (!system::is_exit_orderly()) return;
  const os::ThreadStateGuard guard;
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
  if (Stream* stream = std::exchange(current_stream(), nullptr)) {
    stream->cursor_ = stream->end_ = nullptr;
    stream->orphaned_ = true;
    exit_key_.set(nullptr);
  }
  if (own_collector::forked_child()) Stream::forget_stored_blobs();
  if (!had_joined) return;
  inherited_objects_ = true;
  hooks::forked_child();
}

Stream* start_stream() { return StreamLife::start(); }
void end_process() { StreamLife::on_process_exit(); }

namespace {
[[gnu::constructor]] void load_transport() { StreamLife::on_load(); }
[[gnu::destructor]] void unload_transport() { StreamLife::on_process_exit(); }
}  // namespace

}  // namespace clwhy::recorder
