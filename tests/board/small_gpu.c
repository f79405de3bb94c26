// A scripted driver with the traits reported of the i.MX6's Vivante GPU: no loader, OpenCL 1.1
// only, kernels that allow far smaller groups than the device claims, and coarse timestamps.
// It computes nothing. Every launch takes 18 ms, one after another.
#define CL_TARGET_OPENCL_VERSION 110
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef LAUNCH_NS
#define TICK_NS 1000000
#define LAUNCH_NS 18000000
#endif
enum { tick_ns = TICK_NS, launch_ns = LAUNCH_NS, kernel_group_limit = 32, global_limit = 65536 };

// Unlike a loader's objects, these start with no dispatch table.
typedef struct {
  cl_uint references;
  cl_ulong properties, queued, start, end;
  char name[64];
} Object;
static Object platform, device;
static cl_ulong busy_until;

static cl_ulong now(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return (cl_ulong)time.tv_sec * 1000000000 + time.tv_nsec;
}

static cl_int wait_until(cl_ulong end) {
  const struct timespec time = {(time_t)(end / 1000000000), (long)(end % 1000000000)};
  while (now() < end) clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &time, NULL);
  return CL_SUCCESS;
}

static void* make(cl_ulong properties, cl_int* error) {
  Object* object = malloc(sizeof *object);
  *object = (Object){1, properties};
  if (error) *error = CL_SUCCESS;
  return object;
}

static cl_ulong enqueue(cl_command_queue queue, cl_ulong duration, cl_event* event) {
  const cl_ulong queued = now(), start = busy_until > queued ? busy_until : queued;
  busy_until = start + duration;
  if (event) {
    Object* made = make(0, NULL);
    *made = (Object){1, ((Object*)queue)->properties, queued, start, busy_until};
    *event = (cl_event)made;
  }
  return busy_until;
}

#define QUERY cl_uint name, size_t room, void *out, size_t *size_out
#define TEXT(value) answer(value, strlen(value) + 1, room, out, size_out)
#define VALUE(type, ...) \
  answer((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), room, out, size_out)
static cl_int answer(const void* value, size_t size, size_t room, void* out, size_t* size_out) {
  if (out && room < size) return CL_INVALID_VALUE;
  if (out) memcpy(out, value, size);
  if (size_out) *size_out = size;
  return CL_SUCCESS;
}

static cl_int only_one(Object* object, void* out, cl_uint* count) {
  if (out) *(Object**)out = object;
  if (count) *count = 1;
  return CL_SUCCESS;
}

#define COUNTED(Name, type)                             \
  cl_int clRetain##Name(type object) {                  \
    ((Object*)object)->references++;                    \
    return CL_SUCCESS;                                  \
  }                                                     \
  cl_int clRelease##Name(type object) {                 \
    if (!--((Object*)object)->references) free(object); \
    return CL_SUCCESS;                                  \
  }
COUNTED(Context, cl_context)
COUNTED(CommandQueue, cl_command_queue)
COUNTED(MemObject, cl_mem)
COUNTED(Program, cl_program)
COUNTED(Kernel, cl_kernel)
COUNTED(Event, cl_event)

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* out, cl_uint* count) {
  return only_one(&platform, out, count);
}

cl_int clGetDeviceIDs(cl_platform_id id, cl_device_type type, cl_uint room, cl_device_id* out,
                      cl_uint* count) {
  return only_one(&device, out, count);
}

cl_int clGetPlatformInfo(cl_platform_id id, QUERY) {
  switch (name) {
    case CL_PLATFORM_NAME: return TEXT("Small Platform");
    case CL_PLATFORM_VERSION: return TEXT("OpenCL 1.1 ");
    default: return CL_INVALID_VALUE;
  }
}

cl_int clGetDeviceInfo(cl_device_id id, QUERY) {
  switch (name) {
    case CL_DEVICE_NAME: return TEXT("Small GPU");
    case CL_DEVICE_VERSION: return TEXT("OpenCL 1.1 ");
    case CL_DEVICE_OPENCL_C_VERSION: return TEXT("OpenCL C 1.1 ");
    case CL_DEVICE_PROFILE: return TEXT("EMBEDDED_PROFILE");
    case CL_DEVICE_PLATFORM: return VALUE(void*, &platform);
    case CL_DEVICE_TYPE: return VALUE(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return VALUE(cl_uint, 4);
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return VALUE(cl_uint, 3);
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return VALUE(size_t, 1024);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return VALUE(size_t, 1024, 1024, 1024);
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return VALUE(size_t, tick_ns);
    default: return CL_INVALID_VALUE;
  }
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* error) {
  return make(0, error);
}

cl_int clGetContextInfo(cl_context context, QUERY) {
  return name == CL_CONTEXT_DEVICES ? VALUE(void*, &device) : CL_INVALID_VALUE;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id,
                                      cl_command_queue_properties properties, cl_int* error) {
  return make(properties, error);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, QUERY) {
  if (name == CL_QUEUE_PROPERTIES) return VALUE(cl_ulong, ((Object*)queue)->properties);
  return name == CL_QUEUE_DEVICE ? VALUE(void*, &device) : CL_INVALID_VALUE;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                      cl_int* error) {
  return make(flags, error);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings,
                                     const size_t* lengths, cl_int* error) {
  return make(0, error);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  // That option came with 1.2.
  return options && strstr(options, "-cl-kernel-arg-info") ? CL_INVALID_BUILD_OPTIONS : CL_SUCCESS;
}

cl_int clGetProgramInfo(cl_program program, QUERY) {
  return name == CL_PROGRAM_DEVICES ? VALUE(void*, &device) : CL_INVALID_VALUE;
}

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* error) {
  Object* kernel = make(0, error);
  strncpy(kernel->name, name, sizeof kernel->name - 1);
  return (cl_kernel)kernel;
}

cl_int clGetKernelInfo(cl_kernel kernel, QUERY) {
  if (name == CL_KERNEL_NUM_ARGS) return VALUE(cl_uint, 2);
  return name == CL_KERNEL_FUNCTION_NAME ? TEXT(((Object*)kernel)->name) : CL_INVALID_VALUE;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id, QUERY) {
  return name == CL_KERNEL_WORK_GROUP_SIZE ? VALUE(size_t, kernel_group_limit) : CL_INVALID_VALUE;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint count, const cl_event* after, cl_event* event) {
  if (global[0] > global_limit) return CL_INVALID_GLOBAL_WORK_SIZE;
  if (local && (local[0] > kernel_group_limit || global[0] % local[0]))
    return CL_INVALID_WORK_GROUP_SIZE;
  enqueue(queue, launch_ns, event);
  return CL_SUCCESS;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* host, cl_uint count, const cl_event* after,
                           cl_event* event) {
  memset(host, 0, size);
  const cl_ulong end = enqueue(queue, size, event);  // far shorter than a tick
  return wait_until(blocking ? end : 0);
}

cl_int clFlush(cl_command_queue queue) { return CL_SUCCESS; }
cl_int clFinish(cl_command_queue queue) { return wait_until(busy_until); }

cl_int clGetEventInfo(cl_event event, QUERY) {
  if (name != CL_EVENT_COMMAND_EXECUTION_STATUS) return CL_INVALID_VALUE;
  return VALUE(cl_int, now() >= ((Object*)event)->end ? CL_COMPLETE : CL_SUBMITTED);
}

cl_int clGetEventProfilingInfo(cl_event event, QUERY) {
  const Object* it = (Object*)event;
  if (!(it->properties & CL_QUEUE_PROFILING_ENABLE) || now() < it->end)
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  const cl_ulong stamp = name == CL_PROFILING_COMMAND_END     ? it->end
                         : name == CL_PROFILING_COMMAND_START ? it->start
                                                              : it->queued;
  return VALUE(cl_ulong, stamp - stamp % tick_ns);
}
