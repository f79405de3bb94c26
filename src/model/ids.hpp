// Typed ids and times, and the tables that ids index.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace clwhy::model {

using Duration = std::chrono::nanoseconds;
struct RunClock;
// Since the start of the run, on the host's monotonic clock.
using Time = std::chrono::time_point<RunClock, Duration>;

// A row of the table of T, or none. Ids of calls and commands rise in order of entry.
template <class T>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(size_t index) : index_(static_cast<uint32_t>(index)) {}
  constexpr uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != UINT32_MAX; }
  constexpr Id next() const { return Id(index_ + 1); }
  constexpr auto operator<=>(const Id&) const = default;  // none sorts last

 private:
  uint32_t index_ = UINT32_MAX;
};

template <class T>
class IdRange {
 public:
  struct Iterator {
    Id<T> id;
    Id<T> operator*() const { return id; }
    void operator++() { id = id.next(); }
    bool operator==(const Iterator&) const = default;
  };
  IdRange(size_t from, size_t to) : from_(from), to_(to) {}
  Iterator begin() const { return {from_}; }
  Iterator end() const { return {to_}; }

 private:
  Id<T> from_, to_;
};

// A vector that grows by realloc, which moves pages instead of copying them: tables of hundreds of
// megabytes never exist twice.
template <class T>
class FlatVector {
 public:
  FlatVector() = default;
  FlatVector(FlatVector&& other) noexcept { *this = std::move(other); }
  FlatVector& operator=(FlatVector&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~FlatVector() { std::free(data_); }

  void push_back(T value) {
    if (size_ == capacity_) grow();
    data_[size_++] = value;
  }
  void pop_back() { size_--; }
  size_t size() const { return size_; }
  T* data() const { return data_; }

 private:
  void grow() {
    const size_t capacity = capacity_ ? capacity_ * 2 : 64;
    void* grown = std::realloc(data_, capacity * sizeof(T));
    if (!grown) throw std::bad_alloc();
    data_ = static_cast<T*>(grown);
    capacity_ = capacity;
  }

  T* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

// Consecutive rows of a table.
struct Slice {
  uint32_t begin = 0, size = 0;
};

// Rows of T, indexed by Id<Key>. Adding a row invalidates references.
template <class T, class Key = T>
class Table {
 public:
  Id<Key> add(T row) {
    rows_.push_back(std::move(row));
    return Id<Key>(rows_.size() - 1);
  }
  void remove_last() { rows_.pop_back(); }
  T& operator[](Id<Key> id) { return rows_.data()[id.index()]; }
  const T& operator[](Id<Key> id) const { return rows_.data()[id.index()]; }
  std::span<const T> operator[](Slice slice) const { return {begin() + slice.begin, slice.size}; }

  size_t size() const { return rows_.size(); }
  bool empty() const { return size() == 0; }
  IdRange<Key> ids() const { return {0, size()}; }
  Id<Key> id_of(const T& row) const { return Id<Key>(&row - begin()); }
  const T* begin() const { return rows_.data(); }
  const T* end() const { return begin() + size(); }

 private:
  std::conditional_t<std::is_trivially_copyable_v<T>, FlatVector<T>, std::vector<T>> rows_;
};

using ProcessId = Id<struct Process>;
using ThreadId = Id<struct Thread>;
using SiteId = Id<struct Site>;
using CallId = Id<struct Call>;
using CommandId = Id<struct Command>;
using ObjectId = Id<struct Object>;
using FunctionId = Id<struct Function>;
using ShapeId = Id<struct Shape>;
using ArgumentsId = Id<struct Arguments>;
using TransferId = Id<struct Transfer>;
using StampsId = Id<struct Stamps>;
using BlobId = Id<struct Blob>;

}  // namespace clwhy::model

template <class T>
struct std::hash<clwhy::model::Id<T>> {
  size_t operator()(clwhy::model::Id<T> id) const { return id.index(); }
};
