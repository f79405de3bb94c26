// The life of a call: find its site, publish its entry, forward it, publish its return.
//
// It is written once, against a Layout. A launch gets a copy in which the compiler knows the
// layout; all other calls share one that reads it. Most calls of clSetKernelArg take a shorter way.
#pragma once

#include <span>

#include "record/recorder/calls/attachments.hpp"
#include "record/recorder/calls/call.hpp"
#include "record/recorder/calls/set_argument.hpp"
#include "record/recorder/calls/special_cases.hpp"
#include "record/recorder/calls/window.hpp"
#include "record/recorder/checker/checker.hpp"
#include "record/recorder/entry/thunks.hpp"
#include "record/recorder/sites/python.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/valgrind.hpp"
#include "record/recorder/timing/timing.hpp"

namespace clwhy::recorder {

uint64_t run_any_call(Call& call);

// Forwards a call that is not to be recorded.
uint64_t pass_through(Call& call);

// Looks further for the function when the caller's own scope does not have it.
bool find_stray_function(Call& call);

void write_return_with_outputs(Call& call, size_t slot, std::span<const uint64_t> words);

void write_argument_entry(Call& call);

namespace detail {

constexpr cl_int error_not_written = INT32_MIN;

// False if the call is not the program's, or has nowhere to go.
[[gnu::always_inline]] inline bool locate(Call& call, const Layout& layout) {
  const Target* target = local().target;
  const Site& site = call.thread->sites.find({local().caller, &call, target});
  if (site.from_driver) [[unlikely]]
    return false;
  call.site = python::site_id(site);
  call.stack_bytes = site.stack_bytes;
  if (target) {
    call.library = target->library.load(std::memory_order_relaxed);
    call.function = target->function.load(std::memory_order_relaxed);
    return true;
  }
  call.library = site.library;
  call.function = site.library ? site.library->find(layout.api) : nullptr;
  return call.function || find_stray_function(call);
}

// The call's time starts here, after all preparation.
[[gnu::always_inline]] inline void publish_entry(Call& call, size_t slot, Api api,
                                                 const uint64_t* words, size_t count,
                                                 const Attachment* items, size_t item_count) {
  call.entered = call.thread->evidence.start_call();
  const uint32_t streak = call.stream->poll_streak();
  call.stream->enter_call();
  if (api == Api::clGetEventInfo || api == Api::clFlush) call.stream->keep_poll_streak(streak);
  call.stream->write(slot, trace::kind_of(api), call.entered, words, count, items, item_count);
}

[[gnu::always_inline]] inline void write_entry(Call& call, const Layout& layout) {
  Attachments attachments(call);
  attachments.add_inputs(layout);
  uint64_t words[trace::max_words];
  words[trace::call::site] = call.site;
  std::memcpy(words + trace::call::first_argument, call.given, layout.count * sizeof *words);
  const uint32_t index = layout.action == Action::set_argument ? call.argument<cl_uint>(1) : 0;
  publish_entry(call, slot::of_entry(call.site, index), layout.api, words, layout.count + 1,
                attachments.data(), attachments.size());
}

// The recorder needs these outputs even where the program does not.
[[gnu::always_inline]] inline void add_outputs(Call& call, const Layout& layout) {
  if (layout.error != no_parameter) {
    call.error_out = error_not_written;
    call.forwarded[layout.error] = to_word(&call.error_out);
  }
  if (layout.found != no_parameter && !call.given[layout.found] && call.given[layout.found - 1]) {
    call.found_out = 0;
    call.forwarded[layout.found] = to_word(&call.found_out);
  }
}

[[gnu::always_inline]] inline void read_status(Call& call, const Layout& layout) {
  call.status = layout.result == Type::status ? static_cast<cl_int>(call.result) : CL_SUCCESS;
  if (layout.error == no_parameter || call.error_out == error_not_written) return;
  call.status = call.error_out;
  if (auto* error = call.argument<cl_int*>(layout.error)) *error = call.error_out;
}

[[gnu::always_inline]] inline uint64_t returned_value(const Call& call, const Layout& layout) {
  if (layout.result != Type::status) return call.result;
  if (layout.answer == no_parameter || call.status != CL_SUCCESS) return 0;
  const auto* answer = call.argument<const void*>(layout.answer);
  const auto* size_out = call.argument<const size_t*>(layout.answer + 1);
  const uint64_t capacity = call.given[layout.answer - 1];
  const uint64_t size = size_out && *size_out < capacity ? *size_out : capacity;
  if (!answer) return 0;
  if (size <= sizeof(uint64_t)) return small_value(answer, size);
  // There is more room than the answer needs. Bit 32 tells CL_COMPLETE from no answer.
  if (layout.api == Api::clGetEventInfo && call.given[1] == CL_EVENT_COMMAND_EXECUTION_STATUS)
    return uint64_t{1} << 32 | small_value(answer, sizeof(cl_int));
  return layout.api == Api::clGetEventProfilingInfo ? small_value(answer, sizeof(cl_ulong)) : 0;
}

[[gnu::always_inline]] inline void write_return(Call& call, const Layout& layout) {
  const bool has_event =
      layout.event != no_parameter && call.status == CL_SUCCESS && call.given[layout.event];
  const uint64_t event = has_event ? to_word(*call.argument<cl_event*>(layout.event)) : 0;
  const uint64_t ticket = enqueues(layout.action) ? call.timing.ticket : 0;
  const uint64_t flags = ticket && !has_event ? trace::call_return::event_added : 0;
  const uint64_t value = returned_value(call, layout);
  const uint64_t words[] = {to_word(call.status), value, event, ticket, flags};
  const size_t slot = ticket && !value && !event ? slot::timed_return : slot::of_answer(call.site);
  call.stream->leave_call();
  if (layout.api == Api::clGetEventInfo && call.given[1] == CL_EVENT_COMMAND_EXECUTION_STATUS &&
      static_cast<cl_int>(value) > CL_COMPLETE)
    call.stream->start_poll_streak();
  if (layout.outputs && call.status == CL_SUCCESS)
    write_return_with_outputs(call, slot, words);
  else if (call.status == CL_SUCCESS && !value && !event && !ticket)
    call.stream->write(slot::plain_return, trace::Kind::call_return, call.returned, {});
  else
    call.stream->write(slot, trace::Kind::call_return, call.returned, words, std::size(words));
}

[[gnu::always_inline]] inline bool is_capturing(const Call& call) {
  return (settings().capture || settings().hash_transfers) && call.recorded;
}

[[gnu::always_inline]] inline void before_forwarding(Call& call, const Layout& layout) {
  // The thread's latest time spares a reading of the clock while the window is open.
  call.is_early = false;
  call.recorded = in_window(call.thread->evidence.latest()) || window::is_recorded(call);
  add_outputs(call, layout);
  if (enqueues(layout.action)) before_command(call);
  if (layout.action != Action::launch) before_special_call(call);
  if (!call.recorded) [[unlikely]]
    return;
  if (layout.api == Api::clSetKernelArg)
    write_argument_entry(call);
  else
    write_entry(call, layout);
  if (is_capturing(call)) [[unlikely]]
    capture::before_call(call);
}

[[gnu::always_inline]] inline void after_forwarding(Call& call, const Layout& layout) {
  read_status(call, layout);
  if (enqueues(layout.action) && call.status != CL_SUCCESS) call.timing.ticket = 0;
  if (call.recorded) [[likely]] {
    write_return(call, layout);
    call.thread->evidence.end_call(*call.stream, call.returned - call.entered,
                                   enqueues(layout.action) ? &call : nullptr);
  }
  call.thread->evidence.set_latest(call.returned);
  if (is_capturing(call)) [[unlikely]]
    capture::after_call(call);
  if (enqueues(layout.action)) after_command(call);
  if (layout.action != Action::launch) after_special_call(call);
  if (call.is_early) [[unlikely]]
    window::after_early_call(call);
}

[[gnu::always_inline]] inline uint64_t run_call(Call& call, const Layout& layout, bool is_inlined) {
  if (local().inside) return pass_through(call);
  local().frame = __builtin_frame_address(0);
  local().inside = true;
  valgrind::pause_reports();
  call.stream = this_stream();
  call.thread = call.stream ? this_thread() : nullptr;
  const Target* target = local().target;
  const void* caller = local().caller;
  if (!call.thread || !locate(call, layout)) [[unlikely]] {
    valgrind::resume_reports();
    local().target = target;
    local().caller = caller;
    const uint64_t result = pass_through(call);
    local().inside = false;
    return result;
  }
  local().library = call.library;
  before_forwarding(call, layout);
  valgrind::resume_reports();
  CLWHY_ON_UNWIND(clwhy_call_unwinds);
  call.result = checker::is_wanted ? checker::forward(call)
                : is_inlined       ? layout.forward(call.function, call.forwarded)
                                   : forward_special(call);
  call.returned = ticks();
  valgrind::pause_reports();
  after_forwarding(call, layout);
  valgrind::resume_reports();
  local().inside = false;
  return call.result;
}

}  // namespace detail

template <Api api, class = Function<api>>
struct Entry;

template <Api api, class Result, class... Arguments>
struct Entry<api, Result(Arguments...)> {
  [[gnu::always_inline]] static Result intercept(Arguments... arguments) {
    if constexpr (api == Api::clSetKernelArg)
      return set_argument<record>(arguments...);
    else
      return record(arguments...);
  }

  [[gnu::noinline]] static Result record(Arguments... arguments) {
    Call call;
    call.layout = &layout_v<api>;
    [[maybe_unused]] size_t i = 0;
    ((call.given[i] = call.forwarded[i] = to_word(arguments), i++), ...);
    if constexpr (api == Api::clEnqueueNDRangeKernel)
      return from_word<Result>(detail::run_call(call, layout_v<api>, true));
    else
      return from_word<Result>(run_any_call(call));
  }
};

}  // namespace clwhy::recorder
