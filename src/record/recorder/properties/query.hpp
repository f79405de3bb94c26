// Questions of the recorder's own to the driver. Only ever asked of handles that the driver has
// just returned or accepted.
#pragma once

#include "record/recorder/entry/library.hpp"
#include "record/recorder/support/heap_array.hpp"
#include "record/recorder/support/words.hpp"

namespace clwhy::recorder {

// One clGet*Info function, bound to the object, and device or argument index, that it is about.
class Query {
 public:
  Query(const Library& library, Api api, const void* handle, uint64_t qualifier = 0)
      : library_(library), api_(api), handle_(to_word(handle)), qualifier_(qualifier) {}

  cl_int ask(cl_uint name, size_t capacity, void* value, size_t* size_out) const;

  // A number or handle; zero if the driver has no answer.
  template <class T>
  T get(cl_uint name) const {
    T value{};
    return ask(name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
  }

  // An answer of any length. A zero follows it.
  template <class T>
  bool get(cl_uint name, HeapArray<T>& values) const {
    size_t size = 0;
    if (ask(name, 0, nullptr, &size) != CL_SUCCESS || !values.reset(size / sizeof(T))) return false;
    return size == 0 || ask(name, size, values.data(), nullptr) == CL_SUCCESS;
  }

  trace::Type type() const;
  uint64_t handle() const { return handle_; }
  uint64_t qualifier() const { return qualifier_; }

 private:
  const Library& library_;
  Api api_;
  uint64_t handle_, qualifier_;
};

// What the recorder has to know of a device's driver.
struct DriverTraits {
  int version;  // 12 for OpenCL 1.2
  // Asking for a command's status is known not to flush its queue.
  bool status_is_passive;
  // Its queues have a fixed size, in which a command with an event takes the room of three.
  bool events_fill_queue;
  // The profiling flag doubles the cost of each event and transfer, and clSetCommandQueueProperty
  // switches it between commands at next to no cost.
  bool switches_profiling;
};
DriverTraits traits_of(const Library& library, cl_device_id device);

}  // namespace clwhy::recorder
