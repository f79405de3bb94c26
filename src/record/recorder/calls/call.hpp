// One call of the program's, on its way through the recorder.
#pragma once

#include "record/recorder/calls/layout.hpp"
#include "record/recorder/calls/thread.hpp"
#include "record/recorder/entry/library.hpp"
#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder {

struct Call {
  const Layout* layout;
  uint64_t given[max_arguments];      // as the program passed them
  uint64_t forwarded[max_arguments];  // as the driver gets them

  void* function;
  const Library* library;
  Thread* thread;
  Stream* stream;
  uint32_t site;
  uint32_t stack_bytes;  // from this object upwards, known to be live stack
  bool recorded;         // false outside the window of --delay and --duration
  bool is_early;         // before that window
  uint64_t entered, returned;

  uint64_t result;
  cl_int status;
  cl_int error_out;  // stand-ins for outputs that the program did not ask for
  cl_uint found_out;
  cl_event added_event;
  CommandTiming timing;

  Api api() const { return layout->api; }

  template <class T>
  T argument(int index) const {
    return from_word<T>(given[index]);
  }

  uint64_t forward() { return layout->forward(function, forwarded); }

  // True for what lies among the callers' variables, at no cost.
  bool is_on_stack(const void* data, size_t size) const {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(this);
    return offset < stack_bytes && size <= stack_bytes - offset;
  }

  // For lists of handles, where dangling pointers are a common mistake.
  bool can_read_list(const void* data, size_t size) const {
    return is_on_stack(data, size) || thread->readable.has_now(data, size);
  }
};

// Around a recorded call while buffer contents are captured or hashed: the first after its entry is
// on record, the second after its return is.
namespace capture {
void before_call(Call& call);
void after_call(Call& call);
}  // namespace capture

}  // namespace clwhy::recorder
