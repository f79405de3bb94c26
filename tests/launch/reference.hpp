// The plain C API, by which the library's results are judged.
#pragma once

#include <algorithm>
#include <clwhy/launch.hpp>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace clwhy::test {

/// The C API cannot run this source on this runtime.
struct Unsupported : std::runtime_error {
  using runtime_error::runtime_error;
};

class Reference {
 public:
  Reference(const Context& context, const std::string& source, const std::string& options)
      : queue_(context.queue()), program_(nullptr, clReleaseProgram) {
    const char* text = source.c_str();
    program_.reset(clCreateProgramWithSource(context.get(), 1, &text, nullptr, nullptr));
    require(clBuildProgram(program_.get(), 0, nullptr, options.c_str(), nullptr, nullptr));
  }

  /// One launch with no local size, on a copy of `y`, which is the first argument; `y` afterwards.
  template <class T, class... Others>
  std::vector<T> run(const std::string& name, const Range& work, const std::vector<T>& y,
                     const Others&... others) const {
    const Buffer<T> buffer = queue_.context().buffer(y);
    const std::unique_ptr<_cl_kernel, decltype(&clReleaseKernel)> kernel(
        clCreateKernel(program_.get(), name.c_str(), nullptr), clReleaseKernel);
    cl_uint index = 0;
    const auto set = [&](const auto& value) {
      require(clSetKernelArg(kernel.get(), index++, sizeof value, &value));
    };
    (set(buffer.get()), ..., set(others));
    require(clEnqueueNDRangeKernel(queue_.get(), kernel.get(), work.dimensions(),
                                   work.offset().data(), work.sizes().data(), nullptr, 0, nullptr,
                                   nullptr));
    return queue_.to_vector(buffer);
  }

 private:
  static void require(cl_int status) {
    if (status != CL_SUCCESS) throw Unsupported("the C API gives error " + std::to_string(status));
  }

  Queue queue_;
  std::unique_ptr<_cl_program, decltype(&clReleaseProgram)> program_;
};

/// Empty if no element differs by more than `relative`.
template <class T>
std::string first_difference(const std::vector<T>& got, const std::vector<T>& wanted,
                             double relative = 0) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    const double allowed = relative * std::max<double>(std::abs(wanted[i]), 0x1p-126);
    if (std::isfinite(wanted[i]) && std::abs(double{got[i]} - wanted[i]) <= allowed) continue;
    char text[100];
    std::snprintf(text, sizeof text, "y[%zu] is %.9g, and the C API gives %.9g", i, double{got[i]},
                  double{wanted[i]});
    return text;
  }
  return "";
}

}  // namespace clwhy::test
