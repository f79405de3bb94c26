// A lock for a few instructions' work. All-zero bytes are an open lock, so a forked child can reset
// it. Never held across a call into the driver or the dynamic linker.
#pragma once

#include <atomic>

namespace clwhy::recorder {

// Sleeps, where yielding would starve a holder of lower priority. No cancellation point. False if
// waiting is of no use, because the system has ended all other threads on the way out.
[[gnu::cold]] bool nap();

class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    for (int spins = 0; !try_lock(); spins++)
      if (spins > 200 && !nap()) return;
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

class Locked {
 public:
  explicit Locked(SpinLock& lock) : lock_(lock) { lock_.lock(); }
  ~Locked() { lock_.unlock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;

 private:
  SpinLock& lock_;
};

// A value that threads share without ordering anything by it.
template <class T>
class Relaxed {
 public:
  operator T() const { return value_.load(std::memory_order_relaxed); }
  Relaxed& operator=(T value) {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }
  T add(T amount) { return value_.fetch_add(amount, std::memory_order_relaxed) + amount; }

 private:
  std::atomic<T> value_{};
};

}  // namespace clwhy::recorder
