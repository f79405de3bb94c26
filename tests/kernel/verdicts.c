// Runs `kernel void k(global T* y, U a)` from a source, or from the file after an "@":
//   verdicts race|reset|handle|nothing SOURCE [link|binary [OPTIONS]]
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OK(call) \
  (void)((call) == CL_SUCCESS || (fprintf(stderr, "failed: %s\n", #call), exit(3), 0))

static cl_device_id device;
static cl_context context;

static cl_program build(const char* source, const char* way, const char* options) {
  static char text[1 << 16];
  const char* parts[] = {"// A line that the program puts first.\n", text};
  if (source[0] == '@') fread(text, 1, sizeof text - 1, fopen(source + 1, "rb"));
  cl_program program = source[0] == '@'
                           ? clCreateProgramWithSource(context, 2, parts, NULL, NULL)
                           : clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (!strcmp(way, "link")) {
    const char *header = "void put(global float* p, float v);", *name = "put.h";
    const char* library = "void put(global float* p, float v) { *p = v; }";
    cl_program embedded = clCreateProgramWithSource(context, 1, &header, NULL, NULL);
    cl_program parts[] = {program, clCreateProgramWithSource(context, 1, &library, NULL, NULL)};
    OK(clCompileProgram(parts[0], 1, &device, options, 1, &embedded, &name, NULL, NULL));
    OK(clCompileProgram(parts[1], 1, &device, "", 0, NULL, NULL, NULL, NULL));
    return clLinkProgram(context, 1, &device, "", 2, parts, NULL, NULL, NULL);
  }
  OK(clBuildProgram(program, 1, &device, options, NULL, NULL));
  if (strcmp(way, "binary") != 0) return program;
  size_t size;
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
  const unsigned char* binary = malloc(size);
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
  program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
  OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
  return program;
}

int main(int count, char** words) {
  if (count < 3) return 2;
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queues[] = {clCreateCommandQueue(context, device, 0, NULL),
                               clCreateCommandQueue(context, device, 0, NULL)};
  const char* options = count > 4 ? words[4] : "";
  cl_kernel kernel = clCreateKernel(build(words[2], count > 3 ? words[3] : "", options), "k", NULL);
  static float host[1 << 20];  // so large that needless uploads always cost enough to report
  const size_t items = 4096;
  cl_mem y = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, NULL, NULL);
  const int resets = !strcmp(words[1], "reset");
  if (!strcmp(words[1], "handle")) {  // a pointer to the host's array, in place of a buffer
    const float* array = host;
    clSetKernelArg(kernel, 0, sizeof array, &array);
    return 0;
  }
  OK(clSetKernelArg(kernel, 0, sizeof y, &y));
  if (!strcmp(words[1], "nothing")) {
    cl_mem none = NULL;
    OK(clSetKernelArg(kernel, 0, sizeof none, &none));
  }
  for (int round = 0; round < (resets ? 50 : 2); round++) {
    const float narrow = 2.0F + round;
    const double wide = narrow;
    if (resets || round == 0)
      OK(clEnqueueWriteBuffer(queues[0], y, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
    OK(strstr(options, "double") ? clSetKernelArg(kernel, 1, sizeof wide, &wide)
                                 : clSetKernelArg(kernel, 1, sizeof narrow, &narrow));
    OK(clEnqueueNDRangeKernel(queues[resets ? 0 : round], kernel, 1, NULL, &items, NULL, 0, NULL,
                              NULL));
  }
  OK(clFinish(queues[0]));
  OK(clFinish(queues[1]));
  return 0;
}
