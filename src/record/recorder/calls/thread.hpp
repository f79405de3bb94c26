// What the recorder keeps for each thread.
#pragma once

#include "record/recorder/calls/evidence.hpp"
#include "record/recorder/sites/site_cache.hpp"
#include "record/recorder/support/readable.hpp"
#include "record/recorder/timing/thread_timing.hpp"

namespace clwhy::recorder {

struct OpenCallback;
struct Target;

struct ScriptSite {
  uint64_t key;
  uint32_t id;
  enum class Source : uint8_t { users, installed, generated, test_runner } source;
};

// Starts as zeros. An ended thread's is used again, so that short threads stay cheap.
struct Thread {
  Thread* next_spare;
  ReadableMemory readable;
  Evidence evidence;
  ThreadTiming timing;
  SiteCache sites;
  ScriptSite script_sites[2048];
};

// Small, because a library that is loaded late shares a few hundred bytes of static TLS.
struct Local {
  const Target* target;  // of the call that is entering; null if it came by an exported function
  const void* caller;    // its return address
  Thread* thread;
  const Library* library;        // of the open call or callback
  const void* frame;             // on the stack of the open call
  const OpenCallback* callback;  // the innermost
  // Control is in the recorder or below it. Any call that arrives now is the same one on its way
  // through the loader's layers, or the driver's own.
  bool inside;
};
extern CLWHY_PER_THREAD Local threads_local;
[[gnu::always_inline]] inline Local& local() { return of_this_thread(threads_local); }

Thread* start_thread();  // null without memory
void end_thread();
int32_t thread_count();  // of those that have made a call and still live
void reset_threads_after_fork();

[[gnu::always_inline]] inline Thread* this_thread() {
  if (local().thread) [[likely]]
    return local().thread;
  return start_thread();
}

}  // namespace clwhy::recorder
