// The short way through the recorder for the commonest call of all: clSetKernelArg with a handle or
// a number, from a thread that has called before. It writes what intercept.hpp would, but keeps the
// call in registers.
#pragma once

#include "record/recorder/calls/abandoned.hpp"
#include "record/recorder/checker/checker.hpp"
#include "record/recorder/entry/thunks.hpp"
#include "record/recorder/sites/python.hpp"
#include "record/recorder/support/slots.hpp"

namespace clwhy::recorder {

// Reads up to eight bytes without a call to memcpy for the usual sizes.
[[gnu::always_inline]] inline uint64_t small_value(const void* data, size_t size) {
  uint64_t value = 0;
  if (size == 8)
    std::memcpy(&value, data, 8);
  else if (size == 4)
    std::memcpy(&value, data, 4);
  else
    for (size_t i = 0; i < size; i++)
      value |= uint64_t{static_cast<const uint8_t*>(data)[i]} << 8 * i;
  return value;
}

// `any_call` takes the calls that this cannot.
template <auto any_call>
[[gnu::noinline]] cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size,
                                      const void* data) {
  constexpr Api api = Api::clSetKernelArg;
  Thread* thread = local().thread;
  Stream* stream = current_stream();
  if (local().inside || !thread || !stream || checker::is_wanted || (size != 4 && size != 8) ||
      !thread->readable.had(data, size) || !in_window(thread->evidence.latest())) [[unlikely]]
    return any_call(kernel, index, size, data);

  local().frame = __builtin_frame_address(0);
  local().inside = true;
  const Target* target = local().target;
  const Site& site = thread->sites.find({local().caller, __builtin_frame_address(0), target});
  const Library* library = target ? target->library.load(std::memory_order_relaxed) : site.library;
  void* function = target    ? target->function.load(std::memory_order_relaxed)
                   : library ? library->find(api)
                             : nullptr;
  if (site.from_driver || !function) [[unlikely]] {
    local().inside = false;
    return any_call(kernel, index, size, data);
  }
  local().library = library;
  const uint32_t id = python::site_id(site);
  const uint64_t value = small_value(data, size);
  if (settings().timing == trace::process::Timing::automatic)
    thread->timing.note_argument(to_word(kernel), index, value);

  const uint64_t entered = thread->evidence.start_call();
  stream->enter_call();
  stream->write(slot::of_entry(id, index), trace::kind_of(api), entered,
                {id, to_word(kernel), index, size, 1, value});
  CLWHY_ON_UNWIND(clwhy_call_unwinds);
  const cl_int status = reinterpret_cast<Function<api>*>(function)(kernel, index, size, data);
  const uint64_t returned = ticks();
  stream->leave_call();
  if (status == CL_SUCCESS) [[likely]]
    stream->write(slot::plain_return, trace::Kind::call_return, returned, {});
  else
    stream->write(slot::of_answer(id), trace::Kind::call_return, returned,
                  {to_word(status), 0, 0, 0, 0});
  thread->evidence.end_call(*stream, returned - entered, nullptr);
  thread->evidence.set_latest(returned);
  local().inside = false;
  return status;
}

}  // namespace clwhy::recorder
