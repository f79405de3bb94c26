#include "record/drain/pool.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "os/clock.hpp"
#include "os/memory.hpp"
#include "os/process.hpp"
#include "text/quantity.hpp"

namespace clwhy::drain {
namespace {

using os::File;
using trace::Chunk;
using trace::PoolHeader;

constexpr size_t min_chunk_size = 512, max_chunk_size = size_t{16} << 10, min_chunk_count = 16;
constexpr uint64_t calibration_ns = 300'000;

uint32_t random_run() {
  const uint64_t seed = os::monotonic_ns() ^ (static_cast<uint64_t>(os::process_id()) << 40);
  return static_cast<uint32_t>(seed * 0x9E37'79B9'7F4A'7C15 >> 32) | 1;
}

trace::TickSource choose_tick_source() {
  const char* asked = getenv("CLWHY_CLOCK");
  const bool is_refused = asked && text::is_one_of(asked, "monotonic ");
  return !is_refused && os::cycle_counter_is_trusted() ? trace::native_counter
                                                       : trace::TickSource::monotonic;
}

double measure_ns_per_tick(trace::TickSource source, trace::Mark since) {
  if (source == trace::TickSource::monotonic) return 1;
  trace::Mark now = take_mark(source);
  while (now.ns - since.ns < calibration_ns) now = take_mark(source);
  return static_cast<double>(now.ns - since.ns) / static_cast<double>(now.ticks - since.ticks);
}

}  // namespace

std::array<const char*, 5> pool_folders() {
  if (const char* chosen = os::variable("CLWHY_POOL_DIR")) return {chosen};
  return os::folders_for_shared_memory();
}

void name_pool(os::Path& path, const char* folder, uint32_t run) {
  snprintf(path, sizeof path, "%.4000s/%s%08x", folder, pool_name_prefix, run);
}

trace::Mark take_mark(trace::TickSource source) {
  if (source == trace::TickSource::monotonic) {
    const uint64_t now = os::monotonic_ns();
    return {now, now};
  }
  // An interrupt between the readings would skew the pair, so the tightest of a few wins.
  trace::Mark best;
  uint64_t tightest = UINT64_MAX;
  for (int attempt = 0; attempt < 5; attempt++) {
    const uint64_t before = trace::read_ticks(source), ns = os::monotonic_ns();
    const uint64_t width = trace::read_ticks(source) - before;
    if (width < tightest) tightest = width, best = {before + width / 2, ns};
  }
  return best;
}

File Pool::create(size_t size, const trace::RecordingSettings& settings) {
  const trace::TickSource source = choose_tick_source();
  const trace::Mark start = take_mark(source);
  size = std::min<uint64_t>(size, os::file_size_limit());
  errno = EFBIG;
  File file;
  for (const char* folder : pool_folders())
    if (folder && !file && size >= min_pool_size) file = create_in(folder, size);
  if (!file) return file;

  // Each thread keeps a chunk, so a pool of the usual size has over a thousand small ones.
  const size_t largest = size_ < size_t{32} << 20 ? max_chunk_size / 4 : max_chunk_size;
  chunk_size_ = std::clamp(std::bit_floor(size_ / 256), min_chunk_size, largest);
  chunk_count_ = (size_ - sizeof(PoolHeader)) / (sizeof(Chunk) + chunk_size_);
  header_->chunk_size = chunk_size_;
  header_->chunk_count = chunk_count_;
  header_->collector_pid = os::process_id();
  header_->tick_source = source;
  header_->start = start;
  header_->ns_per_tick = measure_ns_per_tick(source, start);
  header_->settings = settings;
  header_->magic = PoolHeader::current_magic;
  return file;
}

File Pool::create_in(const char* folder, size_t size) {
  os::Path absolute;  // the program may change its directory
  if (!os::resolve_path(folder, absolute)) return File();
  File file;
  uint32_t run;
  do {
    name_pool(path_, absolute, run = random_run());
    file = File::open(path_, File::Mode::create_new);
  } while (!file && errno == EEXIST);
  if (!file) return file;

  file.lock();
  // Pages are allocated now: touching one that does not fit would kill the program with SIGBUS.
  while (size >= min_pool_size && !file.allocate(size)) size /= 2;
  if (size >= min_pool_size && map(file, size)) {
    os::load_pages(header_, size_);
    header_->run = run;
    return file;
  }
  os::remove_file(path_);
  return File();
}

File Pool::open(const char* path, const char* key) {
  snprintf(path_, sizeof path_, "%s", path);
  snprintf(key_, sizeof key_, "%s", key ? key : "");
  File file = reopen();
  const uint64_t size = file ? file.size() : 0;
  if (size < min_pool_size || size > max_pool_size || !map(file, size)) return File();
  const bool is_current = header_->magic == PoolHeader::current_magic;
  chunk_count_ = header_->chunk_count;
  chunk_size_ = header_->chunk_size;
  if (is_current && chunk_count_ >= min_chunk_count && chunk_size_ >= min_chunk_size &&
      chunk_size_ <= max_chunk_size &&
      chunk_count_ <= (size_ - sizeof(PoolHeader)) / (sizeof(Chunk) + chunk_size_))
    return file;
  unmap();
  return File();
}

File Pool::reopen() const {
  File file = File::open(path_, File::Mode::update);
  return file || !*key_ ? std::move(file) : os::request_file(path_, key_);
}

bool Pool::map(const File& file, size_t size) {
  size_ = size;
  return (header_ = static_cast<PoolHeader*>(os::map_file(file, size)));
}

void Pool::unmap() {
  if (header_) os::free_pages(std::exchange(header_, nullptr), size_);
}

void Pool::serve() {
  header_->collector_pid = os::process_id();
  if (os::is_administrator() && (*key_ || os::make_key(key_)) && !os::serve_file(path_, key_))
    *key_ = '\0';
}

uint64_t Pool::window_end_ns() const {
  const trace::RecordingSettings& asked = header_->settings;
  return asked.duration_ns ? header_->start.ns + asked.delay_ns + asked.duration_ns : UINT64_MAX;
}

bool Pool::hold_life_lock(uint32_t process, bool as_collector) const {
  {
    const File file = reopen();
    void* anchor = file ? os::map_file(file, 1) : nullptr;
    if (!anchor) return false;
    os::keep_from_children(anchor, 1);
    if (as_collector) file.try_lock();
    if (!file.lock_byte(process, File::Lock::exclusive)) return false;
  }
  // Some sandboxes release locks with the descriptor.
  return reopen().byte_is_locked(process);
}

bool Pool::collector_lives() const {
  if (header_->closed) return false;
  const File file = reopen();
  return file ? !file.try_lock(File::Lock::shared) : os::process_exists(header_->collector_pid);
}

void Pool::note_exec(uint32_t pid) const {
  header_->exec_pids[header_->execs++ % std::size(header_->exec_pids)] = pid;
}

void Pool::forget_exec(uint32_t pid) const {
  for (std::atomic<uint32_t>& noted : header_->exec_pids)
    if (uint32_t expected = pid; noted.compare_exchange_strong(expected, 0)) return;
}

void Pool::note_unrecordable(const char* program, const char* why) const {
  if (header_->unrecordable_programs++ == 0)
    snprintf(header_->unrecordable_reason, sizeof header_->unrecordable_reason,
             "%.120s was started and not recorded, since %s", program, why);
}

bool Pool::has_descendants(const File& file) const {
  // A process passes from the lock to the list and back, so the lock is asked on both sides.
  bool any_lives = file.byte_is_locked(0);
  for (std::atomic<uint32_t>& noted : header_->exec_pids) {
    uint32_t pid = noted;
    if (any_lives || !pid) continue;
    any_lives = os::later_process_runs(pid);
    if (!any_lives) noted.compare_exchange_strong(pid, 0);
  }
  return any_lives || file.byte_is_locked(0);
}

bool Owner::lives(const File& pool_file) const {
  return holds_lock ? pool_file.byte_is_locked(process) : !pid || os::process_exists(pid);
}

Owner owner_of(const Chunk& chunk, uint32_t state) {
  return {state >> Chunk::process_shift,
          (state & Chunk::phase_mask) == Chunk::claimed ? 0 : chunk.pid,
          (state & Chunk::holds_lock) != 0};
}

}  // namespace clwhy::drain
