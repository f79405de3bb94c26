// The few OpenCL objects and calls that the probe needs.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "opencl/functions.hpp"

namespace clwhy::probe {

// A call failed, as one may when a small device is asked for too much.
class CallFailed : public std::runtime_error {
  using std::runtime_error::runtime_error;
};
void check(cl_int status, const char* what);

using opencl::Functions;

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int(CL_API_CALL*)(Handle)>;

struct DeviceQueries {
  Functions cl;
  cl_device_id id;

  // Zero or empty if the driver will not say.
  template <class T>
  T number(cl_device_info name) const {
    T value{};
    cl.clGetDeviceInfo(id, name, sizeof value, &value, nullptr);
    return value;
  }
  std::string text(cl_device_info name) const;
};

// A context with one profiling queue.
class Session {
 public:
  explicit Session(const DeviceQueries& device);

  Owned<cl_mem> buffer(size_t bytes) const;
  // Builds `source`, whose kernel is `probe`, and passes it these buffers.
  Owned<cl_kernel> kernel(const std::string& source, std::initializer_list<cl_mem> buffers) const;

  // The nanoseconds from the first of `repeats` enqueues until all have run, on the host's clock,
  // since some drivers' stamps are bogus. `items` is a power of two.
  double time(cl_kernel kernel, size_t items, unsigned repeats = 1) const;
  // START - QUEUED of one launch; 0 if the stamps make no sense.
  double latency(cl_kernel kernel, size_t items) const;

 private:
  size_t group_size(cl_kernel kernel, size_t items) const;
  void enqueue(cl_kernel kernel, size_t items, size_t group, cl_event* event) const;

  const DeviceQueries& device_;
  const Functions& cl_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
};

}  // namespace clwhy::probe
