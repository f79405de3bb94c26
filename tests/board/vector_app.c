// An OpenCL 1.1 program as a board's first user writes it, with one mistake.
// Usage: vector_app LOCAL_SIZE [LAUNCHES]
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const char* source =
      "kernel void fill(global float* out, float step) {\n"
      "  out[get_global_id(0)] = get_global_id(0) * step;\n"
      "}\n";
  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
    return 1;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, NULL, NULL, NULL)) return 1;
  cl_kernel kernel = clCreateKernel(program, "fill", NULL);

  const size_t global = 1024, asked = strtoul(argv[1], NULL, 10), safe = 16;
  const float step = 0.5F;
  cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, global * sizeof(float), NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof out, &out);
  clSetKernelArg(kernel, 1, sizeof step, &step);
  printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &asked, 0, NULL, NULL));
  for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 3; left; left--) {
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &safe, 0, NULL, NULL);
    clFinish(queue);
  }
  float second[2];
  clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof second, second, 0, NULL, NULL);
  printf("%g\n", second[1]);

  clReleaseMemObject(out);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  return clReleaseContext(context);
}
