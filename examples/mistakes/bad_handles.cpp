// Wait lists and handles that some drivers refuse, some accept, and some die of.
// Each case has a twin, NAME-fixed, that follows the advice.

#include "mistakes.hpp"

namespace example {
namespace {

void launch_after(const Rig& rig, cl_kernel kernel, cl_uint count, const cl_event* waits) {
  show(LAUNCH(rig.queue, kernel, count, waits, nullptr));  // wrong
  show(clFinish(rig.queue));
}

void count_without_list(Rig& rig, bool fixed) {
  launch_after(rig, ready_kernel(rig), fixed ? 0 : 1, nullptr);
}

void list_without_count(Rig& rig, bool fixed) {
  cl_event none_yet[4] = {};
  launch_after(rig, ready_kernel(rig), 0, fixed ? nullptr : none_yet);
}

// An array of fixed size, passed whole while only its first entry is filled.
void null_event(Rig& rig, bool fixed) {
  cl_kernel fill = ready_kernel(rig);
  const cl_event events[2] = {completed_event(rig.queue, fill)};
  launch_after(rig, fill, fixed ? 1 : 2, events);
}

// A wrapper passes the position of its next free entry, where other data lies.
void past_the_end(Rig& rig, bool fixed) {
  cl_kernel fill = ready_kernel(rig);
  const cl_event events[2] = {completed_event(rig.queue, fill),
                              static_cast<cl_event>(pageable(4 * KiB))};
  launch_after(rig, fill, 1, fixed ? events : events + 1);
}

void unreadable_list(Rig& rig, bool fixed) {
  cl_kernel fill = ready_kernel(rig);
  // A page of its own stands for memory that has been given back to the system.
  auto* events = static_cast<cl_event*>(whole_pages(4 * KiB));
  events[0] = completed_event(rig.queue, fill);
  if (!fixed) forbid_access(events, 4 * KiB);
  launch_after(rig, fill, 1, events);
}

void other_context(Rig& rig, bool fixed) {
  Rig other = rig;
  if (!fixed) other.context = clCreateContext(nullptr, 1, &rig.device, nullptr, nullptr, nullptr);
  cl_event event = completed_event(other.new_queue(), ready_kernel(other));
  launch_after(rig, ready_kernel(rig), 1, &event);
}

void released_event(Rig& rig, bool fixed) {
  cl_kernel fill = ready_kernel(rig);
  cl_event event = completed_event(rig.queue, fill);
  if (!fixed) CHECK(clReleaseEvent(event));
  launch_after(rig, fill, 1, &event);
  if (fixed) CHECK(clReleaseEvent(event));
}

// Setting a buffer as an argument does not keep it alive.
void released_argument(Rig& rig, bool fixed) {
  cl_kernel fill = small_kernel(rig, "fill");
  cl_mem out = rig.buffer(bytes);
  set_arguments(fill, out, 1.0F);
  if (!fixed) CHECK(clReleaseMemObject(out));
  launch_after(rig, fill, 0, nullptr);
  if (fixed) CHECK(clReleaseMemObject(out));
}

void released_twice(Rig& rig, bool fixed) {
  cl_mem data = rig.buffer(bytes), copy = data;
  if (fixed) CHECK(clRetainMemObject(copy));
  CHECK(clReleaseMemObject(data));
  show(clReleaseMemObject(copy));  // wrong
}

}  // namespace

std::vector<Case> bad_handle_cases() {
  return {{"count-without-list", count_without_list},
          {"list-without-count", list_without_count},
          {"null-event", null_event},
          {"past-the-end", past_the_end},
          {"unreadable-list", unreadable_list},
          {"other-context", other_context},
          {"released-event", released_event},
          {"released-argument", released_argument},
          {"released-twice", released_twice}};
}

}  // namespace example
