// Everything through which a program could notice the recorder.
#include <atomic>
#include <cerrno>
#include <cfenv>
#include <vector>

#include "scene.hpp"

namespace {

void print_queue(const char* label, cl_command_queue queue, const example::Launch& launch) {
  cl_queue_properties list[8] = {};
  size_t size = 99;
  const cl_int status =
      clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
  cl_event event;
  ENQUEUE(queue, launch, &event);
  CHECK(clFinish(queue));
  cl_ulong stamp = 0;
  const cl_int profiling =
      clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, nullptr);
  std::printf("%s: flags %lu, list %d %zu [%lu %lu %lu], profiling %d %d\n", label,
              ask<cl_ulong>(clGetCommandQueueInfo, CL_QUEUE_PROPERTIES, queue), status, size,
              list[0], list[1], list[2], profiling, stamp != 0);
  CHECK(clReleaseCommandQueue(queue));
  std::printf("  after release: %d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END,
                                                               sizeof stamp, &stamp, nullptr));
  CHECK(clReleaseEvent(event));
}

// Drivers drop their own references a moment after a command ends. PoCL keeps one to a queue.
template <class Function, class Handle>
cl_uint settled_count(Function function, cl_uint name, Handle handle, cl_uint most) {
  for (int tries = 0; tries < 2000 && ask<cl_uint>(function, name, handle) > most; tries++)
    example::sleep_ms(1);
  return ask<cl_uint>(function, name, handle);
}

void CL_CALLBACK set_flag(cl_context /*context*/, void* flag) {
  *static_cast<std::atomic<bool>*>(flag) = true;
}

}  // namespace

SCENE(queue_properties) {
  const example::Launch tiny = rig.tiny();
  const auto with = [&](const cl_queue_properties* list) {
    return clCreateCommandQueueWithProperties(rig.context, rig.device, list, nullptr);
  };
  print_queue("old", rig.new_queue(), tiny);
  print_queue("old, profiling", rig.new_queue(CL_QUEUE_PROFILING_ENABLE), tiny);
  print_queue("null", with(nullptr), tiny);
  const cl_queue_properties empty[] = {0};
  print_queue("empty", with(empty), tiny);
  for (const cl_queue_properties flags : {0, 1, 2, 3}) {
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, flags, 0};
    print_queue("list", with(list), tiny);
  }
  cl_int error = 0;
  const cl_queue_properties wrong[] = {0x7777, 1, 0};
  const bool made = clCreateCommandQueueWithProperties(rig.context, rig.device, wrong, &error);
  std::printf("wrong list: %d %d\n", made, error);
  std::printf("marker without an event: %d\n", clEnqueueMarker(rig.queue, nullptr));
}

SCENE(unasked_stamps) {
  cl_event event;
  cl_ulong stamp = 0;
  CHECK(clEnqueueReadBuffer(rig.queue, rig.buffer(8), CL_TRUE, 0, 8, &stamp, 0, nullptr, &event));
  CHECK(clFinish(rig.queue));
  std::printf("%d\n", clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp,
                                              nullptr));
}

SCENE(reference_counts) {
  const example::Launch tiny = rig.tiny();
  cl_command_queue queue = rig.new_queue();
  cl_event gate = user_event(rig), event;
  CHECK(clEnqueueNDRangeKernel(queue, tiny.kernel, 1, nullptr, &tiny.global, nullptr, 1, &gate,
                               &event));
  std::printf("waiting event: %u\n", ask<cl_uint>(clGetEventInfo, CL_EVENT_REFERENCE_COUNT, event));
  CHECK(clRetainEvent(event));
  std::printf("retained: %u\n", ask<cl_uint>(clGetEventInfo, CL_EVENT_REFERENCE_COUNT, event));
  CHECK(clReleaseEvent(event));
  for (int i = 0; i < 5; i++) ENQUEUE(queue, tiny, nullptr);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFinish(queue));
  std::printf("ended event: %u\n",
              settled_count(clGetEventInfo, CL_EVENT_REFERENCE_COUNT, event, 1));
  CHECK(clReleaseEvent(event));
  std::printf("queue: %u\n",
              settled_count(clGetCommandQueueInfo, CL_QUEUE_REFERENCE_COUNT, queue, 2));
}

// The program makes no call after its releases, so only the recorder could keep the context alive.
SCENE(context_ends) {
  static std::atomic<bool> ended;
  cl_context context = clCreateContext(nullptr, 1, &rig.device, nullptr, nullptr, nullptr);
  CHECK(clSetContextDestructorCallback(context, set_flag, &ended));
  cl_command_queue queue = clCreateCommandQueue(context, rig.device, 0, nullptr);
  cl_event gate = clCreateUserEvent(context, nullptr);
  CHECK(clEnqueueMarkerWithWaitList(queue, 1, &gate, nullptr));
  CHECK(clReleaseCommandQueue(queue));
  CHECK(clReleaseContext(context));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clReleaseEvent(gate));
  for (int tries = 0; tries < 1000 && !ended; tries++) example::sleep_ms(10);
  std::printf("context ended: %d\n", ended.load());
}

// The same for a buffer that unfinished commands still use.
SCENE(buffer_ends) {
  static std::atomic<bool> ended;
  static int host[1024];
  const example::Launch tiny = rig.tiny();
  cl_mem buffer = rig.buffer(sizeof host, CL_MEM_USE_HOST_PTR, host), other = rig.buffer(4096);
  CHECK(clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void*) { ended = true; }, nullptr));
  cl_event gate = user_event(rig);
  CHECK(clEnqueueCopyBuffer(rig.queue, buffer, other, 0, 0, 64, 1, &gate, nullptr));
  example::set_arguments(tiny.kernel, buffer);
  ENQUEUE(rig.queue, tiny, nullptr);
  example::set_arguments(tiny.kernel, other);
  ENQUEUE(rig.queue, tiny, nullptr);
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  CHECK(clFlush(rig.queue));
  CHECK(clReleaseMemObject(buffer));
  for (int tries = 0; tries < 1000 && !ended; tries++) example::sleep_ms(10);
  std::printf("buffer ended: %d\n", ended.load());
}

SCENE(build_options) {
  const char* source =
      "#ifdef NEVER\n#include <more.h>\n#endif\n"
      "kernel void copy(global const int* from, global int* to) { *to = *from; }\n";
  for (const char* options :
       {static_cast<const char*>(nullptr), "", "-DA=1", "-cl-kernel-arg-info"}) {
    cl_program program = clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr);
    CHECK(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    char text[200] = "";
    size_t size = 0;
    CHECK(clGetProgramBuildInfo(program, rig.device, CL_PROGRAM_BUILD_OPTIONS, 0, nullptr, &size));
    CHECK(
        clGetProgramBuildInfo(program, rig.device, CL_PROGRAM_BUILD_OPTIONS, size, text, nullptr));
    std::printf("options %zu [%s]", size, text);
    const clwhy::Phase phase("kernels");
    cl_kernel kernel = rig.kernel(program, "copy");
    for (const cl_uint index : {0, 2})
      std::printf(" %d", clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, 200, text, nullptr));
    std::printf(" [%s]\n", text);
  }
}

SCENE(odd_builds) {
  static std::atomic<int> callbacks;
  const char* source = "#ifdef NEVER\n#include <more.h>\n#endif\nkernel void nothing() {}";
  const auto build = [&](const char* options, void (*notify)(cl_program, void*)) {
    return clBuildProgram(clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr), 0,
                          nullptr, options, notify, nullptr);
  };
  std::printf("without arguments: %d\n", build("", nullptr));
  const cl_int status = build("-no-such-option", [](cl_program, void*) { callbacks++; });
  std::printf("%d after %d callbacks\n", status, callbacks.load());
}

SCENE(broken_build) {
  const char* source = "#ifdef NEVER\n#include <more.h>\n#endif\nkernel void broken() { 1 = 2; }";
  clBuildProgram(clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr), 0, nullptr,
                 "-DA=1", nullptr, nullptr);
}

SCENE(plain_build) {
  cl_kernel kernel = rig.kernel(
      rig.build("kernel void copy(global const T* from, global T* to) { *to = *from; }", "-DT=int"),
      "copy");
  const char wrong_size = 0;
  clSetKernelArg(kernel, 1, sizeof wrong_size, &wrong_size);
}

SCENE(errno_and_exceptions) {
  const example::Launch tiny = rig.tiny();
  cl_mem buffer = rig.buffer(4);
  try {
    errno = EDOM;
    std::feclearexcept(FE_ALL_EXCEPT);
    clSetKernelArg(tiny.kernel, 0, sizeof buffer, &buffer);
    std::printf("errno %d, floating-point flags %d\n", errno, std::fetestexcept(FE_ALL_EXCEPT));
    throw 7;
  } catch (int thrown) {
    std::printf("caught %d\n", thrown);
  }
}

SCENE(fill_colours) {
  const cl_image_desc description{
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
  const size_t origin[3] = {}, region[3] = {4, 4, 1};
  const float color[4] = {};
  for (const cl_channel_order order : {CL_DEPTH, CL_RGBA}) {
    const cl_image_format format{order, CL_FLOAT};
    cl_mem image = clCreateImage(rig.context, 0, &format, &description, nullptr, nullptr);
    CHECK(clEnqueueFillImage(rig.queue, image, color, origin, region, 0, nullptr, nullptr));
    CHECK(clFinish(rig.queue));
    CHECK(clReleaseMemObject(image));
  }
}
