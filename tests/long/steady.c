/* Like a server:  steady ROUNDS. With 0 it goes on, slowly, until there is a file named `stop`. One
 * call fails near the start, and another at the end. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static cl_kernel build(cl_context context, const char* source, const char* name) {
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = name ? clCreateKernel(program, name, NULL) : NULL;
  clReleaseProgram(program);
  return kernel;
}

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? atoi(argv[1]) : 0;
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  if (argc > 2) build(context, argv[2], NULL);
  cl_kernel add = build(context, "kernel void add(global int* sum, int n) { *sum += n; }", "add");
  int sum = 0, round = 0;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof sum, &sum, NULL);
  clSetKernelArg(add, 0, sizeof buffer, &buffer);
  const size_t one = 1;
  for (; rounds ? round < rounds : access("stop", F_OK) != 0; round++) {
    for (int n = 0; n < 10; n++) {
      clSetKernelArg(add, 1, sizeof n, &n);
      clEnqueueNDRangeKernel(queue, add, 1, NULL, &one, &one, 0, NULL, NULL);
    }
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL);
    if (round == 3) clSetKernelArg(add, 2, sizeof sum, &sum); /* early */
    if (!rounds) usleep(5000);
  }
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4, sizeof sum, &sum, 0, NULL, NULL); /* late */
  printf("%d\n", round);
  clReleaseMemObject(buffer);
  clReleaseKernel(add);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
