/* The same six calls, however the functions were come by. GET(name) gives one. */
#pragma once

#include <CL/cl.h>
#include <stdio.h>

#define MAKE_THE_CALLS(GET)                                                   \
  do {                                                                        \
    cl_platform_id platform = NULL;                                           \
    cl_device_id device = NULL;                                               \
    char name[100] = "";                                                      \
    GET(clGetPlatformIDs)(1, &platform, NULL);                                \
    GET(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, 100, name, NULL);      \
    GET(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);      \
    cl_context context = GET(clCreateContext)(0, 1, &device, 0, 0, 0);        \
    cl_mem buffer = GET(clCreateBuffer)(context, 0, 64, NULL, NULL);          \
    printf("%s %d\n", name, GET(clReleaseMemObject)(buffer)); /* last call */ \
  } while (0)
