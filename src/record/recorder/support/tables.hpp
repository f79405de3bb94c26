// Hash tables of fixed size, so that the recorder's memory stays bounded. They start as zeros and
// cost only the pages that they touch.
#pragma once

#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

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

// Values on the heap, for the handles of the program's live objects. Threads may share it.
template <class Value, size_t size>
class HandleMap {
  struct Node {
    Node* next;
    uint64_t handle;
    Value value;
  };
  struct Bucket {
    SpinLock lock;
    Node* first;
  };

 public:
  // A handle's place in the map, which stays locked for as long as this lives.
  class Place {
   public:
    Place(Bucket& bucket, uint64_t handle)
        : locked_(bucket.lock), link_(&bucket.first), handle_(handle) {
      while (*link_ && (*link_)->handle != handle) link_ = &(*link_)->next;
    }
    explicit operator bool() const { return *link_ && (*link_)->handle == handle_; }
    Value* operator->() const { return &(*link_)->value; }
    Value& operator*() const { return (*link_)->value; }

    // Does nothing without memory.
    void insert(Value value) {
      erase();
      if (void* memory = std::malloc(sizeof(Node)))
        *link_ = new (memory) Node{*link_, handle_, std::move(value)};
    }
    void erase() {
      if (*this) unlink(*link_);
    }

   private:
    Locked locked_;
    Node** link_;
    uint64_t handle_;
  };

  Place find(uint64_t handle) { return Place(buckets_[mix(0, handle) % size], handle); }

  // Empties it.
  template <class Visit>
  void drain(Visit visit) {
    for (Bucket& bucket : buckets_) {
      const Locked locked(bucket.lock);
      while (bucket.first) {
        visit(bucket.first->value);
        unlink(bucket.first);
      }
    }
  }

  // For a forked child.
  void unlock_all() {
    for (Bucket& bucket : buckets_) bucket.lock.unlock();
  }

 private:
  static void unlink(Node*& link) {
    Node* node = std::exchange(link, link->next);
    node->~Node();
    std::free(node);
  }

  Bucket buckets_[size] = {};
};

}  // namespace clwhy::recorder
