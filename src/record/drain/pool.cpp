#include "record/drain/pool.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#ifndef F_OFD_GETLK  // older headers than Linux 3.15's
#define F_OFD_GETLK 36
#define F_OFD_SETLK 37
#endif

namespace clwhy::drain {
namespace {

using trace::Chunk;
using trace::PoolHeader;

constexpr size_t min_chunk_size = 512, max_chunk_size = size_t{16} << 10, min_chunk_count = 16;
constexpr uint64_t calibration_ns = 300'000;

bool process_lock(int command, const Descriptor& file, uint32_t process, struct flock& lock) {
  lock = {};
  lock.l_type = F_WRLCK;
  lock.l_start = process;
  lock.l_len = 1;
  return fcntl(file.get(), command, &lock) == 0;
}

bool process_is_locked(const Descriptor& file, uint32_t process) {
  struct flock lock;
  return process_lock(F_OFD_GETLK, file, process, lock) && lock.l_type != F_UNLCK;
}

uint32_t random_run() {
  const uint64_t seed = trace::monotonic_ns() ^ uint64_t { static_cast<uint32_t>(getpid()) } << 40;
  return static_cast<uint32_t>(seed * 0x9E37'79B9'7F4A'7C15 >> 32) | 1;
}

double measure_ns_per_tick(trace::TickSource source, trace::Mark since) {
  if (source == trace::TickSource::monotonic) return 1;
  trace::Mark now = take_mark(source);
  while (now.ns - since.ns < calibration_ns) now = take_mark(source);
  return static_cast<double>(now.ns - since.ns) / static_cast<double>(now.ticks - since.ticks);
}

}  // namespace

bool pid_exists(uint32_t pid) { return kill(static_cast<pid_t>(pid), 0) == 0 || errno != ESRCH; }

std::array<const char*, 4> pool_folders() {
  if (const char* chosen = getenv("CLWHY_POOL_DIR")) return {chosen};
  return {"/dev/shm", getenv("XDG_RUNTIME_DIR"), getenv("TMPDIR"), "/tmp"};
}

void name_pool(Path& path, const char* folder, uint32_t run) {
  snprintf(path, sizeof path, "%.4000s/%s%08x", folder, pool_name_prefix, run);
}

Descriptor Pool::create(size_t size, const trace::RecordingSettings& settings) {
  const trace::TickSource source = choose_tick_source();
  const trace::Mark start = take_mark(source);
  size = std::min<uint64_t>(size, file_size_limit());
  errno = EFBIG;
  Descriptor file;
  for (const char* folder : pool_folders())
    if (folder && !file && size >= min_pool_size) file = create_in(folder, size);
  if (!file) return file;

  chunk_size_ = std::clamp(std::bit_floor(size_ / 256), min_chunk_size, max_chunk_size);
  chunk_count_ = (size_ - sizeof(PoolHeader)) / (sizeof(Chunk) + chunk_size_);
  header_->chunk_size = chunk_size_;
  header_->chunk_count = chunk_count_;
  header_->collector_pid = getpid();
  header_->tick_source = source;
  header_->start = start;
  header_->ns_per_tick = measure_ns_per_tick(source, start);
  header_->settings = settings;
  header_->magic = PoolHeader::current_magic;
  return file;
}

Descriptor Pool::create_in(const char* folder, size_t size) {
  Path absolute;  // the program may change its directory
  if (!realpath(folder, absolute)) return Descriptor();
  Descriptor file;
  uint32_t run;
  do {
    name_pool(path_, absolute, run = random_run());
    file = open_file(path_, O_RDWR | O_CREAT | O_EXCL);
  } while (!file && errno == EEXIST);
  if (!file) return file;

  flock(file.get(), LOCK_EX);
  // Pages are allocated now: touching one that does not fit would kill the program with SIGBUS.
  while ((errno = posix_fallocate(file.get(), 0, static_cast<off_t>(size))) != 0) {
    if (errno != EINTR && (size /= 2) < min_pool_size) break;
  }
  if (size >= min_pool_size && map(file, size)) {
    header_->run = run;
    return file;
  }
  unlink(path_);
  return Descriptor();
}

Descriptor Pool::open(const char* path) {
  Descriptor file = open_file(path, O_RDWR | O_NOFOLLOW);
  const off_t size = file ? lseek(file.get(), 0, SEEK_END) : 0;
  if (size < off_t{min_pool_size} || size > off_t{max_pool_size} || !map(file, size))
    return Descriptor();
  const bool is_current = header_->magic == PoolHeader::current_magic;
  chunk_count_ = header_->chunk_count;
  chunk_size_ = header_->chunk_size;
  if (!is_current || chunk_count_ < min_chunk_count || chunk_size_ < min_chunk_size ||
      chunk_size_ > max_chunk_size ||
      chunk_count_ > (size_ - sizeof(PoolHeader)) / (sizeof(Chunk) + chunk_size_)) {
    unmap();
    return Descriptor();
  }
  snprintf(path_, sizeof path_, "%s", path);
  return file;
}

bool Pool::map(const Descriptor& file, size_t size) {
  void* at = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file.get(), 0);
  if (at == MAP_FAILED) return false;
  header_ = static_cast<PoolHeader*>(at);
  size_ = size;
  return true;
}

void Pool::unmap() {
  if (header_) munmap(std::exchange(header_, nullptr), size_);
}

bool Pool::hold_life_lock(uint32_t process, bool as_collector) const {
  {
    const Descriptor file = open_file(path_, O_RDWR);
    void* anchor = file ? mmap(nullptr, 1, PROT_NONE, MAP_SHARED, file.get(), 0) : MAP_FAILED;
    if (anchor == MAP_FAILED) return false;
    madvise(anchor, 1, MADV_DONTFORK);
    if (as_collector) flock(file.get(), LOCK_EX | LOCK_NB);
    struct flock lock;
    if (!process_lock(F_OFD_SETLK, file, process, lock)) return false;
  }
  // Some sandboxes release locks with the descriptor.
  return process_is_locked(open_file(path_, O_RDWR), process);
}

bool Pool::collector_lives() const {
  if (header_->closed) return false;
  if (const Descriptor file = open_file(path_, O_RDONLY))
    return flock(file.get(), LOCK_SH | LOCK_NB) != 0;
  return pid_exists(header_->collector_pid);
}

bool Owner::lives(const Descriptor& pool_file) const {
  return holds_lock ? process_is_locked(pool_file, process) : !pid || pid_exists(pid);
}

Owner owner_of(const Chunk& chunk, uint32_t state) {
  return {state >> Chunk::process_shift,
          (state & Chunk::phase_mask) == Chunk::claimed ? 0 : chunk.pid,
          (state & Chunk::holds_lock) != 0};
}

}  // namespace clwhy::drain
