#include "repro/c_support.hpp"

#include <algorithm>
#include <vector>

namespace clwhy::repro {
namespace {

constexpr std::string_view support_base =
    R"c(// Helpers for repro.c: choosing a device, loading files, and comparing with the recording.
#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <direct.h>
#include <io.h>
#include <windows.h>
#define usleep(microseconds) Sleep((microseconds) / 1000)
// Paths are UTF-8.
static inline wchar_t* wide_path(const char* path) {
  static _Thread_local wchar_t wide[4200];
  return MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, 4200), wide;
}
static inline char* whole_path(const char* path) {
  static char whole[4096];
  WideCharToMultiByte(CP_UTF8, 0, _wfullpath(NULL, wide_path(path), 0), -1, whole, 4096, NULL, NULL);
  return whole;
}
#define realpath(path, unused) whole_path(path)
#define fopen(path, mode) _wfopen(wide_path(path), L##mode)
#define access(path, mode) _waccess(wide_path(path), mode)
#define chdir(path) _wchdir(wide_path(path))
#define _exit(code) (TerminateProcess(GetCurrentProcess(), code), abort())
#else
#include <unistd.h>
#endif

#ifndef FOLDER
#define FOLDER "."
#endif

static cl_platform_id platform;
static cl_device_id device;
static _Thread_local cl_int status;
static _Atomic int differences;
static double started;
static const char* folder;  // which holds this program's files

static inline double now_ms(void) {
#ifdef _WIN32
  LARGE_INTEGER now, rate;
  QueryPerformanceCounter(&now), QueryPerformanceFrequency(&rate);
  return now.QuadPart * 1e3 / rate.QuadPart;
#else
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
#endif
}

// Skips the driver's clean-up, which may wait for work that never ends.
static inline int verdict(void) {
  printf("%s (%.1f ms in all)\n", differences ? "Not reproduced" : "Behaved as recorded",
         now_ms() - started);
  fflush(stdout);
  _exit(differences ? 1 : 0);
}

static inline void expect(cl_int recorded, const char* name, cl_int seen, int line, int loudly) {
  if (seen != recorded) {
    printf("repro.c:%d: the call returned %d, not the recorded %s\n", line, seen, name);
    differences++;
    verdict();
  }
  if (loudly) printf("repro.c:%d: the call returned %d (%s), as recorded\n", line, seen, name);
}
#define CHECK(call) expect(CL_SUCCESS, "CL_SUCCESS", call, __LINE__, 0)
#define EXPECT(recorded, call) expect(recorded, #recorded, call, __LINE__, 1)

static inline int find_device(cl_device_type type, const char* wanted) {
  cl_platform_id platforms[16] = {0};
  clGetPlatformIDs(16, platforms, NULL);
  for (int p = 0; p < 16 && platforms[p]; p++) {
    cl_device_id devices[64] = {0};
    clGetDeviceIDs(platforms[p], type, 64, devices, NULL);
    for (int d = 0; d < 64 && devices[d]; d++) {
      char name[512] = "";
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name - 1, name, NULL);
      if (!strstr(name, wanted)) continue;
      platform = platforms[p];
      device = devices[d];
      return printf("Device: %s\n", name);
    }
  }
  return 0;
}

// The one that the first argument names; else the recorded one, a GPU, or any.
static inline void choose_device(int argc, char** argv, const char* recorded) {
  setvbuf(stdout, NULL, _IONBF, 0);
  folder = realpath(access(FOLDER "/repro.c", 0) == 0 ? FOLDER : ".", NULL);
  if (!find_device(CL_DEVICE_TYPE_ALL, argc > 1 ? argv[1] : recorded) &&
      (argc > 1 || (!find_device(CL_DEVICE_TYPE_GPU, "") && !find_device(CL_DEVICE_TYPE_ALL, "")))) {
    fprintf(stderr, "found no OpenCL device%s\n", argc > 1 ? " with that in its name" : "");
    exit(2);
  }
  started = now_ms();
}
)c";

struct SupportPart {
  std::vector<std::string_view> triggers;
  std::string_view text;
};

const SupportPart support_parts[] = {
    {{"load("}, R"c(
static inline void* load(const char* name) {
  char path[4200];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE* file = fopen(path, "rb");
  const long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  char* bytes = size < 0 ? NULL : calloc(size + 1, 1);
  if (!bytes || fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, size, file) != (size_t)size) {
    perror(path);
    exit(2);
  }
  fclose(file);
  return bytes;
}
)c"},
    {{"enter_folder("}, R"c(
// The folder under headers/ stands for the one in which the recorded program built its kernels.
static inline void enter_folder(const char* path) {
  if ((chdir(folder) == 0 && chdir(path) == 0) || path[0] == '/') return;
  perror(path);
  exit(2);
}
)c"},
    {{"allocated("}, R"c(
// SVM lies elsewhere in each run, so the pointers that data holds must follow it.
enum { RECORDED, HERE };
static struct Allocation {
  uint64_t at[2], size;
  struct Allocation* earlier;
}* _Atomic allocations;

static inline void allocated(char* here, uint64_t recorded, uint64_t size) {
  struct Allocation* added = malloc(sizeof *added);
  if (!added) exit(2);
  *added = (struct Allocation){{recorded, (uintptr_t)here}, size, allocations};
  allocations = added;
}

static inline void* move_pointers(void* bytes, size_t size, int from, int to) {
  for (char* at = bytes; size >= 8; at += 8, size -= 8) {
    uint64_t word;
    memcpy(&word, at, 8);
    const struct Allocation* found = NULL;
    for (const struct Allocation* it = allocations; it; it = it->earlier) {
      if (word - it->at[from] > it->size) continue;
      found = it;
      if (word - it->at[from] < it->size) break;  // or else it may be the start of another
    }
    if (found) word += found->at[to] - found->at[from];
    memcpy(at, &word, 8);
  }
  return bytes;
}
#define RELOCATED(size, ...) move_pointers(__VA_ARGS__, size, RECORDED, HERE)
)c"},
    {{"numbered("}, R"c(
static inline const char* numbered(const char* pattern, int number) {
  static _Thread_local char name[64];
  snprintf(name, sizeof name, pattern, number);
  return name;
}
)c"},
    {{"zeros("}, R"c(
#ifndef _WIN32
#include <sys/mman.h>
#endif
static inline char* zeros(size_t size) {
#ifdef _WIN32
  void* memory = VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (memory) return memory;
#else
  void* memory =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory != MAP_FAILED) return memory;
#endif
  fputs("out of memory\n", stderr);
  exit(2);
}
)c"},
    {{"store(", "CHECK_DATA("}, R"c(
// Where data lies in host memory: BYTES(count), or ROWS(the five fields).
typedef struct {
  size_t row_bytes, rows, slices, row_pitch, slice_pitch;
} Layout;
#define BYTES(count) ((Layout){count, 1, 1, 0, 0})
#define ROWS(...) ((Layout){__VA_ARGS__})

static inline char* row_at(char* memory, Layout layout, size_t row) {
  return memory + row / layout.rows * layout.slice_pitch + row % layout.rows * layout.row_pitch;
}
)c"},
    {{"store("}, R"c(
static inline void store(char* memory, Layout layout, char* bytes) {
  for (size_t row = 0; row < layout.rows * layout.slices; row++)
    memcpy(row_at(memory, layout, row), bytes + row * layout.row_bytes, layout.row_bytes);
  free(bytes);
}
)c"},
    {{"CHECK_DATA("}, R"c(
static inline uint32_t crc_of(const unsigned char* bytes, size_t size) {
  uint32_t table[256], crc = ~0u;
  for (uint32_t i = 0; i < 256; i++) {
    table[i] = i;
    for (int bit = 0; bit < 8; bit++) table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
  }
  for (size_t i = 0; i < size; i++) crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 255];
  return ~crc;
}

static inline void check_data(char* memory, Layout layout, uint32_t recorded, int line) {
  const size_t size = layout.row_bytes * layout.rows * layout.slices;
  unsigned char* packed = malloc(size);
  if (!packed) exit(2);
  for (size_t row = 0; row < layout.rows * layout.slices; row++)
    memcpy(packed + row * layout.row_bytes, row_at(memory, layout, row), layout.row_bytes);
  uint32_t crc = crc_of(packed, size);
#ifdef RELOCATED
  if (crc != recorded) crc = crc_of(move_pointers(packed, size, HERE, RECORDED), size);
#endif
  free(packed);
  if (crc == recorded) return;
  printf("repro.c:%d: the data's CRC-32 is %#x (recorded: %#x)\n", line, crc, recorded);
  if (!differences++) puts("Memory that nothing wrote, or another device's rounding, may be why.");
}
#define CHECK_DATA(memory, layout, recorded) check_data(memory, layout, recorded, __LINE__)
)c"},
    {{"as_float(", "as_double("}, R"c(
#define as_float(bits) ((union { uint32_t i; float f; }){(uint32_t)(bits)}.f)
#define as_double(bits) ((union { uint64_t i; double f; }){(uint64_t)(bits)}.f)
)c"},
    {{"SCRATCH("}, R"c(
#define SCRATCH(bytes) ((void*)(cl_ulong[(bytes) / 8 + 1]){0})
)c"},
    {{"NOT_AN_OBJECT"}, R"c(
static const cl_ulong not_an_object[512];
#define NOT_AN_OBJECT ((void*)not_an_object)
)c"},
    {{"EXTENSION("}, R"c(
#include <CL/cl_ext.h>
static inline void* extension(const char* name) {
  void* function = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (function) return function;
  fprintf(stderr, "this platform lacks %s\n", name);
  exit(2);
}
#define EXTENSION(name) ((name##_fn)extension(#name))
)c"},
    {{"print_build_log("}, R"c(
static inline void print_build_log(cl_program program) {
  size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char* log = calloc(size + 1, 1);
  if (log && !clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL)) puts(log);
  free(log);
}
)c"},
    {{"raise_flag"}, R"c(
#include <stdatomic.h>
static inline void CL_CALLBACK raise_flag(cl_event event, cl_int state, void* flag) {
  (void)event, (void)state;
  *(atomic_int*)flag = 1;
}
)c"},
    {{"poll_until_complete("}, R"c(
static inline void poll_until_complete(cl_event event) {
  for (cl_int state = CL_QUEUED; state > CL_COMPLETE; usleep(100))
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
}
)c"},
    {{"took(", "command_took("}, R"c(
// Times are in milliseconds.
static inline void took(const char* what, double seen, double recorded, double at_least) {
  printf("%s: %.3f ms (recorded: %.3f ms)\n", what, seen, recorded);
  if (seen >= at_least) return;
  printf("That is under the %.3f ms that would count as the same problem.\n", at_least);
  differences++;
}
)c"},
    {{"command_took("}, R"c(
static inline void command_took(const char* what, cl_event event, cl_profiling_info from,
                                cl_profiling_info to, double recorded, double at_least) {
  cl_ulong begin = 0, end = 0;
  clGetEventProfilingInfo(event, from, sizeof begin, &begin, NULL);
  clGetEventProfilingInfo(event, to, sizeof end, &end, NULL);
  took(what, end > begin ? (end - begin) / 1e6 : 0, recorded, at_least);
}
)c"},
    {{"print_timed("}, R"c(
static _Atomic long long timed_calls, timed_ns;
#define TIMED(...)                                     \
  {                                                    \
    const double start = now_ms();                     \
    __VA_ARGS__                                        \
    timed_ns += (long long)((now_ms() - start) * 1e6); \
    timed_calls++;                                     \
  }
static inline void print_timed(const char* what) {
  printf("%s: %.3f ms in %lld calls\n", what, timed_ns / 1e6, (long long)timed_calls);
}
)c"},
    {{"take_turn("}, R"c(
// The threads take turns, in the recorded order.
#ifndef _WIN32
#include <pthread.h>
#endif
static _Atomic long long turn;

static inline void take_turn(long long mine) {
  while (turn != mine) usleep(20);
}
static inline void pass_turn(void) { turn++; }
static inline void start_thread(void* (*function)(void*)) {
#ifdef _WIN32
  if (!CreateThread(NULL, 0, (LPTHREAD_START_ROUTINE)(void*)function, NULL, 0, NULL)) exit(2);
#else
  pthread_t thread;
  if (pthread_create(&thread, NULL, function, NULL) != 0) exit(2);
#endif
}
)c"},
    {{"expect_hang(", "expect_crash("}, R"c(
#include <signal.h>
#ifdef _WIN32
#define SIGALRM 14
#endif
static inline void end_as_recorded(int number) {
  const char* text = number == SIGALRM   ? "The call is still blocked: it hangs, as recorded\n"
                     : number == SIGABRT ? "The process aborted; it crashed in the recording too\n"
                                         : "The process crashed, as recorded\n";
  _exit(write(1, text, strlen(text)) < 0 || differences);
}

#ifdef _WIN32
static void CALLBACK on_timer(void* unused, BOOLEAN fired) { (void)unused, (void)fired, end_as_recorded(SIGALRM); }
static LONG WINAPI on_crash(EXCEPTION_POINTERS* crash) { return (void)crash, end_as_recorded(SIGSEGV), 0; }

static inline void expect_hang(unsigned seconds) {
  HANDLE timer;
  CreateTimerQueueTimer(&timer, NULL, on_timer, NULL, seconds * 1000, 0, 0);
}

static inline void expect_crash(void) {
  SetUnhandledExceptionFilter(on_crash);
  signal(SIGABRT, end_as_recorded);
}
#else
static inline void expect_hang(unsigned seconds) {
  signal(SIGALRM, end_as_recorded);
  alarm(seconds);
}

static inline void expect_crash(void) {
  const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP};
  for (int i = 0; i < 6; i++) signal(signals[i], end_as_recorded);
}
#endif

static inline void survived(const char* recorded) {
  printf("Every call returned; the recorded run %s\n", recorded);
  differences++;
}
)c"},
};

}  // namespace

std::string support_header(std::string_view program) {
  std::string text(support_base);
  const auto named = [&](std::string_view word) { return program.find(word) != program.npos; };
  for (const SupportPart& part : support_parts)
    if (std::any_of(part.triggers.begin(), part.triggers.end(), named)) text += part.text;
  return text;
}

const std::string_view repro_cmake_lists = R"cmake(cmake_minimum_required(VERSION 3.10)
project(repro C)
set(CMAKE_C_STANDARD 11)
find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
add_executable(repro repro.c)
target_compile_definitions(repro PRIVATE "FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
if(MSVC)
  target_compile_options(repro PRIVATE /experimental:c11atomics /utf-8)
endif()
target_link_libraries(repro PRIVATE OpenCL::OpenCL Threads::Threads)
)cmake";

}  // namespace clwhy::repro
