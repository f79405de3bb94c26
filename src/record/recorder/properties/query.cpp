#include "record/recorder/properties/query.hpp"

#include <string_view>

namespace clwhy::recorder {

cl_int Query::ask(cl_uint name, size_t capacity, void* value, size_t* size_out) const {
  void* function = library_.find(api_);
  if (!function) return CL_INVALID_OPERATION;
  const auto call = [&](auto... subject) {
    using Typed = cl_int(void*, decltype(subject)..., cl_uint, size_t, void*, size_t*);
    return reinterpret_cast<Typed*>(function)(from_word<void*>(handle_), subject..., name, capacity,
                                              value, size_out);
  };
  if (api_ == Api::clGetKernelArgInfo) return call(from_word<cl_uint>(qualifier_));
  if (api_ == Api::clGetKernelWorkGroupInfo || api_ == Api::clGetProgramBuildInfo)
    return call(from_word<cl_device_id>(qualifier_));
  return call();
}

trace::Type Query::type() const {
  using trace::Type;
  switch (api_) {
    case Api::clGetPlatformInfo: return Type::platform;
    case Api::clGetDeviceInfo: return Type::device;
    case Api::clGetContextInfo: return Type::context;
    case Api::clGetCommandQueueInfo: return Type::queue;
    case Api::clGetMemObjectInfo:
    case Api::clGetImageInfo: return Type::mem;
    case Api::clGetProgramInfo:
    case Api::clGetProgramBuildInfo: return Type::program;
    case Api::clGetEventInfo: return Type::event;
    default: return Type::kernel;
  }
}

DriverTraits traits_of(const Library& library, cl_device_id device) {
  DriverTraits traits{10, false};
  if (!device) return traits;
  const Query about(library, Api::clGetDeviceInfo, device);
  HeapArray<char> text;
  if (about.get(CL_DEVICE_VERSION, text) && text.size() > sizeof "OpenCL 1.")
    traits.version = (text.data()[7] - '0') * 10 + text.data()[9] - '0';
  auto* platform = about.get<cl_platform_id>(CL_DEVICE_PLATFORM);
  if (!platform || !Query(library, Api::clGetPlatformInfo, platform).get(CL_PLATFORM_NAME, text))
    return traits;
  const std::string_view name = text.data();
  traits.switches_profiling = traits.events_fill_queue = name == "NVIDIA CUDA";
  traits.status_is_passive = name == "Portable Computing Language" || name == "Oclgrind";
  return traits;
}

}  // namespace clwhy::recorder
