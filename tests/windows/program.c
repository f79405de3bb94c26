// The ways in which a Windows program finds OpenCL, starts others and ends: program CASE [WORDS].
// With LOADED defined it links no OpenCL library, and with LIBRARY it is a DLL for such a program.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <clwhy/ranges.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <windows.h>

#ifdef LOADED
static HMODULE loader;
#define CL(name) ((__typeof__(&name))(void*)GetProcAddress(loader, #name))
#else
#define CL(name) name
#endif

static cl_platform_id platform;

static void ask(int times) {
  cl_platform_id found = NULL;
  while (times--) CL(clGetPlatformIDs)(1, &found, NULL);
  platform = found;
}

#ifdef LIBRARY
__declspec(dllexport) void library_function(void) { ask(1); }

static __typeof__(&clReleaseContext) call_late;
static cl_context kept;
__declspec(dllexport) void call_at_exit(void* function, cl_context context) {
  call_late = function, kept = context;
}

BOOL WINAPI DllMain(HINSTANCE self, DWORD event, void* unused) {
  if (event == DLL_PROCESS_ATTACH && getenv("ASK_WHILE_LOADING")) ask(1);
  if (event == DLL_PROCESS_DETACH && kept) call_late(kept), call_late(kept);
#ifndef LOADED
  if (event == DLL_PROCESS_DETACH) ask(1);
#endif
  return TRUE;
}
#else

static cl_context new_context(cl_device_id* device) {
  ask(1);
  CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, device, NULL);
  return CL(clCreateContext)(NULL, 1, device, NULL, NULL, NULL);
}

// Prints 5. The header, if there is one, defines STEP.
static cl_command_queue launch(const char* source, const char* options) {
  cl_device_id device;
  cl_context context = new_context(&device);
  cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, NULL);
  cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
  CL(clBuildProgram)(program, 0, NULL, options, NULL, NULL);
  cl_kernel kernel = CL(clCreateKernel)(program, "count", NULL);
  int count = 0;
  cl_mem counter = CL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, 4, &count, NULL);
  CL(clSetKernelArg)(kernel, 0, sizeof counter, &counter);
  clwhy_range_begin("counting");
  const size_t one = 1;
  for (int i = 0; i < 5; i++)
    CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);  // launches
  CL(clEnqueueReadBuffer)(queue, counter, CL_TRUE, 0, 4, &count, 0, NULL, NULL);
  clwhy_range_end();
  printf("%d\n", count);
  fflush(stdout);
  return queue;
}

static DWORD run(wchar_t* line, wchar_t* environment, DWORD patience_ms) {
  STARTUPINFOW start = {sizeof start};
  PROCESS_INFORMATION child;
  DWORD status = 99;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, CREATE_UNICODE_ENVIRONMENT, environment, NULL,
                      &start, &child))
    return status;
  WaitForSingleObject(child.hProcess, patience_ms);
  GetExitCodeProcess(child.hProcess, &status);
  return patience_ms ? status : 0;
}

static void print_wide(const wchar_t* wide) {
  static char text[1 << 16];
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, sizeof text, NULL, NULL);
  printf("[%s]\n", text);
}

static DWORD WINAPI ask_thrice(void* unused) { return ask(3), 0; }

static DWORD WINAPI ask_for_ever(void* unused) {
  for (;;) ask(1);
}

// Counts its finished calls in a file, and is killed in the middle of one.
static DWORD WINAPI ask_and_count(void* path) {
  HANDLE file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
  volatile LONG64* count = MapViewOfFile(CreateFileMappingW(file, NULL, PAGE_READWRITE, 0, 8, NULL),
                                         FILE_MAP_WRITE, 0, 0, 8);
  for (;; ++*count) ask(1);
}

static jmp_buf outside;
static void jump_out(int signal) { longjmp(outside, 1); }

static void wait_for_ever(void) {
  cl_device_id device;
  cl_event never = CL(clCreateUserEvent)(new_context(&device), NULL);
  puts("waiting");
  fflush(stdout);
  CL(clWaitForEvents)(1, &never);  // waits
}

int wmain(int count, wchar_t** words) {
#define IS(name) (wcscmp(words[1], L##name) == 0)
#ifdef LOADED
  if (IS("call-late")) LoadLibraryW(words[2]);  // first, and so it is unloaded last
  loader = LoadLibraryW(words[--count]);
#endif
  if (IS("launch")) launch("kernel void count(global int* n) { *n += 1; }", "");
  if (IS("header"))
    launch("#include <step.h>\nkernel void count(global int* n) { *n += STEP; }",
           getenv("BUILD_OPTIONS"));
  if (IS("ask")) ask(_wtoi(words[2]));
  if (IS("ask-late")) Sleep(2500), ask(4);
  if (IS("words"))
    for (int i = 2; i < count; i++) print_wide(words[i]);
  if (IS("environment")) {
    for (wchar_t* entry = GetEnvironmentStringsW(); *entry; entry += wcslen(entry) + 1)
      print_wide(entry);
    ask(2);
  }
  if (IS("exit")) return ask(1), (int)wcstoul(words[2], NULL, 0);
  if (IS("start")) return ask(1), run(words[2], NULL, INFINITE);
  if (IS("start-bare")) return run(words[2], L"ONLY=this\0", INFINITE);
  if (IS("start-and-leave")) return run(words[2], NULL, 0);
  if (IS("plug-in"))
    for (int i = 0; i < 2; i++) {
      HMODULE plug_in = LoadLibraryW(words[2]);
      GetProcAddress(plug_in, "library_function")();
      if (i == 0) FreeLibrary(plug_in);
    }
  if (IS("call-late")) {
    cl_device_id device;
    GetProcAddress(GetModuleHandleW(L"late.dll"), "call_at_exit")(CL(clRetainContext),
                                                                  new_context(&device));
  }
  if (IS("threads"))
    for (int i = 0; i < 40; i++)
      WaitForSingleObject(CreateThread(NULL, 0, ask_thrice, NULL, 0, NULL), INFINITE);
  if (IS("exit-among-threads")) {
    ask(1);
    LoadLibraryW(words[2]);
    for (int i = 0; i < 3; i++) CreateThread(NULL, 0, ask_for_ever, NULL, 0, NULL);
    Sleep(30);
  }
  if (IS("killed")) {
    ask(1);
    CreateThread(NULL, 0, ask_and_count, words[2], 0, NULL);
    Sleep(_wtoi(words[3]));
    TerminateProcess(GetCurrentProcess(), 9);
  }
  if (IS("crash")) ask(1), CL(clGetPlatformIDs)(1, (cl_platform_id*)8, NULL);  // crashes
  if (IS("survive")) {
    signal(SIGSEGV, jump_out);
    if (!setjmp(outside)) ask(1), CL(clGetPlatformIDs)(1, (cl_platform_id*)8, NULL);
    ask(5);
    return *(volatile int*)8;
  }
  if (IS("status")) printf("%lu\n", run(words[2], NULL, INFINITE));
  if (IS("hang")) wait_for_ever();
  return 0;
}
#endif
