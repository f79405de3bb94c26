#include "record/collect/recovery.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <memory>

#include "record/collect/failure.hpp"
#include "record/collect/files.hpp"
#include "record/drain/drain.hpp"

namespace clwhy::collect {
namespace {

// Long enough to recover a trace that has been moved, which its pool cannot find.
constexpr time_t homeless_pool_seconds = 3600;

// Zero if the file is no trace that this version could add to.
uint32_t run_of_trace(const std::string& path) {
  char front[sizeof(trace::FileHeader) + 1];
  trace::FileHeader header;
  if (!is_regular_file(path) || drain::read_front(path.c_str(), front).size() != sizeof header ||
      std::memcmp(front, &header, offsetof(trace::FileHeader, run)) != 0)
    return 0;
  std::memcpy(&header, front, sizeof header);
  return header.run;
}

// A waiting recorder, or a child between fork and exec, may hold the lock for a moment.
bool take_collectors_lock(const drain::Descriptor& pool_file, int attempts) {
  while (flock(pool_file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (--attempts == 0) return false;
    usleep(10'000);
  }
  return true;
}

class AbandonedPool {
 public:
  AbandonedPool(const std::string& path, int lock_attempts) {
    if (lstat(path.c_str(), &status_) != 0 || !S_ISREG(status_.st_mode)) return;
    if (status_.st_uid != geteuid() && geteuid() != 0) return;
    const drain::Descriptor lock = drain::open_file(path.c_str(), O_RDWR | O_NOFOLLOW);
    is_in_use_ = lock && !take_collectors_lock(lock, lock_attempts);
    if (!lock || is_in_use_) return;
    lock_ = drain::Descriptor(fcntl(lock.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    file_ = pool_.open(path.c_str());
  }
  AbandonedPool(const AbandonedPool&) = delete;
  ~AbandonedPool() { pool_.unmap(); }

  bool is_in_use() const { return is_in_use_; }
  bool is_ours() const { return lock_ && status_.st_uid == geteuid(); }
  bool is_old() const { return time(nullptr) - status_.st_mtime > homeless_pool_seconds; }
  uint32_t run() const { return pool_ ? pool_.header().run : 0; }
  std::string trace_path() const {
    const char* path = pool_ ? pool_.header().trace_path : "";
    return {path, strnlen(path, sizeof pool_.header().trace_path)};
  }

  Recovery drain_into(const std::string& trace_path) {
    const drain::Descriptor trace = drain::open_file(trace_path.c_str(), O_WRONLY);
    if (!trace)
      fail("cannot add the records that were left in " + std::string(pool_.path()) + " to " +
           trace_path);
    // A copy that was taken earlier, or cut short, would leave a hole.
    if (static_cast<uint64_t>(lseek(trace.get(), 0, SEEK_END)) < pool_.header().file_end)
      return Recovery::no_pool;
    const auto drain = std::make_unique<drain::Drain>(pool_, nullptr);
    drain->use_file(trace);
    drain->take_over();
    if (drain->reap(file_)) {
      drain->pass();
      return Recovery::program_lives;
    }
    drain->pass();
    drain->add_loss(0, "the recording was cut off, so how the program ended is unknown");
    drain->end(trace::run_end::How::unknown, 0);
    return Recovery::recovered;
  }

 private:
  struct stat status_ {};
  drain::Descriptor lock_, file_;
  drain::Pool pool_;
  bool is_in_use_ = false;
};

void sweep_pool(const std::string& path) {
  AbandonedPool pool(path, 1);
  if (!pool.is_ours()) return;
  const std::string trace_path = pool.trace_path();
  const uint32_t run_in_trace = run_of_trace(trace_path);
  if (run_in_trace && run_in_trace == pool.run() && access(trace_path.c_str(), W_OK) == 0 &&
      pool.drain_into(trace_path) != Recovery::no_pool)
    return;
  const bool was_replaced = run_in_trace && run_in_trace != pool.run();
  if (was_replaced || pool.is_old()) unlink(path.c_str());
}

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
  const uint32_t run = run_of_trace(trace_path);
  for (const char* folder : drain::pool_folders()) {
    if (!folder || !run) continue;
    drain::Path path;
    drain::name_pool(path, folder, run);
    AbandonedPool pool(path, 20);
    if (pool.is_in_use()) return Recovery::being_recorded;
    if (pool.run() == run) return pool.drain_into(trace_path);
  }
  return Recovery::no_pool;
}

void sweep_abandoned_pools() {
  for (const char* folder : drain::pool_folders())
    for (const std::string& path : folder ? list_folder(folder) : std::vector<std::string>())
      if (name_of(path).starts_with(drain::pool_name_prefix)) sweep_pool(path);
}

}  // namespace clwhy::collect
