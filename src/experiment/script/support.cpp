#include "experiment/script/support.hpp"

namespace clwhy::experiment {

using trace::Api;

Api core_equivalent(Api api) {
  switch (api) {
    case Api::clCreateCommandQueueWithPropertiesKHR: return Api::clCreateCommandQueueWithProperties;
    case Api::clCreateProgramWithILKHR: return Api::clCreateProgramWithIL;
    case Api::clCreateBufferWithPropertiesINTEL: return Api::clCreateBufferWithProperties;
    default: return api;
  }
}

bool is_replayed_extension(Api api) {
#define CLWHY_CASE(name) case Api::name:
  switch (api) {
    CLWHY_REPLAYED_EXTENSIONS(CLWHY_CASE) return true;
    default: return false;
  }
#undef CLWHY_CASE
}

bool has_no_effect(Api api) {
  switch (api) {
    case Api::clCreateSubDevices:
    case Api::clRetainDevice:
    case Api::clReleaseDevice:
    case Api::clSetContextDestructorCallback:
    case Api::clSetMemObjectDestructorCallback:
    case Api::clSetProgramReleaseCallback:
    case Api::clUnloadCompiler:
    case Api::clUnloadPlatformCompiler: return true;
    default: return false;
  }
}

std::string_view obstacle_in(Api api) {
  const auto named = [&](std::string_view part) {
    return name_of(api).find(part) != std::string_view::npos;
  };
  if (named("GL")) return "objects shared with OpenGL or EGL, which the trace does not hold";
  if (api == Api::clEnqueueNativeKernel) return "native kernels, which are the program's own code";
  if (named("CommandBuffer") || named("clCommand")) return "command buffers";
  if (api >= Api::clCreateEventFromGLsyncKHR && !is_replayed_extension(api))
    return "memory or semaphores shared with another API";
  return {};
}

}  // namespace clwhy::experiment
