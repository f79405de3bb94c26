// What the checker knows of the program's objects of one type, for as long as the program holds
// them. No lock is held while the driver runs, since it may call the program back.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "check/call.hpp"

namespace clwhy::check {

template <class T>
class Table {
 public:
  // Never destroyed: programs call OpenCL from their destructors.
  static Table& all() {
    static auto* table = new Table;
    return *table;
  }

  void add(uint64_t handle, std::shared_ptr<T> object) {
    Entry entry{std::move(object), 1};
    const std::lock_guard lock(mutex_);
    std::swap(entries_[handle], entry);
  }

  std::shared_ptr<T> find(uint64_t handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : found->second.object;
  }

  std::vector<std::shared_ptr<T>> list() const {
    const std::lock_guard lock(mutex_);
    std::vector<std::shared_ptr<T>> objects;
    for (const auto& [handle, entry] : entries_) objects.push_back(entry.object);
    return objects;
  }

  // Call it before a release, since the driver may then give the handle to another thread.
  void count_reference(uint64_t handle, int change) {
    std::shared_ptr<T> last;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end() || (found->second.references += change) > 0) return;
    last = std::move(found->second.object);
    entries_.erase(found);
  }

 private:
  struct Entry {
    std::shared_ptr<T> object;
    int references = 0;
  };
  mutable std::mutex mutex_;
  std::map<uint64_t, Entry> entries_;
};

}  // namespace clwhy::check
