#include "spy.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>

namespace clwhy::test {
namespace {

std::string prepare_test(bool board) {
  spy() = {};
  spy().pose_as_board = board;
  std::string folder = testing::TempDir() + "clwhy-" + std::to_string(std::random_device()());
  if (!std::filesystem::create_directory(folder))
    throw std::runtime_error("cannot create " + folder);
  // Storing a binary costs as much as building it, so only the tests of the cache turn it on.
  setenv("CLWHY_CACHE_DIR", "off", 1);
  return folder;
}

// PoCL takes most of a second to load its built-ins for each new one, so the tests share it. All
// that the library keeps is still each test's own.
cl_context drivers_context() {
  static const cl_context shared = Context().release();
  return shared;
}

}  // namespace

Spy& spy() {
  thread_local Spy seen;
  return seen;
}

LaunchTest::LaunchTest(bool board)
    : folder(prepare_test(board)),
      context(Context::wrap(drivers_context())),
      queue(context.queue()) {}

LaunchTest::~LaunchTest() {
  queue.finish();
  spy().pose_as_board = false;
  std::filesystem::remove_all(folder);
}

void expect_error(cl_int code, std::initializer_list<const char*> parts,
                  const std::function<void()>& action) {
  try {
    action();
    ADD_FAILURE() << "no error, where one should say: " << *parts.begin();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    for (const char* part : parts)
      EXPECT_TRUE(std::strstr(error.what(), part)) << error.what() << "\nlacks: " << part;
  }
}

const char* const counting_source = R"(
__kernel void blocked(__global int* visits, uint length) {
  const size_t g = get_global_id(0);
  for (size_t i = g * BLOCK_LEN; i < min((g + 1) * BLOCK_LEN, (size_t)length); ++i) visits[i] += 1;
}
__kernel void plain(__global int* visits) { visits[get_global_id(0)] += 1; }
__kernel void checked(__global int* visits, uint length) {
  if (get_global_id(0) < length) visits[get_global_id(0)] += 1;
})";

void expect_visited_once(const Queue& queue, const Buffer<int>& visits, std::size_t first,
                         std::size_t end, const EventList& conditions) {
  const std::vector<int> counts = queue.to_vector(visits, conditions);
  std::size_t i = 0;
  while (i < counts.size() && counts[i] == (i >= first && i < end)) ++i;
  EXPECT_EQ(i, counts.size()) << "element " << i << " has " << counts[i]
                              << " visits, for the range " << first << " to " << end;
  queue.fill(visits, 0).wait();
}

}  // namespace clwhy::test

using clwhy::test::spy;

#ifdef _WIN32
#define REAL(name)                     \
  reinterpret_cast<decltype(&(name))>( \
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleA("OpenCL.dll"), #name)))

int setenv(const char* name, const char* value, int /*replace*/) {
  return _wputenv_s(clwhy::test::utf8_path(name).c_str(), clwhy::test::utf8_path(value).c_str());
}
int unsetenv(const char* name) { return _putenv_s(name, ""); }
#else
#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

// Hidden, so that drivers that call their own entry points do not end up here.
__asm__(
    ".hidden clGetDeviceInfo, clGetKernelWorkGroupInfo, clEnqueueNDRangeKernel, clCreateBuffer\n"
    ".hidden clReleaseMemObject, clFlush, clCreateProgramWithSource, clEnqueueFillBuffer\n"
    ".hidden clEnqueueMarkerWithWaitList, clEnqueueWaitForEvents, clGetEventInfo\n"
    ".hidden clWaitForEvents");
#endif

extern "C" cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size,
                                  void* value, size_t* needed) {
  static constexpr char version[] = "OpenCL 1.1 EMBEDDED";
  if (spy().pose_as_board && what == CL_DEVICE_VERSION) {
    if (value) std::memcpy(value, version, sizeof version);
    if (needed) *needed = sizeof version;
    return CL_SUCCESS;
  }
  const cl_int status = REAL(clGetDeviceInfo)(device, what, size, value, needed);
  if (spy().pose_as_board && what == CL_DEVICE_TYPE)
    *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  if (spy().pose_as_board && what == CL_DEVICE_ADDRESS_BITS) *static_cast<cl_uint*>(value) = 32;
  return status;
}

extern "C" cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                           cl_kernel_work_group_info what, size_t size, void* value,
                                           size_t* needed) {
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, what, size, value, needed);
  if (spy().pose_as_board && what == CL_KERNEL_WORK_GROUP_SIZE) *static_cast<size_t*>(value) = 64;
  return status;
}

extern "C" cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel,
                                         cl_uint dimensions, const size_t* offset,
                                         const size_t* global, const size_t* local, cl_uint count,
                                         const cl_event* list, cl_event* event) {
  spy().launches.push_back({offset ? *offset : 0, *global, local ? *local : 0});
  if (spy().pose_as_board && local && *local > 64) return CL_INVALID_WORK_GROUP_SIZE;
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, count, list,
                                      event);
}

extern "C" cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host,
                                 cl_int* status) {
  spy().created.push_back(flags);
  return REAL(clCreateBuffer)(context, flags, size, host, status);
}

extern "C" cl_program clCreateProgramWithSource(cl_context context, cl_uint count,
                                                const char** texts, const size_t* sizes,
                                                cl_int* status) {
  ++spy().source_builds;
  return REAL(clCreateProgramWithSource)(context, count, texts, sizes, status);
}

extern "C" cl_int clReleaseMemObject(cl_mem memory) {
  ++spy().released;
  spy().out_of_memory = false;
  return REAL(clReleaseMemObject)(memory);
}

extern "C" cl_int clFlush(cl_command_queue queue) {
  spy().flushed.push_back(queue);
  return REAL(clFlush)(queue);
}

extern "C" cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem memory, const void* pattern,
                                      size_t pattern_size, size_t offset, size_t size,
                                      cl_uint count, const cl_event* list, cl_event* event) {
  ++spy().calls_of_1_2;
  if (spy().out_of_memory) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return REAL(clEnqueueFillBuffer)(queue, memory, pattern, pattern_size, offset, size, count, list,
                                   event);
}

extern "C" cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count,
                                              const cl_event* list, cl_event* event) {
  ++spy().calls_of_1_2;
  return REAL(clEnqueueMarkerWithWaitList)(queue, count, list, event);
}

extern "C" cl_int clWaitForEvents(cl_uint count, const cl_event* list) {
  if (spy().publish_late) spy().waited_for.insert(spy().waited_for.end(), list, list + count);
  return REAL(clWaitForEvents)(count, list);
}

extern "C" cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t size, void* value,
                                 size_t* needed) {
  const cl_int status = REAL(clGetEventInfo)(event, what, size, value, needed);
  const auto& waited = spy().waited_for;
  if (spy().publish_late && what == CL_EVENT_COMMAND_EXECUTION_STATUS &&
      std::count(waited.begin(), waited.end(), event) == 0) {
    *static_cast<cl_int*>(value) = CL_SUBMITTED;
  }
  return status;
}

// PoCL lacks this call of OpenCL 1.1; a barrier with a wait list means the same.
extern "C" cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count,
                                         const cl_event* list) {
  return clEnqueueBarrierWithWaitList(queue, count, list, nullptr);
}
