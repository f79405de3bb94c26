// Opens OpenCL at run time and defines the entry points itself, as programs for phones do. Then it
// leans on what differs between C libraries.
// Usage: opener LIBRARY plain|threads|jump|child|crash|wait
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void* library;
static void* (*load_pointer)(const char*);
#define CL(name) ((__typeof__(&name))(load_pointer ? load_pointer(#name) : dlsym(library, #name)))

static cl_command_queue queue;
static cl_kernel kernel;
static sigjmp_buf escape;

cl_int clEnqueueNDRangeKernel(cl_command_queue to, cl_kernel what, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* after, cl_event* event) {
  return CL(clEnqueueNDRangeKernel)(to, what, dimensions, offset, global, local, count, after,
                                    event);
}

static cl_int launch(size_t local) {
  const size_t global = 1024;
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);
}

static void* flush(void* unused) {
  CL(clFlush)(queue);
  return unused;
}

static void leave_call(int signal) { siglongjmp(escape, signal); }

static void jump_out_of_a_wait(void) {
  for (int i = 0; i < 200; i++) launch(16);
  signal(SIGALRM, leave_call);
  if (sigsetjmp(escape, 1)) return;
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
  CL(clFinish)(queue);
}

static void start_child(char** argv) {
  fflush(stdout);
  if (!fork()) execle(argv[0], argv[0], argv[1], "plain", NULL, (char*[]){"LD_PRELOAD=", NULL});
  wait(NULL);
}

static void flush_at_exit(void) { flush(NULL); }

int main(int argc, char** argv) {
  if (argc < 3 || dlerror() || !(library = dlopen(argv[1], RTLD_NOW))) return 1;
  void (*enable)(void) = (void (*)(void))dlsym(library, "enableOpenCL");
  load_pointer = (void* (*)(const char*))dlsym(library, "loadOpenCLPointer");
  if (enable) enable();
  // The driver has OpenCL 1.1, and nothing is in the global scope.
  if (CL(clCreateSubDevices) || dlsym(RTLD_DEFAULT, "clFinish")) return 1;

  const char* source = "kernel void fill(global float* out, float step) { *out = step; }";
  cl_platform_id platform;
  cl_device_id device;
  CL(clGetPlatformIDs)(1, &platform, NULL);
  CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
  queue = CL(clCreateCommandQueue)(context, device, 0, NULL);
  cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
  CL(clBuildProgram)(program, 1, &device, NULL, NULL, NULL);
  kernel = CL(clCreateKernel)(program, "fill", NULL);
  printf("%d %d\n", launch(16), launch(256));
  CL(clFinish)(queue);
  atexit(flush_at_exit);

  for (int i = 0; i < 3 && !strcmp(argv[2], "threads"); i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, flush, NULL);
    pthread_join(thread, NULL);
  }
  if (!strcmp(argv[2], "jump")) jump_out_of_a_wait();
  if (!strcmp(argv[2], "child")) start_child(argv);
  if (!strcmp(argv[2], "crash")) raise(SIGKILL);
  if (!strcmp(argv[2], "wait") && !fflush(stdout)) sleep(60);
  return 0;
}
