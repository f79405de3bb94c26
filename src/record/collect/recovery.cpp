#include "record/collect/recovery.hpp"

#include <cstring>
#include <ctime>
#include <memory>

#include "os/clock.hpp"
#include "os/memory.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "record/collect/trace_file.hpp"
#include "record/drain/drain.hpp"

namespace clwhy::collect {
namespace {

// Long enough to recover a trace that has been moved, which its pool cannot find.
constexpr time_t homeless_pool_seconds = 3600;

std::vector<std::string> all_pools() {
  std::vector<std::string> pools;
  for (const char* folder : drain::pool_folders())
    for (const std::string& path : os::list_folder(folder ? folder : ""))
      if (os::name_of(path).starts_with(drain::pool_name_prefix)) pools.push_back(path);
  return pools;
}

class FoundPool {
 public:
  explicit FoundPool(const std::string& path) : status_(os::status_of(path.c_str(), false)) {
    if (status_.kind != os::FileStatus::Kind::regular) return;
    if (!status_.is_mine && !os::is_administrator()) return;
    lock_ = os::File::open(path.c_str(), os::File::Mode::update);
    file_ = pool_.open(path.c_str());
  }
  FoundPool(const FoundPool&) = delete;
  ~FoundPool() { pool_.unmap(); }

  // False while its collector lives. A waiting recorder, or a child between fork and exec, may hold
  // the lock for a moment; and a collector in the background may be about to finish.
  bool take_over(int attempts) {
    while (lock_ && !lock_.try_lock()) {
      if (--attempts == 0) return false;
      if (pool_) os::announce_change(pool_.header().wanted);
      os::sleep_ns(10'000'000);
    }
    return true;
  }

  bool is_mine() const { return lock_ && status_.is_mine; }
  bool is_old() const { return time(nullptr) - status_.modified > homeless_pool_seconds; }
  uint32_t run() const { return pool_ ? pool_.header().run : 0; }
  bool has_ended() const { return pool_.header().ended_after == pool_.header().processes + 1; }
  std::string trace_path() const { return noted_path(0); }
  std::string trace_to_replace() const { return noted_path(trace_path().size() + 1); }

  Recovery drain_into(const std::string& trace_path) {
    const trace::PoolHeader& header = pool_.header();
    if (!lock_.has_name()) return Recovery::no_pool;  // its collector has just finished
    os::remove_file(draft_of(this->trace_path(), header.run).c_str());
    if (has_ended()) {
      os::remove_file(pool_.path());
      return Recovery::no_pool;
    }
    const os::File trace = os::File::open(trace_path.c_str(), os::File::Mode::write);
    if (!trace)
      os::fail("cannot add the records that were left in " + std::string(pool_.path()) + " to " +
               trace_path);
    // A copy that was taken earlier, or cut short, would leave a hole.
    if (trace.size() < header.file_end) return Recovery::no_pool;
    const auto drain = std::make_unique<drain::Drain>(pool_, nullptr);
    drain->use_file(trace);
    drain->take_over();
    const bool program_lives = drain->reap(file_);
    drain->pass();
    if (program_lives) return Recovery::program_lives;
    drain->end({trace::run_end::How::unknown}, false,
               "the recording was cut off, so how the program ended is unknown");
    return Recovery::recovered;
  }

 private:
  std::string noted_path(size_t at) const {
    if (!pool_ || at >= sizeof pool_.header().trace_path) return "";
    const char* path = pool_.header().trace_path + at;
    return {path, strnlen(path, sizeof pool_.header().trace_path - at)};
  }

  os::FileStatus status_;
  os::File lock_, file_;
  drain::Pool pool_;
};

}  // namespace

const char* describe(Recovery outcome) {
  switch (outcome) {
    case Recovery::being_recorded: return "it is still being recorded";
    case Recovery::program_lives: return "it has the records so far; the program is still running";
    case Recovery::recovered: return "recovered the records that were left in shared memory";
    default: return "nothing was left to recover on this machine";
  }
}

Recovery recover(const std::string& trace_path) {
  const std::vector<std::string> pools = all_pools();
  // A run may have been killed before its trace took the place of this one.
  for (const std::string& path : pools) {
    FoundPool pool(path);
    const std::string old = pool.trace_to_replace();
    if (pool.is_mine() && os::is_same_file(old, trace_path) && pool.take_over(20) &&
        old == pool.trace_to_replace() && run_of_trace(pool.trace_path()) == pool.run())
      os::move_file(pool.trace_path().c_str(), old.c_str());
  }
  const uint32_t run = run_of_trace(trace_path).value_or(0);
  for (const std::string& path : pools)
    if (FoundPool pool(path); run && pool.run() == run)
      return pool.take_over(30) ? pool.drain_into(trace_path) : Recovery::being_recorded;
  return Recovery::no_pool;
}

bool is_being_recorded(const std::string& trace_path) {
  // Twice, since `--keep-last` may replace the file just after it is opened.
  for (int attempt = 0; attempt < 2; attempt++)
    if (const os::File file = os::File::open(trace_path.c_str(), os::File::Mode::read);
        file && !file.try_lock(os::File::Lock::shared))
      return true;
  // A recorder without a collector locks only its pool.
  const uint32_t run = run_of_trace(trace_path).value_or(0);
  for (const std::string& path : all_pools())
    if (FoundPool pool(path); run && pool.run() == run)
      return !pool.has_ended() && !pool.take_over(1);
  return false;
}

void sweep_abandoned_pools() {
  for (const std::string& path : all_pools()) {
    FoundPool pool(path);
    if (!pool.is_mine() || !pool.take_over(1)) continue;
    const std::string trace_path = pool.trace_path();
    const uint32_t run = run_of_trace(trace_path).value_or(0);
    if (run && run == pool.run() && os::may(os::Access::write, trace_path.c_str()) &&
        pool.drain_into(trace_path) != Recovery::no_pool)
      continue;
    const bool was_replaced = run && run != pool.run();
    if (was_replaced || pool.is_old()) os::remove_file(path.c_str());
  }
}

}  // namespace clwhy::collect
