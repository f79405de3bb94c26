#include "record/collect/recording.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "os/memory.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"
#include "record/collect/hints.hpp"
#include "record/collect/injection.hpp"
#include "record/collect/inventory.hpp"
#include "record/collect/recovery.hpp"
#include "record/drain/facts.hpp"
#include "text/secrets.hpp"
#include "text/words.hpp"
#include "trace/file.hpp"

namespace clwhy::collect {
namespace {

using How = trace::run_end::How;

constexpr uint64_t shortest_interval_ns = 5'000'000;
// Most children that outlive their parent do so briefly, and then belong in the summary.
constexpr uint64_t wait_for_descendants_ns = 2'000'000'000;

}  // namespace

void print_message(std::string_view message) {
  fputs(("clwhy: " + text::printable(message) + "\n").c_str(), stderr);
}

Recording::OwnedPool::~OwnedPool() {
  if (*this && header().collector_pid == os::process_id()) {
    header().closed = true;
    os::remove_file(path());
  }
  unmap();
}

Recording::Recording(const RunOptions& options, drain::Compressor* compressor)
    : program_file_(find_program(options.command.at(0))),
      hang_watch_(options.settings.hang_after_ns) {
  const std::string recorder = find_recorder();
  sweep_abandoned_pools();
  pool_file_ = pool_.create(options.buffer_size, options.settings);
  if (!pool_file_) os::fail("no room for the trace buffer (CLWHY_POOL_DIR names a folder for it)");
  os::keep_from_children(&pool_.header(), pool_.size());  // they would keep the collector's lock
  trace_.emplace(options.output, program_file_, options.command);
  try {
    start(options, recorder, compressor);
  } catch (...) {
    trace_->discard();
    throw;
  }
}

void Recording::start(const RunOptions& options, const std::string& recorder,
                      drain::Compressor* compressor) {
  note_trace_path();
  drain_ = std::make_unique<drain::Drain>(pool_, compressor, &hang_watch_);
  drain_->use_file(trace_->file());
  if (const int error = drain_->begin())
    os::fail("cannot write the trace to " + trace_->path(), error);

  const auto add = [this](std::string_view key, std::string_view value) {
    drain_->add_fact(key, value);
  };
  for (const std::string& word : text::masked(options.command)) add("argument", word);
  drain::describe_run(options.settings, add);
  drain::describe_machine(add);
  describe_installation(add);
  drain_->pass();
  pool_.serve();
  try {
    program_.emplace(program_file_, options.command, recording_environment(recorder, pool_),
                     recorder, pool_.header().wanted);
  } catch (const std::system_error& error) {
    explain_failed_start(options.command[0], program_file_, error.code().value());
  }
}

// For recovery: the trace, and after its NUL the trace that it is yet to replace.
void Recording::note_trace_path() {
  auto& noted = pool_.header().trace_path;
  snprintf(noted, sizeof noted - 1, "%s%c%s%c", os::real_path(trace_->path()).c_str(), 0,
           os::real_path(trace_->old_trace()).c_str(), 0);
}

std::string Recording::trace_path() const {
  const std::lock_guard lock(draining_);
  return trace_->path();
}

void Recording::replace_old_file() {
  if (!trace_->is_pending()) return;
  // A shell or the dynamic linker may find out only after exec that there is nothing to run.
  const bool never_ran = saw_no_call() && end_.how == How::exited &&
                         (end_.code == not_runnable || end_.code == not_found);
  old_file_notice_ = never_ran ? trace_->discard() : trace_->replace_old();
  note_trace_path();
}

void Recording::drain_once() {
  if (!saw_no_call() && !trace_->old_trace().empty()) replace_old_file();
  drain_->reap(pool_file_);
  drain_->pass();
}

// True once the program has ended.
bool Recording::check_program() {
  const std::optional<os::Ending> ending = program_->check();
  if (ending && end_.how == How::still_running)
    end_ = {ending->how == os::Ending::How::signalled ? How::signalled : How::exited, ending->code,
            trace::read_ticks(pool_.header().tick_source), ending->system_status};
  return ending.has_value();
}

// Once the program has ended. Those that stay are left to a process in the background, if we can
// fork one.
bool Recording::waits_for_descendants() {
  if (!pool_.has_descendants(pool_file_)) return false;
  if (!patient_until_ns_) patient_until_ns_ = os::monotonic_ns() + wait_for_descendants_ns;
  if (os::monotonic_ns() < patient_until_ns_) return true;
  if (os::can_fork() || program_->has_had_interrupt()) return false;
  if (!std::exchange(has_announced_wait_, true))
    print_message(
        "the program left processes running. They are recorded until they end; Ctrl-C stops that.");
  return true;
}

void Recording::drain_to_end(const std::function<void()>& on_hang) {
  trace::PoolHeader& header = pool_.header();
  const uint64_t hang_after_ns = header.settings.hang_after_ns;
  uint64_t interval_ns =
      hang_after_ns ? std::clamp(hang_after_ns / 8, shortest_interval_ns, drain::pass_interval_ns)
                    : drain::pass_interval_ns;
  const uint64_t deadline_ns = pool_.window_end_ns();
  for (uint64_t counted_ns = os::monotonic_ns(); counted_ns < deadline_ns;) {
    const uint32_t seen = header.wanted;
    if (check_program()) {
      if (!waits_for_descendants()) break;
      interval_ns = shortest_interval_ns;
    }
    os::wait_for_change(header.wanted, seen, std::min(interval_ns, deadline_ns - counted_ns));

    std::unique_lock lock(draining_);
    drain_once();
    // Time during which we were stopped along with the program (Ctrl-Z) is no hang.
    const uint64_t now = os::monotonic_ns();
    const uint64_t elapsed_ns = std::min(now - std::exchange(counted_ns, now), 2 * interval_ns);
    const bool is_stuck = hang_watch_.advance(elapsed_ns, pool_file_);
    if (is_stuck) drain_->mark_time();
    lock.unlock();
    if (is_stuck) on_hang();
    if (after_pass) after_pass();
  }

  const std::lock_guard lock(draining_);
  if (const std::string hint = obstacle(); !hint.empty()) drain_->add_fact("hint", hint);
  replace_old_file();
  end_trace(pool_.has_descendants(pool_file_));
  if (end_.how != How::still_running) wait_for_exit();
  os::survive_failed_writes();  // a closed stderr must not become our exit status
  if (!old_file_notice_.empty()) print_message(old_file_notice_);
  if (header.write_error)
    print_message(trace_->path() + " is incomplete: " + strerror(header.write_error));
}

bool Recording::has_writer() const {
  return drain_->reap(pool_file_) && drain_->has_running_writer();
}

// While descendants live, the end is one that a later call undoes. Until then the trace is whole.
void Recording::end_trace(bool has_descendants) {
  const bool is_wanted = has_descendants && !window_is_over();
  const bool may_go_on = is_wanted && trace_->file().has_name() && os::can_fork();
  const uint32_t processes = pool_.header().processes;
  const bool is_cut = has_writer() ? is_wanted : is_wanted && !may_go_on;
  drain_->end(end_, may_go_on,
              is_cut ? "a process that the program started was still running" : "");
  if (!is_cut) pool_.header().ended_after = processes + 1;
  has_ended_ = true;
  trace_->file().unlock();
}

std::string Recording::absolute_trace_path() const {
  const std::lock_guard lock(draining_);
  return pool_.header().trace_path;
}

bool Recording::drop_front(const std::string& path, uint64_t place, std::string_view beginning) {
  using Mode = os::File::Mode;
  trace::PoolHeader& header = pool_.header();
  const std::string draft_path = draft_of(path, header.run);
  const os::Stream old = os::open_stream(path);
  if (old) setvbuf(old.get(), nullptr, _IONBF, 0);
  if (!old || fseeko(old.get(), static_cast<off_t>(place), SEEK_SET) != 0) return false;
  os::File draft = os::File::open(draft_path.c_str(), Mode::create_new);
  if (!draft) os::fail("cannot write " + draft_path);
  const std::unique_ptr<const char, bool (*)(const char*)> remove_draft(draft_path.c_str(),
                                                                        os::remove_file);
  draft.lock();
  const auto write = [&](std::string_view bytes) {
    if (!draft.write(bytes)) os::fail("cannot write " + draft_path);
  };
  std::string block(1 << 16, '\0');
  const auto copy_until = [&](uint64_t end) {
    for (size_t size = 0; place < end; place += size) {
      size = fread(block.data(), 1, std::min<uint64_t>(block.size(), end - place), old.get());
      if (!size) os::fail("cannot read " + path, EIO);
      write({block.data(), size});
    }
  };
  const trace::FileHeader front{.version = trace::format_version, .run = header.run};
  write({reinterpret_cast<const char*>(&front), sizeof front});
  write(beginning);
  std::unique_lock lock(draining_);
  const uint64_t end_so_far = header.file_end;
  lock.unlock();
  copy_until(end_so_far);

  lock.lock();
  if (has_ended_ || path != header.trace_path || run_of_trace(path) != header.run) return false;
  copy_until(header.file_end);
  // In this order: recovery leaves a file alone that is shorter than the pool says.
  if (!os::move_file(draft_path.c_str(), path.c_str())) os::fail("cannot replace " + path);
  header.file_end = draft.size();
  trace_->adopt(std::move(draft));
  drain_->undo_end();
  return true;
}

std::string Recording::obstacle() const {
  return saw_no_call() ? obstacle_to_recording(program_file_, pool_.header().foreign_clock) : "";
}

int Recording::wait_for_exit() {
  while (program_) {
    const uint32_t seen = pool_.header().wanted;
    if (check_program()) {
      was_interrupted_ = program_->was_interrupted();
      program_.reset();
    } else {
      os::wait_for_change(pool_.header().wanted, seen, drain::pass_interval_ns);
    }
  }
  if (end_.system_status) return static_cast<int>(end_.system_status);
  return end_.how == How::signalled ? 128 + end_.code : end_.code;
}

int Recording::leave(const std::function<void(const std::string&)>& on_finished) {
  const int status = wait_for_exit();
  if (!pool_.header().closed) {
    os::keep_from_children(&pool_.header(), pool_.size(), false);
    const uint32_t collector = os::fork_into_background();
    if (!collector) {
      record_descendants(on_finished);
      std::_Exit(0);
    }
    pool_.header().collector_pid = collector;
    print_message("the program left processes running. Their OpenCL calls go into " +
                  trace_->path() + " until they end; `kill " + std::to_string(collector) +
                  "` stops that.");
  }
  if (was_interrupted_) os::die_of(end_.code);
  return status;
}

void Recording::record_descendants(const std::function<void(const std::string&)>& on_finished) {
  trace::PoolHeader& header = pool_.header();
  const std::string path = os::real_path(trace_->path());
  os::change_folder("/");
  pool_.serve();
  for (;;) {
    const uint32_t seen = header.wanted;
    std::unique_lock lock(draining_);
    const bool goes_on =
        pool_.has_descendants(pool_file_) && !window_is_over() && trace_->file().has_name();
    if (has_ended_ && header.ended_after != header.processes + 1) {
      has_ended_ = false;
      trace_->file().lock();
      drain_->undo_end();
    }
    if (!has_ended_) drain_once();
    if (!has_ended_ && !(goes_on && has_writer())) {
      end_.ticks = 0;
      end_trace(goes_on);
      try {
        if (on_finished && run_of_trace(path) == header.run) on_finished(path);
      } catch (const std::exception&) {  // nobody is there to tell, and the trace is whole without
      }
    }
    if (!goes_on) return drain_->close();
    const bool is_open = !has_ended_;
    lock.unlock();
    if (is_open && after_pass) after_pass();
    os::wait_for_change(header.wanted, seen, drain::pass_interval_ns);
  }
}

}  // namespace clwhy::collect
