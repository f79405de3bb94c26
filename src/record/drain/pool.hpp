// A mapped pool (trace/pool.hpp has the layout), and where pools are kept.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "record/drain/system.hpp"
#include "trace/pool.hpp"

namespace clwhy::drain {

inline constexpr size_t min_pool_size = size_t{16} << 10, max_pool_size = size_t{1} << 30;
inline constexpr char pool_name_prefix[] = "clwhy-pool-";

bool pid_exists(uint32_t pid);

// In order of preference; some may be null.
std::array<const char*, 4> pool_folders();
void name_pool(Path& path, const char* folder, uint32_t run);

// Has no destructor, since a recorder's pool must outlast every destructor of the program.
class Pool {
 public:
  // Makes a pool of `size` bytes, or fewer where room is short, and takes the collector's lock,
  // which lasts as long as the descriptor. On failure the descriptor is empty and errno says why.
  Descriptor create(size_t size, const trace::RecordingSettings& settings);
  // Maps an existing pool, without any lock. The descriptor is empty if it is no pool.
  Descriptor open(const char* path);
  void unmap();

  const char* path() const { return path_; }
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

  // Shows until exit or exec that `process` lives, and with `as_collector` that the collector does.
  // False where the kernel cannot keep such a lock.
  bool hold_life_lock(uint32_t process, bool as_collector) const;
  bool collector_lives() const;

 private:
  Descriptor create_in(const char* folder, size_t size);
  bool map(const Descriptor& file, size_t size);

  trace::PoolHeader* header_ = nullptr;
  size_t size_ = 0;
  uint32_t chunk_count_ = 0, chunk_size_ = 0;
  Path path_ = {};
};

// Who owns a chunk, in the terms that tell whether it still lives.
struct Owner {
  uint32_t process, pid;  // pid: 0 if unknown
  bool holds_lock;
  bool lives(const Descriptor& pool_file) const;
  bool operator==(const Owner&) const = default;
};
Owner owner_of(const trace::Chunk& chunk, uint32_t state);

}  // namespace clwhy::drain
