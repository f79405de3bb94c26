#include "record/collect/recording.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>

#include "record/collect/failure.hpp"
#include "record/collect/files.hpp"
#include "record/collect/hints.hpp"
#include "record/collect/injection.hpp"
#include "record/collect/inventory.hpp"
#include "record/collect/recovery.hpp"
#include "record/drain/facts.hpp"

namespace clwhy::collect {
namespace {

constexpr uint64_t shortest_interval_ns = 5'000'000;

}  // namespace

Recording::OwnedPool::~OwnedPool() {
  if (*this && header().processes == 0) unlink(path());
  unmap();
}

Recording::Recording(const RunOptions& options, drain::Compressor* compressor)
    : program_file_(find_program(options.command.at(0))),
      hang_watch_(options.settings.hang_after_ns) {
  const std::string recorder = find_recorder();
  sweep_abandoned_pools();
  pool_file_ = pool_.create(options.buffer_size, options.settings);
  if (!pool_file_) fail("no room for the trace buffer (CLWHY_POOL_DIR names a folder for it)");
  madvise(&pool_.header(), pool_.size(), MADV_DONTFORK);  // a child would keep the collector's lock
  trace_ = create_trace_file(options.output, program_file_);
  try {
    start(options, recorder, compressor);
  } catch (...) {
    if (is_regular_file(trace_.path)) unlink(trace_.path.c_str());
    throw;
  }
}

void Recording::start(const RunOptions& options, const std::string& recorder,
                      drain::Compressor* compressor) {
  trace::PoolHeader& header = pool_.header();
  snprintf(header.trace_path, sizeof header.trace_path, "%s", real_path(trace_.path).c_str());
  drain_ = std::make_unique<drain::Drain>(pool_, compressor, &hang_watch_);
  drain_->use_file(trace_.descriptor);
  if (const int error = drain_->begin()) fail("cannot write the trace to " + trace_.path, error);

  const auto add = [this](std::string_view key, std::string_view value) {
    drain_->add_fact(key, value);
  };
  for (const std::string& word : options.command) add("argument", word);
  drain::describe_run(options.settings, add);
  drain::describe_machine(add);
  describe_installation(add);
  drain_->pass();
  program_.emplace(program_file_, options.command, recording_environment(recorder, pool_.path()),
                   header.wanted);
}

void Recording::drain_to_end(const std::function<void()>& on_hang) {
  const trace::PoolHeader& header = pool_.header();
  const trace::RecordingSettings settings = header.settings;
  const uint64_t window_end_ns = settings.duration_ns
                                     ? header.start.ns + settings.delay_ns + settings.duration_ns
                                     : UINT64_MAX;
  for (uint64_t counted_ns = trace::monotonic_ns();;) {
    const uint32_t seen = header.wanted;
    if (const auto ending = program_->check()) return finish(*ending);
    if (trace::monotonic_ns() >= window_end_ns)
      return finish({trace::run_end::How::still_running, 0});
    const uint64_t interval_ns = sleep_until_wanted(seen, window_end_ns);

    std::unique_lock lock(draining_);
    drain_->reap(pool_file_);
    drain_->pass();
    // Time during which we were stopped along with the program (Ctrl-Z) is no hang.
    const uint64_t now = trace::monotonic_ns();
    const uint64_t elapsed_ns = std::min(now - std::exchange(counted_ns, now), 2 * interval_ns);
    if (!hang_watch_.advance(elapsed_ns, pool_file_)) continue;
    drain_->mark_time();
    lock.unlock();
    on_hang();
  }
}

uint64_t Recording::sleep_until_wanted(uint32_t seen, uint64_t window_end_ns) {
  const uint64_t hang_after_ns = pool_.header().settings.hang_after_ns;
  const uint64_t interval_ns =
      hang_after_ns ? std::clamp(hang_after_ns / 8, shortest_interval_ns, drain::pass_interval_ns)
                    : drain::pass_interval_ns;
  const uint64_t left_ns = window_end_ns - std::min(window_end_ns, trace::monotonic_ns());
  drain::wait_for_change(pool_.header().wanted, seen, std::min(interval_ns, left_ns));
  return interval_ns;
}

void Recording::add_notes(std::string_view records) {
  const std::lock_guard lock(draining_);
  if (drain_) drain_->write_notes(records);
}

void Recording::finish(Ending ending) {
  const std::lock_guard lock(draining_);
  const bool is_over = ending.how != trace::run_end::How::still_running;
  if (is_over && drain_->reap(pool_file_) && drain_->has_running_writer())
    drain_->add_loss(0, "a process that uses OpenCL was still running when the program ended");
  if (const std::string hint = obstacle(); !hint.empty()) drain_->add_fact("hint", hint);
  drain_->end(ending.how, ending.code);
  drain_.reset();
  trace_.descriptor = drain::Descriptor();
  if (is_over) wait_for_exit();
}

std::string Recording::obstacle() const {
  return saw_no_call() ? obstacle_to_recording(program_file_, pool_.header().foreign_clock) : "";
}

int Recording::wait_for_exit() {
  while (program_) {
    const uint32_t seen = pool_.header().wanted;
    if (const auto ending = program_->check()) {
      exit_status_ = ending->exit_status();
      program_.reset();
    } else {
      drain::wait_for_change(pool_.header().wanted, seen, drain::pass_interval_ns);
    }
  }
  return exit_status_;
}

}  // namespace clwhy::collect
