// Control may leave a call or a callback without returning: by longjmp, often from a signal
// handler, by a C++ exception, or by the thread's cancellation. The recorder must then know that
// the next call is the program's, and that the last one is not stuck.
#pragma once

#include "record/recorder/calls/thread.hpp"
#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder {

// A callback of the program's that is running, and what it interrupted.
struct OpenCallback {
  const OpenCallback* outer;
  const void* frame;
  const void* call_frame;
  const Library* library;
  Stream* stream;  // null if it is not on record
  uint32_t open_calls;
  bool inside;

  void end() const;
};

// The thread is about to go on with this stack pointer.
void abandon_frames_below(uintptr_t stack_pointer);

// For CLWHY_ON_UNWIND. They cost nothing until an exception or a cancellation passes.
extern "C" int clwhy_call_unwinds(uintptr_t first, uintptr_t second);
extern "C" int clwhy_callback_unwinds(uintptr_t first, uintptr_t second);

}  // namespace clwhy::recorder
