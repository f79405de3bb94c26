// Fails one call from inside Khronos's C++ bindings, a lambda and a standard algorithm.
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <algorithm>

int main() {
  const cl::Context context(CL_DEVICE_TYPE_ALL);
  const size_t sizes[] = {0};
  std::for_each(std::begin(sizes), std::end(sizes), [&](size_t size) {
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, size);  // the user's line
  });
}
