// A mapped pool (trace/pool.hpp has the layout), and where pools are kept.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "os/file.hpp"
#include "os/file_server.hpp"
#include "trace/pool.hpp"

namespace clwhy::drain {

inline constexpr size_t min_pool_size = size_t{16} << 10, max_pool_size = size_t{1} << 30;
inline constexpr char pool_name_prefix[] = "clwhy-pool-";
// A pool is its user's alone. Root's launcher puts a key in this variable, with which a process
// that has dropped root can ask for the pool.
inline constexpr char key_variable[] = "CLWHY_POOL_KEY";

// In order of preference; some may be null.
std::array<const char*, 5> pool_folders();
void name_pool(os::Path& path, const char* folder, uint32_t run);

trace::Mark take_mark(trace::TickSource source);

// Has no destructor, since a recorder's pool must outlast every destructor of the program.
class Pool {
 public:
  // Makes a pool of `size` bytes, or fewer where room is short, and takes the collector's lock,
  // which lasts as long as the file is open or mapped. On failure errno says why.
  os::File create(size_t size, const trace::RecordingSettings& settings);
  // Maps an existing pool, without any lock. The file is empty if it is no pool.
  os::File open(const char* path, const char* key = nullptr);
  os::File reopen() const;
  void unmap();

  // Starts or takes over the lending of the pool to processes that drop root.
  void serve();

  const char* path() const { return path_; }
  const char* key() const { return key_; }  // may be empty
  size_t size() const { return size_; }
  trace::PoolHeader& header() const { return *header_; }
  // Copies, since a wild write by the program could change the header's.
  uint32_t chunk_count() const { return chunk_count_; }
  uint32_t chunk_size() const { return chunk_size_; }
  trace::Chunk* chunks() const { return reinterpret_cast<trace::Chunk*>(header_ + 1); }
  uint8_t* bytes_of(const trace::Chunk& chunk) const {
    return reinterpret_cast<uint8_t*>(chunks() + chunk_count_) + (&chunk - chunks()) * chunk_size_;
  }
  explicit operator bool() const { return header_; }
  uint64_t window_end_ns() const;  // when --duration is over, on the monotonic clock

  // Shows until exit or exec that `process` lives, and with `as_collector` that the collector does.
  // False where the kernel cannot keep such a lock.
  bool hold_life_lock(uint32_t process, bool as_collector) const;
  bool collector_lives() const;

  void note_exec(uint32_t pid) const;
  void forget_exec(uint32_t pid) const;  // it holds its lock now, and its id may soon be used again
  void note_unrecordable(const char* program, const char* why) const;  // the trace is incomplete
  // Whether any process that descends from the program lives, and so may yet call OpenCL.
  bool has_descendants(const os::File& file) const;

 private:
  os::File create_in(const char* folder, size_t size);
  bool map(const os::File& file, size_t size);

  trace::PoolHeader* header_ = nullptr;
  size_t size_ = 0;
  uint32_t chunk_count_ = 0, chunk_size_ = 0;
  os::Path path_ = {};
  os::FileKey key_ = {};
};

// Who owns a chunk, in the terms that tell whether it still lives.
struct Owner {
  uint32_t process, pid;  // pid: 0 if unknown
  bool holds_lock;
  bool lives(const os::File& pool_file) const;
  bool operator==(const Owner&) const = default;
};
Owner owner_of(const trace::Chunk& chunk, uint32_t state);

}  // namespace clwhy::drain
