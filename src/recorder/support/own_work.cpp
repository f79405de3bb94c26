#include "recorder/support/own_work.hpp"

#include <cerrno>

#include "recorder/support/slots.hpp"

namespace clwhy::recorder {
namespace {

constexpr uint64_t noticeable_work_ns = 100'000;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool doing_own_work = false;

}  // namespace

OwnWork::OwnWork(const char* what)
    : what_(what), began_(ticks()), errno_(errno), nested_(doing_own_work) {
  doing_own_work = true;
}

OwnWork::~OwnWork() {
  errno = errno_;
  doing_own_work = nested_;
  if (nested_ || !what_) return;
  const uint64_t now = ticks(), duration_ns = ticks_to_ns(now - began_);
  if (now < began_ || duration_ns < noticeable_work_ns) return;
  if (Stream* stream = current_stream)
    stream->write(slot::rare, trace::Kind::own_work, now, {duration_ns},
                  {{trace::own_work::what, what_, std::strlen(what_)}});
}

bool OwnWork::is_under_way() { return doing_own_work; }

}  // namespace clwhy::recorder
