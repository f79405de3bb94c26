/* Another tool beside the recorder, as a preload or a layer. It announces the releases that it
 * sees, and counts launches and their arguments: what a program did, to hold a trace against. */
#define _GNU_SOURCE
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

/* As a preload, it finds itself for ever if a dlsym hook upsets RTLD_NEXT. */
cl_int clReleaseMemObject(cl_mem buffer) {
  fputs("the preload saw a release\n", stderr);
  return ((__typeof__(&clReleaseMemObject))dlsym(RTLD_NEXT, "clReleaseMemObject"))(buffer);
}

static const cl_icd_dispatch* below;
static atomic_long launches, arguments;

static cl_int release_as_layer(cl_mem buffer) {
  const cl_int status = below->clReleaseMemObject(buffer);
  fputs("the layer saw a release\n", stderr);
  return status;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t* offset, const size_t* global, const size_t* local, cl_uint count,
                     const cl_event* waits, cl_event* event) {
  launches++;
  return below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                       waits, event);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  arguments++;
  return below->clSetKernelArg(kernel, index, size, value);
}

__attribute__((destructor)) static void print_counts(void) {
  if (launches) fprintf(stderr, "counted %ld %ld\n", launches, arguments);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_out) {
  (void)name, (void)size, (void)size_out;
  *(cl_layer_api_version*)value = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_out,
                   const cl_icd_dispatch** layer_out) {
  static const cl_icd_dispatch layer = {.clReleaseMemObject = release_as_layer,
                                        .clEnqueueNDRangeKernel = launch,
                                        .clSetKernelArg = set_argument};
  (void)entries;
  below = target;
  *entries_out = sizeof layer / sizeof(void*);
  *layer_out = &layer;
  return CL_SUCCESS;
}

/* Recent Khronos loaders skip a layer without it. */
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch* target,
                                 cl_uint* entries_out, const cl_icd_dispatch** layer_out,
                                 const cl_properties* properties) {
  (void)properties;
  return clInitLayer(entries, target, entries_out, layer_out);
}
