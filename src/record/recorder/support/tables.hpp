// Hash tables of fixed size, so that the recorder's memory stays bounded. They start as zeros and
// cost only the pages that they touch.
#pragma once

#include <cstring>

#include "record/recorder/support/spin_lock.hpp"
#include "record/recorder/support/words.hpp"

namespace clwhy::recorder {

// Empties a table in a forked child, where no other thread runs.
template <class T>
void wipe(T& table) {
  std::memset(static_cast<void*>(&table), 0, sizeof table);
}

// Remembers a small nonzero value for recent keys, without locks. It forgets on a collision and
// errs once in 65,536 look-ups, so it serves heuristics only.
template <size_t size>
class HintTable {
 public:
  uint16_t get(uint64_t key) const {
    const uint64_t hash = mix(0, key);
    const uint32_t cell = cells_[hash % size];
    return cell >> 16 == hash >> 48 ? static_cast<uint16_t>(cell) : 0;
  }
  void set(uint64_t key, uint16_t value) {
    const uint64_t hash = mix(0, key);
    cells_[hash % size] = static_cast<uint32_t>(hash >> 48 << 16 | value);
  }

 private:
  Relaxed<uint32_t> cells_[size];
};

// Tells whether a hash is new. It may call an old one new again, but never the reverse.
template <size_t size>
class SeenSet {
 public:
  bool insert(uint64_t hash) {
    Relaxed<uint64_t>& cell = cells_[hash % size];
    if (cell == hash) return false;
    cell = hash;
    return true;
  }

 private:
  Relaxed<uint64_t> cells_[size];
};

// An exact map from 64-bit hashes, which only grows. The caller locks.
template <class Value, size_t size>
class GrowingMap {
 public:
  // The value under `hash`, zero if it is new; null if it is new and the map has `limit` entries.
  Value* find_or_add(uint64_t hash, size_t limit = size / 4 * 3) {
    hash |= uint64_t{1} << 63;
    size_t at = hash % size;
    while (cells_[at].hash && cells_[at].hash != hash) at = (at + 1) % size;
    if (!cells_[at].hash) {
      if (used_ >= limit) return nullptr;
      used_++;
      cells_[at].hash = hash;
    }
    return &cells_[at].value;
  }

 private:
  struct Cell {
    uint64_t hash;
    Value value;
  };
  size_t used_ = 0;
  Cell cells_[size] = {};
};

}  // namespace clwhy::recorder
