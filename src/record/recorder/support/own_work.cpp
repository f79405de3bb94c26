#include "record/recorder/support/own_work.hpp"

#include <algorithm>
#include <cerrno>

#include "record/recorder/calls/thread.hpp"
#include "record/recorder/support/slots.hpp"

namespace clwhy::recorder {
namespace {

constexpr uint64_t noticeable_work_ns = 100'000;

CLWHY_PER_THREAD bool doing_own_work = false;

}  // namespace

OwnWork::OwnWork(const char* what)
    : what_(what),
      began_(ticks()),
      run_queue_ns_(local().thread ? local().thread->evidence.run_queue_total() : 0),
      errno_(errno),
      nested_(of_this_thread(doing_own_work)) {
  of_this_thread(doing_own_work) = true;
}

OwnWork::~OwnWork() {
  of_this_thread(doing_own_work) = nested_;
  const uint64_t now = nested_ || !what_ ? 0 : ticks();
  if (now > began_ && ticks_to_ns(now - began_) >= noticeable_work_ns) {
    // A wait for a core would have come without us too.
    const uint64_t duration_ns = ticks_to_ns(now - began_);
    const uint64_t waited_ns =
        run_queue_ns_ ? local().thread->evidence.read_run_queue_total() - run_queue_ns_ : 0;
    note_own_work(what_, duration_ns - std::min(waited_ns, duration_ns));
  }
  errno = errno_;
}

void note_own_work(const char* what, uint64_t duration_ns) {
  if (Stream* stream = current_stream(); stream && duration_ns >= noticeable_work_ns)
    stream->write(slot::rare, trace::Kind::own_work, ticks(), {duration_ns},
                  {{trace::own_work::what, what, std::strlen(what)}});
}

void OwnWork::abandon() { of_this_thread(doing_own_work) = false; }

bool OwnWork::is_under_way() { return of_this_thread(doing_own_work); }

}  // namespace clwhy::recorder
