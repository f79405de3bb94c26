/* Many threads that each make a few calls and sleep. Compare its time with and without clwhy:
 *   cc -O2 bench/many_threads.c -o many_threads -lOpenCL -pthread && ./many_threads 700 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static cl_device_id device;
static pthread_barrier_t all_started;

static void* work(void* unused) {
  cl_uint units;
  clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
  pthread_barrier_wait(&all_started);
  for (int round = 0; round < 50; round++) {
    for (int i = 0; i < 20; i++)
      clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    usleep(5000);
  }
  return unused;
}

int main(int argc, char** argv) {
  static pthread_t threads[4096];
  const int count = argc > 1 ? atoi(argv[1]) : 700;
  cl_platform_id platform;
  if (count < 1 || count > 4096 || clGetPlatformIDs(1, &platform, NULL) ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
    return 1;
  struct timespec began, ended;
  clock_gettime(CLOCK_MONOTONIC, &began);
  const clock_t cpu_began = clock();
  pthread_barrier_init(&all_started, NULL, count);
  for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  clock_gettime(CLOCK_MONOTONIC, &ended);
  printf("%d threads: %.2f s, %.2f s of processor time\n", count,
         (double)(ended.tv_sec - began.tv_sec) + (double)(ended.tv_nsec - began.tv_nsec) / 1e9,
         (double)(clock() - cpu_began) / CLOCKS_PER_SEC);
}
