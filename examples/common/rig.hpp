// What the examples share: one device, a queue, and kernels that run for as long as asked.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <chrono>
#include <string>

#include "common/system.hpp"

namespace example {

constexpr size_t KiB = 1024, MiB = KiB * KiB;

// Prints the failure and exits 1.
void check(cl_int status, const char* what);
#define CHECK(call) example::check((call), #call)

struct Launch {
  cl_kernel kernel;
  size_t global, local;  // a local size of 0 leaves it to the driver
};

// A macro, so that findings name the line that uses it.
#define ENQUEUE(queue, launch, event)                                                  \
  CHECK(clEnqueueNDRangeKernel((queue), (launch).kernel, 1, nullptr, &(launch).global, \
                               (launch).local ? &(launch).local : nullptr, 0, nullptr, (event)))

template <class... Arguments>
void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  (CHECK(clSetKernelArg(kernel, index++, sizeof arguments, &arguments)), ...);
}

void sleep_ms(int duration);
void* pageable(size_t bytes);  // ordinary memory, zeroed

// Each case is one short process, so objects are left to its exit.
class Rig {
 public:
  // The first device of the platform whose name contains that text; with no text, a GPU if any.
  explicit Rig(const std::string& platform);

  cl_command_queue new_queue(cl_command_queue_properties properties = 0) const;
  cl_program build(const std::string& source, const std::string& options = "") const;
  cl_kernel kernel(cl_program program, const char* name) const;
  cl_mem buffer(size_t bytes, cl_mem_flags flags = 0, void* host = nullptr) const;
  cl_mem resident_buffer(size_t bytes) const;  // allocated and touched on the device
  void* pinned(size_t bytes) const;
  void run(const Launch& launch) const;  // enqueue and finish

  // A new kernel object that runs for about that long. `spin` itself has been launched before;
  // `spin_other`, `spin_printf` and `spin_private` have not.
  Launch spin(double ms, const char* name = "spin");
  // Makes a spin kernel touch each page of `data`.
  static void touch(const Launch& spin, cl_mem data, size_t bytes);
  Launch tiny();  // launched before

  // Set-up ends here: the time that a case prints runs from its last call of this.
  void start_clock() { started = std::chrono::steady_clock::now(); }

  cl_device_id device{};
  cl_context context{};
  cl_command_queue queue{};  // in order, without profiling
  bool gpu = false;
  std::chrono::steady_clock::time_point started;

 private:
  void calibrate();

  cl_program spins_{};
  cl_mem scratch_{};
  size_t width_ = 0;
  double rounds_per_ms_ = 0;
};

}  // namespace example
