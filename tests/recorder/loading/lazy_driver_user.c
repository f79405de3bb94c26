/* Plays the scene that its argument names, on the lazy driver. */
#define _GNU_SOURCE
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

int lazy_driver_has_flushed(void);
int lazy_driver_slots_used(void);
int lazy_driver_flagged_launches(void);
cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue, cl_kernel, cl_uint, const size_t*,
                                         const size_t*, size_t*);

extern __typeof__(clSVMAlloc) clSVMAlloc __attribute__((weak));
extern __typeof__(clFinish) clFinish __attribute__((weak));

static void never_flush(void) {
  printf("has SVM: %d %d\n", dlsym(RTLD_DEFAULT, "clSVMAlloc") != NULL, &clSVMAlloc != NULL);
  cl_command_queue queue = clCreateCommandQueue(NULL, NULL, 0, NULL);
  clEnqueueTask(queue, NULL, 0, NULL, NULL);
  usleep(800000); /* long enough for the command to count as stuck */
  printf("flushed: %d\n", lazy_driver_has_flushed());
  clFinish(queue);
}

/* One line launches one kernel throughout; only an argument makes the last three long. */
static void flood(void) {
  cl_command_queue queue = clCreateCommandQueue(NULL, NULL, 0, NULL);
  for (int i = 1; i <= 10003; i++) {
    const cl_uint duration_ns = i <= 10000 ? 1000 : 2000000;
    clSetKernelArg(NULL, 0, sizeof duration_ns, &duration_ns);
    clEnqueueTask(queue, NULL, 0, NULL, NULL);
    if (i % 100 == 0 || i > 10000) clFinish(queue);
  }
  clSetKernelArg(NULL, 1, sizeof queue, &queue);
}

static void deep_queue(void) {
  cl_command_queue queue = clCreateCommandQueue(NULL, NULL, 0, NULL);
  for (int i = 0; i < 900; i++) clEnqueueTask(queue, NULL, 0, NULL, NULL);
  printf("%d\n", lazy_driver_slots_used());
  clFinish(queue);
}

static void* launch_with_events(void* queue) {
  const int before = lazy_driver_flagged_launches();
  for (int i = 0; i < 5000; i++) {
    cl_event event;
    clEnqueueTask(queue, NULL, 0, NULL, &event);
    clFinish(queue);
    clReleaseEvent(event);
  }
  printf("%d\n", lazy_driver_flagged_launches() - before);
  return NULL;
}

/* On one thread, and then on another. */
static void take_events(cl_command_queue_properties flags) {
  cl_command_queue queue = clCreateCommandQueue(NULL, NULL, flags, NULL);
  launch_with_events(queue);
  pthread_t other;
  pthread_create(&other, NULL, launch_with_events, queue);
  pthread_join(other, NULL);
}

static void newer_functions(void) {
  const char* setters[] = {"clSetKernelArgSVMPointerARM", "clSetKernelArgDevicePointerEXT",
                           "clSetKernelArgMemPointerINTEL"};
  for (cl_uint i = 0; i < 3; i++) {
    const size_t address = (size_t)clGetExtensionFunctionAddress(setters[i]);
    printf("%d ", ((cl_int(*)(cl_kernel, cl_uint, size_t))address)(NULL, i, 4096));
  }
  size_t global = 64, local = 0;
  clGetKernelSuggestedLocalWorkSize(NULL, NULL, 1, NULL, &global, &local);
  printf("%zu\n", local);
}

/* Correct, though the recorder copies bytes that were never written. */
static void padded_argument(void) {
  struct Padded {
    cl_uint duration_ns;
    char flag;
  }* padded = malloc(sizeof *padded);
  padded->duration_ns = 1;
  cl_command_queue queue = clCreateCommandQueue(NULL, NULL, 0, NULL);
  for (int i = 0; i < 3; i++) {
    clSetKernelArg(NULL, 0, sizeof *padded, padded);
    clEnqueueTask(queue, NULL, 0, NULL, NULL);
  }
  clFinish(queue);
  free(padded);
}

static void print_user_data(const char* text, size_t size, size_t complete, void* data) {
  puts(data);
}
static void ignore_error(const char* text, const void* details, size_t size, void* data) {}

static void print_from_kernel(void) {
  const cl_context_properties properties[] = {CL_PRINTF_CALLBACK_ARM,
                                              (cl_context_properties)print_user_data, 0};
  clCreateContext(properties, 0, NULL, ignore_error, "the program's own", NULL);
}

static void* work_after(void* main_thread) {
  pthread_join(*(pthread_t*)main_thread, NULL);
  while (access("/proc/self/exe", F_OK) == 0) usleep(1000);
  clFinish(clCreateCommandQueue(NULL, NULL, 0, NULL)); /* after main */
  return NULL;
}

static void say_goodbye(void) { printf("goodbye %d\n", clFlush(NULL)); }

static void leave_main(void) {
  static pthread_t main_thread, worker;
  main_thread = pthread_self();
  atexit(say_goodbye);
  pthread_create(&worker, NULL, work_after, &main_thread);
  pthread_exit(NULL);
}

static void flush_at_last(void* unused) { clFlush(NULL); }

static void* wait_for_ever(void* unused) {
  pthread_cleanup_push(flush_at_last, NULL);
  pthread_cancel(pthread_self());
  clWaitForEvents(1, NULL);
  pthread_cleanup_pop(0);
  return NULL;
}

static void cancel_wait(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, wait_for_ever, NULL);
  pthread_join(thread, NULL);
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "never_flush") == 0) never_flush();
    if (strcmp(argv[i], "deep_queue") == 0) deep_queue();
    if (strcmp(argv[i], "newer_functions") == 0) newer_functions();
    if (strcmp(argv[i], "padded_argument") == 0) padded_argument();
    if (strcmp(argv[i], "cancel_wait") == 0) cancel_wait();
    if (strcmp(argv[i], "take_events") == 0) take_events(0);
    if (strcmp(argv[i], "take_profiled_events") == 0) take_events(CL_QUEUE_PROFILING_ENABLE);
    if (strcmp(argv[i], "flood") == 0) flood();
    if (strcmp(argv[i], "slow_wait") == 0) clWaitForEvents(0, NULL);
    if (strcmp(argv[i], "endless_wait") == 0) clWaitForEvents(1, NULL);
    if (strcmp(argv[i], "print_from_kernel") == 0) print_from_kernel();
    if (strcmp(argv[i], "leave_main") == 0) leave_main();
  }
}
