#include "opencl/cl.hpp"
#include "opencl/names.hpp"

namespace clwhy::opencl {
namespace {

struct ErrorCode {
  std::int32_t code;
  const char* name;
  const char* meaning;
};

#define CLWHY_CODE(name, meaning) \
  { name, #name, meaning }

constexpr ErrorCode error_codes[] = {
    CLWHY_CODE(CL_SUCCESS, "the call succeeded"),
    CLWHY_CODE(CL_DEVICE_NOT_FOUND, "no device of the requested type exists on this platform"),
    CLWHY_CODE(CL_DEVICE_NOT_AVAILABLE, "the device exists but cannot be used now"),
    CLWHY_CODE(CL_COMPILER_NOT_AVAILABLE, "the driver has no compiler, so it takes only binaries"),
    CLWHY_CODE(CL_MEM_OBJECT_ALLOCATION_FAILURE,
               "the device has no room for a buffer or image that the call needs"),
    CLWHY_CODE(CL_OUT_OF_RESOURCES,
               "the device ran out of some resource, or an earlier kernel faulted"),
    CLWHY_CODE(CL_OUT_OF_HOST_MEMORY, "the driver could not allocate host memory"),
    CLWHY_CODE(CL_PROFILING_INFO_NOT_AVAILABLE,
               "the queue does not profile, the command is unfinished, or it is a user event"),
    CLWHY_CODE(CL_MEM_COPY_OVERLAP, "the source and destination of the copy overlap"),
    CLWHY_CODE(CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats"),
    CLWHY_CODE(CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device does not support this image format"),
    CLWHY_CODE(CL_BUILD_PROGRAM_FAILURE, "the program did not build; the build log says why"),
    CLWHY_CODE(CL_MAP_FAILURE, "the region could not be mapped into host memory"),
    CLWHY_CODE(CL_MISALIGNED_SUB_BUFFER_OFFSET,
               "a sub-buffer's origin is not a multiple of the device's base address alignment"),
    CLWHY_CODE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
               "a command that this call waited for ended with an error"),
    CLWHY_CODE(CL_COMPILE_PROGRAM_FAILURE, "the program did not compile; the build log says why"),
    CLWHY_CODE(CL_LINKER_NOT_AVAILABLE, "the driver has no linker"),
    CLWHY_CODE(CL_LINK_PROGRAM_FAILURE, "the program did not link; the build log says why"),
    CLWHY_CODE(CL_DEVICE_PARTITION_FAILED, "the device could not be partitioned in this way"),
    CLWHY_CODE(CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
               "the program was not built from source with -cl-kernel-arg-info"),
    CLWHY_CODE(CL_INVALID_VALUE,
               "an argument is out of range, null where it may not be, or at odds with another"),
    CLWHY_CODE(CL_INVALID_DEVICE_TYPE, "the device type is not a known one"),
    CLWHY_CODE(CL_INVALID_PLATFORM, "the platform is not valid"),
    CLWHY_CODE(CL_INVALID_DEVICE,
               "the device is not valid, or does not belong to the context or program"),
    CLWHY_CODE(CL_INVALID_CONTEXT,
               "the context is not valid, or the call mixes objects of different contexts"),
    CLWHY_CODE(CL_INVALID_QUEUE_PROPERTIES, "the device does not support these queue properties"),
    CLWHY_CODE(CL_INVALID_COMMAND_QUEUE,
               "the queue is not valid, or an earlier command on it faulted"),
    CLWHY_CODE(
        CL_INVALID_HOST_PTR,
        "the host pointer and the CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR flag disagree"),
    CLWHY_CODE(CL_INVALID_MEM_OBJECT, "a buffer or image is not valid, or is of the wrong kind"),
    CLWHY_CODE(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
               "the channel order and type do not make a valid format"),
    CLWHY_CODE(CL_INVALID_IMAGE_SIZE, "the image's size is beyond what the device supports"),
    CLWHY_CODE(CL_INVALID_SAMPLER, "the sampler is not valid"),
    CLWHY_CODE(CL_INVALID_BINARY,
               "the binary is damaged, or was built for another device or driver"),
    CLWHY_CODE(CL_INVALID_BUILD_OPTIONS, "the compiler does not accept the build options"),
    CLWHY_CODE(CL_INVALID_PROGRAM, "the program is not valid"),
    CLWHY_CODE(CL_INVALID_PROGRAM_EXECUTABLE,
               "the program has not been built successfully for this device"),
    CLWHY_CODE(CL_INVALID_KERNEL_NAME, "the program has no kernel of this name"),
    CLWHY_CODE(CL_INVALID_KERNEL_DEFINITION,
               "the kernel's signature differs between the program's devices"),
    CLWHY_CODE(CL_INVALID_KERNEL, "the kernel is not valid"),
    CLWHY_CODE(CL_INVALID_ARG_INDEX, "the kernel has no argument at this index"),
    CLWHY_CODE(CL_INVALID_ARG_VALUE, "the value does not suit this kind of argument"),
    CLWHY_CODE(CL_INVALID_ARG_SIZE, "the size given is not the size of the argument's type"),
    CLWHY_CODE(CL_INVALID_KERNEL_ARGS, "an argument of the kernel has not been set"),
    CLWHY_CODE(CL_INVALID_WORK_DIMENSION,
               "the number of dimensions is 0, or more than the device supports"),
    CLWHY_CODE(
        CL_INVALID_WORK_GROUP_SIZE,
        "the local size does not divide the global size, is too large, or is not the required one"),
    CLWHY_CODE(CL_INVALID_WORK_ITEM_SIZE,
               "the local size is beyond the device's limit in one dimension"),
    CLWHY_CODE(CL_INVALID_GLOBAL_OFFSET,
               "the offset plus the global size does not fit the device's size_t"),
    CLWHY_CODE(CL_INVALID_EVENT_WAIT_LIST,
               "the wait list's count and pointer disagree, or an entry is not a valid event"),
    CLWHY_CODE(CL_INVALID_EVENT, "the event is not valid"),
    CLWHY_CODE(CL_INVALID_OPERATION,
               "the device does not support this, or the object's state forbids it"),
    CLWHY_CODE(CL_INVALID_GL_OBJECT, "the OpenGL object is not valid, or is of the wrong kind"),
    CLWHY_CODE(CL_INVALID_BUFFER_SIZE,
               "the size is 0, or more than the device allows in one allocation"),
    CLWHY_CODE(CL_INVALID_MIP_LEVEL, "the mipmap level is not valid for this texture"),
    CLWHY_CODE(CL_INVALID_GLOBAL_WORK_SIZE,
               "the global size is missing, 0 before OpenCL 2.1, or too large for the device"),
    CLWHY_CODE(CL_INVALID_PROPERTY,
               "a property is unknown, repeated, or has a value that is not allowed"),
    CLWHY_CODE(CL_INVALID_IMAGE_DESCRIPTOR,
               "the image's type, sizes and pitches do not fit together"),
    CLWHY_CODE(CL_INVALID_COMPILER_OPTIONS, "the compiler does not accept the options"),
    CLWHY_CODE(CL_INVALID_LINKER_OPTIONS, "the linker does not accept the options"),
    CLWHY_CODE(CL_INVALID_DEVICE_PARTITION_COUNT,
               "the partition asks for more sub-devices or compute units than exist"),
    CLWHY_CODE(CL_INVALID_PIPE_SIZE, "the pipe's packet size or count is 0 or too large"),
    CLWHY_CODE(CL_INVALID_DEVICE_QUEUE, "the argument is not a valid device queue"),
    CLWHY_CODE(CL_INVALID_SPEC_ID, "the module has no specialization constant with this id"),
    CLWHY_CODE(CL_MAX_SIZE_RESTRICTION_EXCEEDED,
               "an argument is larger than the size that the kernel declares for it"),
    // Extensions go by number: which of them cl_ext.h defines depends on its age.
    {-1000, "CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR",
     "the OpenGL context or share group is not valid"},
    {-1001, "CL_PLATFORM_NOT_FOUND_KHR", "the loader found no driver that it could load"},
    {-1057, "CL_DEVICE_PARTITION_FAILED_EXT", "the device could not be partitioned in this way"},
    {-1058, "CL_INVALID_PARTITION_COUNT_EXT", "the partition's counts are not valid"},
    {-1059, "CL_INVALID_PARTITION_NAME_EXT",
     "the partition names a compute unit that does not exist"},
    {-1092, "CL_EGL_RESOURCE_NOT_ACQUIRED_KHR", "the EGL object was used without being acquired"},
    {-1093, "CL_INVALID_EGL_OBJECT_KHR", "the object was not made from an EGL resource"},
    {-1098, "CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL", "the VA-API display is not valid"},
    {-1099, "CL_INVALID_VA_API_MEDIA_SURFACE_INTEL", "the VA-API surface is not valid"},
    {-1100, "CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL",
     "the VA-API surface is already acquired"},
    {-1101, "CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL",
     "the VA-API surface was used without being acquired"},
    {-1108, "CL_COMMAND_TERMINATED_ITSELF_WITH_FAILURE_ARM",
     "the kernel ended itself with a failure"},
    {-1121, "CL_CONTEXT_TERMINATED_KHR", "the context has been terminated"},
    {-1138, "CL_INVALID_COMMAND_BUFFER_KHR", "the command buffer is not valid"},
    {-1139, "CL_INVALID_SYNC_POINT_WAIT_LIST_KHR", "the list of sync points is not valid"},
    {-1140, "CL_INCOMPATIBLE_COMMAND_QUEUE_KHR", "the queue does not suit the command buffer"},
    {-1141, "CL_INVALID_MUTABLE_COMMAND_KHR", "the mutable command is not valid"},
    {-1142, "CL_INVALID_SEMAPHORE_KHR", "the semaphore is not valid"},
};

#undef CLWHY_CODE

const ErrorCode* find_error_code(std::int32_t code) {
  for (const ErrorCode& entry : error_codes) {
    if (entry.code == code) return &entry;
  }
  return nullptr;
}

}  // namespace

std::string error_name(std::int32_t code) {
  const ErrorCode* entry = find_error_code(code);
  return entry ? entry->name : "error " + std::to_string(code);
}

std::string_view error_meaning(std::int32_t code) {
  const ErrorCode* entry = find_error_code(code);
  return entry ? entry->meaning : "";
}

}  // namespace clwhy::opencl
