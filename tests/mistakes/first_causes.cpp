// Programs that go on after a failure. Each must get one error, at the line marked with its case.
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <string>
#include <vector>

namespace {

cl_program from_source(cl_context context, const char* source) {
  return clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
}

cl_program through_binary(cl_context context, cl_device_id device, cl_program built) {
  size_t size = 0;
  clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::vector<unsigned char> cache(size);
  const unsigned char* bytes = cache.data();
  clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr);
  cl_program loaded =
      clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr);
  clBuildProgram(loaded, 0, nullptr, "", nullptr, nullptr);
  return loaded;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);                            // no-platform
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr);  // no-device
  if (name != "no-device") clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr);
  char title[256];
  clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof title, title, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);

  std::vector<int> data(name == "zero-size" ? 0 : 64);
  const size_t count = data.size(), bytes = count * sizeof(int);
  constexpr cl_mem_flags flags = CL_MEM_COPY_HOST_PTR;
  cl_mem buffer = clCreateBuffer(context, flags, bytes, data.data(), nullptr);  // zero-size

  const std::string source = std::string(name == "missing-header" ? "#include \"sizes.h\"\n" : "") +
                             "kernel void clear(global int* a) { if (a) a[get_global_id(0)] = 0; }";
  cl_program program = from_source(context, source.c_str());
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);  // missing-header
  if (name == "stale-binary") program = through_binary(context, device, program);
  const char* wanted = name == "stale-binary" || name == "kernel-name" ? "sharpen" : "clear";
  cl_kernel kernel = clCreateKernel(program, wanted, nullptr);  // stale-binary, kernel-name

  clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  cl_event event = nullptr;
  // PoCL dies of a launch without a kernel.
  if (kernel)
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, &event);
  if (kernel) clWaitForEvents(1, &event);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data.data(), 0, nullptr, nullptr);
  clReleaseKernel(kernel);
  clReleaseMemObject(buffer);
}
