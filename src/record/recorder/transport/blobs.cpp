// Stores each byte string once.
#include <algorithm>
#include <atomic>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "record/recorder/transport/membership.hpp"
#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder {
namespace {

constexpr size_t blob_piece_size = size_t{1} << 20;

// The hashes stored so far. Once full it forgets some, which costs only a repeat in the trace.
constexpr size_t stored_rows = 8192, stored_ways = 4;
constinit std::atomic<uint64_t> stored_blobs[stored_rows][stored_ways] = {};

bool is_stored(Hash hash) {
  for (const auto& entry : stored_blobs[hash.high % stored_rows])
    if (entry == (hash.low | 1)) return true;
  return false;
}

void remember_stored(Hash hash) {
  auto& row = stored_blobs[hash.high % stored_rows];
  for (auto& entry : row)
    if (uint64_t empty = 0; entry.compare_exchange_strong(empty, hash.low | 1)) return;
  row[hash.high / stored_rows % stored_ways] = hash.low | 1;
}

}  // namespace

Hash hash_of(const void* data, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(data, size);
  return {hash.low64, hash.high64};
}

void Stream::store_blob(Hash hash, const void* data, size_t size) {
  if (is_stored(hash)) return;
  size_t offset = 0;
  do {
    const size_t piece = std::min(size - offset, blob_piece_size);
    write(first_reserved_slot, trace::Kind::blob, ticks(), {hash.low, hash.high, size, offset},
          {{trace::blob::bytes, static_cast<const uint8_t*>(data) + offset, piece}});
    offset += piece;
  } while (offset < size);
  remember_stored(hash);
}

bool Stream::store_capture(Hash hash, const void* data, size_t size) {
  if (orphaned_) return false;
  if (is_stored(hash)) return true;
  trace::PoolHeader& header = membership.pool.header();
  uint64_t captured = header.captured_bytes;
  do {
    if (captured + size > header.settings.capture_limit) return false;
  } while (!header.captured_bytes.compare_exchange_weak(captured, captured + size));
  store_blob(hash, data, size);
  return true;
}

void Stream::forget_stored_blobs() {
  for (auto& row : stored_blobs)
    for (auto& entry : row)
      if (entry) entry = 0;  // reading leaves untouched pages unallocated
}

}  // namespace clwhy::recorder
