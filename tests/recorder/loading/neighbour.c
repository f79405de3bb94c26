/* Another tool beside the recorder, as a preload or a layer. It announces what it sees. */
#define _GNU_SOURCE
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdio.h>

/* As a preload, it finds itself for ever if a dlsym hook upsets RTLD_NEXT. */
cl_int clReleaseMemObject(cl_mem buffer) {
  puts("the preload saw a release");
  return ((__typeof__(&clReleaseMemObject))dlsym(RTLD_NEXT, "clReleaseMemObject"))(buffer);
}

static const cl_icd_dispatch* below;

static cl_int release_as_layer(cl_mem buffer) {
  const cl_int status = below->clReleaseMemObject(buffer);
  puts("the layer saw a release");
  return status;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_out) {
  (void)name, (void)size, (void)size_out;
  *(cl_layer_api_version*)value = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_out,
                   const cl_icd_dispatch** layer_out) {
  static const cl_icd_dispatch layer = {.clReleaseMemObject = release_as_layer};
  (void)entries;
  below = target;
  *entries_out = sizeof layer / sizeof(void*);
  *layer_out = &layer;
  return CL_SUCCESS;
}
