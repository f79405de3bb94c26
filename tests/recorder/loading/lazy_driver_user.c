#define _GNU_SOURCE
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int lazy_driver_has_flushed(void);

extern __typeof__(clSVMAlloc) clSVMAlloc __attribute__((weak));
extern __typeof__(clFinish) clFinish __attribute__((weak));

int main(void) {
  printf("has SVM: %d %d\n", dlsym(RTLD_DEFAULT, "clSVMAlloc") != NULL, &clSVMAlloc != NULL);
  cl_command_queue queue = clCreateCommandQueue(NULL, NULL, 0, NULL);
  clEnqueueTask(queue, NULL, 0, NULL, NULL);
  usleep(800000); /* long enough for the command to count as stuck */
  printf("flushed: %d\n", lazy_driver_has_flushed());
  return clFinish(queue);
}
