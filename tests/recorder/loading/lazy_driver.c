/* A driver without a loader that runs nothing before a flush, flushes when it is asked for an
 * event's status, and calls its own exports. It has one queue. A launch takes as many
 * nanoseconds as its argument says, and its event is that number. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static cl_command_queue_properties queue_flags;
static atomic_int flushed;
static size_t launch_ns = 1;
static int slots_used; /* as on NVIDIA: one for a launch, and three with an event */

static int flagged_launches; /* those enqueued while the queue had the profiling flag */

int lazy_driver_flagged_launches(void) { return flagged_launches; }
int lazy_driver_slots_used(void) { return slots_used; }
int lazy_driver_has_flushed(void) { return flushed; }

static cl_int answer(cl_ulong number, size_t size, void* value) {
  if (value) memcpy(value, &number, size);
  return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* platforms, cl_uint* found) {
  return CL_INVALID_VALUE;
}

static void* work_on_own_thread(void* unused) {
  clGetPlatformIDs(0, NULL, NULL);
  return NULL;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int* error) {
  pthread_t thread;
  pthread_create(&thread, NULL, work_on_own_thread, NULL);
  pthread_join(thread, NULL);
  queue_flags = flags;
  return (cl_command_queue)&queue_flags;
}

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties flags,
                                 cl_bool enable, cl_command_queue_properties* former) {
  queue_flags = enable ? queue_flags | flags : queue_flags & ~flags;
  return CL_SUCCESS;
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t size,
                             void* value, size_t* size_out) {
  if (name == CL_QUEUE_DEVICE && getenv("PLATFORM_NAME")) return answer(8, size, value);
  return name == CL_QUEUE_PROPERTIES ? answer(queue_flags, size, value) : CL_INVALID_VALUE;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value,
                       size_t* size_out) {
  return name == CL_DEVICE_PLATFORM ? answer(16, size, value) : CL_INVALID_VALUE;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                         size_t* size_out) {
  const char* text = getenv("PLATFORM_NAME");
  if (size_out) *size_out = strlen(text) + 1;
  if (value) memcpy(value, text, size);
  return CL_SUCCESS;
}

static cl_int set_pointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return pointer ? CL_SUCCESS : CL_INVALID_ARG_VALUE;
}
void* clGetExtensionFunctionAddress(const char* name) { return (void*)(size_t)set_pointer; }

cl_int clGetKernelSuggestedLocalWorkSize(cl_command_queue queue, cl_kernel kernel, cl_uint dims,
                                         const size_t* offset, const size_t* global,
                                         size_t* local) {
  *local = *global / 2;
  return CL_SUCCESS;
}

/* As with cl_arm_printf, whose callback must be the first property. */
cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* error) {
  ((void (*)(const char*, size_t, size_t, void*))properties[1])("", 0, 1, data);
  return NULL;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (index) return CL_INVALID_ARG_INDEX;
  launch_ns = *(const cl_uint*)value;
  return CL_SUCCESS;
}

/* Sleeps a while for no event, and for ever for any. */
cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  return count ? pause() : usleep(50000);
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* waits,
                     cl_event* event) {
  slots_used += event ? 3 : 1;
  flagged_launches += (queue_flags & CL_QUEUE_PROFILING_ENABLE) != 0;
  if (event) *event = (cl_event)launch_ns;
  return CL_SUCCESS;
}

cl_int clFlush(cl_command_queue queue) {
  flushed = 1;
  return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue) { return clFlush(queue); }

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void* value,
                      size_t* size_out) {
  clFlush(NULL);
  return answer(CL_COMPLETE, size, value);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void* value,
                               size_t* size_out) {
  return flushed ? answer(name + (name == CL_PROFILING_COMMAND_END ? (size_t)event - 1 : 0), size,
                          value)
                 : CL_PROFILING_INFO_NOT_AVAILABLE;
}

cl_int clRetainEvent(cl_event event) { return CL_SUCCESS; }
cl_int clReleaseEvent(cl_event event) { return clFlush(NULL); }
