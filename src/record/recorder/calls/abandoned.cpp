#include "record/recorder/calls/abandoned.hpp"

#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/slots.hpp"

namespace clwhy::recorder {
namespace {

void abandon_call(uint32_t system_status = 0) {
  local().inside = false;
  OwnWork::abandon();
  Stream* stream = current_stream();
  if (!stream) return;
  stream->start_afresh();  // a signal may have come halfway through a record
  if (stream->open_calls() <= (local().callback ? local().callback->open_calls : 0)) return;
  stream->leave_call();
  stream->write(slot::rare, trace::Kind::call_abandoned, ticks(), {system_status});
}

}  // namespace

void OpenCallback::end() const {
  // Coroutines can jump out of a callback and back in.
  const bool is_open = local().callback == this;
  local().callback = outer;
  local().frame = call_frame;
  local().inside = inside;
  local().library = library;
  if (current_stream()) current_stream()->set_open_calls(open_calls);
  if (stream && is_open) stream->write(slot::callback_end, trace::Kind::callback_end, ticks(), {});
}

void abandon_frames_below(uintptr_t stack_pointer) {
  const auto is_left = [&](const void* frame) { return frame && to_word(frame) < stack_pointer; };
  for (;;) {
    if (local().inside && !is_left(local().frame)) return;
    if (local().inside) abandon_call();
    if (!local().callback || !is_left(local().callback->frame)) return;
    local().callback->end();
  }
}

extern "C" [[gnu::used]] int clwhy_call_unwinds(uintptr_t first, uintptr_t second) {
  if (is_frame_being_left(first, second) && local().inside) abandon_call(unwinding_status(first));
  return continue_unwinding;
}

extern "C" [[gnu::used]] int clwhy_callback_unwinds(uintptr_t first, uintptr_t second) {
  if (is_frame_being_left(first, second) && local().callback) local().callback->end();
  return continue_unwinding;
}

}  // namespace clwhy::recorder
