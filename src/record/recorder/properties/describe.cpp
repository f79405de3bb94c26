#include "record/recorder/properties/describe.hpp"

#include <algorithm>

#include "record/recorder/calls/own_cost.hpp"
#include "record/recorder/properties/query.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/tables.hpp"
#include "record/recorder/support/vector.hpp"
#include "record/recorder/timing/profiling_flag.hpp"

namespace clwhy::recorder {
namespace {

using PropertyNames = std::initializer_list<cl_uint>;

SeenSet<4096> described_objects;
HandleMap<size_t, 256> fill_color_sizes;
Relaxed<bool> described_process;
// Counts new programs and builds, after which a program's handle may stand for other kernels.
Relaxed<uint32_t> build_epoch;

bool is_undescribed(const void* handle) {
  return described_objects.insert(mix(1, to_word(handle)));
}

// Puts on record those of a query's answers that the driver has.
class Facts {
 public:
  Facts(const Describer& to, Api api, const void* handle, uint64_t qualifier = 0)
      : query(to.library, api, handle, qualifier), stream_(to.stream) {}

  // Drivers say how wide a number is, and the recorder's processors are little-endian.
  void numbers(PropertyNames names) const {
    for (const cl_uint name : names) {
      uint64_t value = 0;
      size_t size = 0;
      if (query.ask(name, 0, nullptr, &size) == CL_SUCCESS && size && size <= sizeof value &&
          query.ask(name, size, &value, nullptr) == CL_SUCCESS)
        write(name, value);
    }
  }

  bool texts(PropertyNames names) const {
    HeapArray<char> text;
    bool any = false;
    for (const cl_uint name : names) {
      if (!query.get(name, text)) continue;
      write(name, 0, {{trace::property::text, text.data(), std::strlen(text.data())}});
      any = true;
    }
    return any;
  }

  // An array of cl_name_version, as one text with a space after each name.
  void names(cl_uint name) const {
    HeapArray<cl_name_version> entries;
    if (!query.get(name, entries)) return;
    String text;
    for (const cl_name_version& entry : entries)
      (text += {entry.name, strnlen(entry.name, sizeof entry.name)}) += " ";
    write(name, 0, {{trace::property::text, text.c_str(), text.size()}});
  }

  template <class T>
  void list(cl_uint name, const HeapArray<T>& values) const {
    const HeapArray<uint64_t> words(values.size());
    if (!words.data()) return;
    std::transform(values.begin(), values.end(), words.begin(), [](T v) { return to_word(v); });
    write(name, 0, {{trace::property::list, words.data(), words.size() * sizeof(uint64_t)}});
  }

  template <class T = size_t>
  void list(cl_uint name) const {
    if (HeapArray<T> values; query.get(name, values)) list(name, values);
  }

  void write(cl_uint name, uint64_t number, std::initializer_list<Attachment> rest = {}) const {
    stream_.write(slot::property, trace::Kind::property, ticks(),
                  {to_word(query.type()), query.handle(), name, query.qualifier(), number}, rest);
  }

  const Query query;

 private:
  Stream& stream_;
};

void describe_platform(const Describer& to, cl_platform_id platform) {
  if (!platform || !is_undescribed(platform)) return;
  Facts(to, Api::clGetPlatformInfo, platform)
      .texts({CL_PLATFORM_NAME, CL_PLATFORM_VENDOR, CL_PLATFORM_VERSION, CL_PLATFORM_PROFILE,
              CL_PLATFORM_EXTENSIONS});
}

// Questions from later versions than the device's are left out, since some drivers log them.
void describe_new_device(const Describer& to, cl_device_id device) {
  const Facts facts(to, Api::clGetDeviceInfo, device);
  describe_platform(to, facts.query.get<cl_platform_id>(CL_DEVICE_PLATFORM));
  facts.texts({CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
               CL_DEVICE_PROFILE, CL_DEVICE_EXTENSIONS});
  facts.numbers({CL_DEVICE_PLATFORM,
                 CL_DEVICE_TYPE,
                 CL_DEVICE_VENDOR_ID,
                 CL_DEVICE_MAX_COMPUTE_UNITS,
                 CL_DEVICE_MAX_CLOCK_FREQUENCY,
                 CL_DEVICE_ADDRESS_BITS,
                 CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS,
                 CL_DEVICE_MAX_WORK_GROUP_SIZE,
                 CL_DEVICE_GLOBAL_MEM_SIZE,
                 CL_DEVICE_MAX_MEM_ALLOC_SIZE,
                 CL_DEVICE_GLOBAL_MEM_CACHE_SIZE,
                 CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
                 CL_DEVICE_LOCAL_MEM_SIZE,
                 CL_DEVICE_LOCAL_MEM_TYPE,
                 CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
                 CL_DEVICE_MAX_CONSTANT_ARGS,
                 CL_DEVICE_MAX_PARAMETER_SIZE,
                 CL_DEVICE_MEM_BASE_ADDR_ALIGN,
                 CL_DEVICE_PROFILING_TIMER_RESOLUTION,
                 CL_DEVICE_QUEUE_PROPERTIES,
                 CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
                 CL_DEVICE_IMAGE_SUPPORT,
                 CL_DEVICE_IMAGE2D_MAX_WIDTH,
                 CL_DEVICE_IMAGE2D_MAX_HEIGHT,
                 CL_DEVICE_IMAGE3D_MAX_WIDTH,
                 CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                 CL_DEVICE_IMAGE3D_MAX_DEPTH});
  facts.list(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  const int version = traits_of(to.library, device).version;
  if (version >= 11) facts.texts({CL_DEVICE_OPENCL_C_VERSION});
  if (version >= 11) facts.numbers({CL_DEVICE_HOST_UNIFIED_MEMORY});
  if (version >= 12) facts.numbers({CL_DEVICE_PARENT_DEVICE, CL_DEVICE_DOUBLE_FP_CONFIG});
  if (version >= 20) facts.numbers({CL_DEVICE_SVM_CAPABILITIES});
  if (version < 30) return;
  facts.numbers(
      {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE});
  facts.names(CL_DEVICE_OPENCL_C_FEATURES);
}

void describe_device(const Describer& to, cl_device_id device) {
  if (device && is_undescribed(device)) describe_new_device(to, device);
}

void describe_context(const Describer& to, cl_context context) {
  const Facts facts(to, Api::clGetContextInfo, context);
  HeapArray<cl_device_id> devices;
  if (!context || !facts.query.get(CL_CONTEXT_DEVICES, devices)) return;
  for (cl_device_id device : devices) describe_device(to, device);
  facts.list(CL_CONTEXT_DEVICES, devices);
}

void describe_mem(const Describer& to, cl_mem mem) {
  const Facts facts(to, Api::clGetMemObjectInfo, mem);
  facts.numbers({CL_MEM_TYPE, CL_MEM_SIZE, CL_MEM_FLAGS, CL_MEM_CONTEXT});
  const auto type = facts.query.get<cl_mem_object_type>(CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_BUFFER)
    return facts.numbers({CL_MEM_HOST_PTR, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET});
  if (type == CL_MEM_OBJECT_PIPE) return;
  const Facts image(to, Api::clGetImageInfo, mem);
  image.numbers({CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_ROW_PITCH, CL_IMAGE_SLICE_PITCH, CL_IMAGE_WIDTH,
                 CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH});
  image.list<cl_uint>(CL_IMAGE_FORMAT);
  const bool is_depth =
      image.query.get<cl_image_format>(CL_IMAGE_FORMAT).image_channel_order == CL_DEPTH;
  auto size = fill_color_sizes.find(to_word(mem));
  size.erase();
  if (is_depth) size.insert(sizeof(cl_float));
}

void describe_arguments(const Describer& to, cl_kernel kernel, cl_uint count) {
  for (cl_uint i = 0; i < count; i++) {
    const Facts argument(to, Api::clGetKernelArgInfo, kernel, i);
    if (!argument.texts({CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_NAME})) return;
    argument.numbers({CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_QUALIFIER,
                      CL_KERNEL_ARG_TYPE_QUALIFIER});
  }
}

// Some programs make a kernel for each launch, so only the first of its name is asked about.
void describe_kernel(const Describer& to, cl_kernel kernel, cl_program program, const char* name) {
  const uint64_t identity = mix_text(mix(build_epoch, to_word(program)), name);
  note_kernel_identity(kernel, identity);
  if (!described_objects.insert(identity)) return;
  const OwnWork work("asking the driver about a kernel");
  const Facts facts(to, Api::clGetKernelInfo, kernel);
  facts.texts({CL_KERNEL_FUNCTION_NAME});
  HeapArray<cl_device_id> devices;
  Query(to.library, Api::clGetProgramInfo, program).get(CL_PROGRAM_DEVICES, devices);
  // A loader has the function even where the driver's table has a null for it.
  if (devices.size() && traits_of(to.library, *devices.data()).version >= 12)
    describe_arguments(to, kernel, facts.query.get<cl_uint>(CL_KERNEL_NUM_ARGS));
  facts.numbers({CL_KERNEL_NUM_ARGS});  // tells readers that no more names are to come
  for (cl_device_id device : devices) {
    const Facts on_device(to, Api::clGetKernelWorkGroupInfo, kernel, to_word(device));
    on_device.numbers({CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_LOCAL_MEM_SIZE,
                       CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE});
    on_device.list(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  }
}

void describe_unnamed_kernel(const Describer& to, cl_kernel kernel) {
  const Facts facts(to, Api::clGetKernelInfo, kernel);
  auto* program = facts.query.get<cl_program>(CL_KERNEL_PROGRAM);
  HeapArray<char> name;
  if (!program || !facts.query.get(CL_KERNEL_FUNCTION_NAME, name)) return;
  facts.write(CL_KERNEL_PROGRAM, to_word(program));
  facts.texts({CL_KERNEL_FUNCTION_NAME});
  describe_kernel(to, kernel, program, name.data());
}

// The handles that a call wrote into the array before its `found` argument.
template <class Handle>
void describe_listed(const Call& call, void (*describe)(const Describer&, Handle)) {
  const int found = call.layout->found;
  const auto* handles = call.argument<const Handle*>(found - 1);
  if (!handles) return;
  const OwnWork work("asking the driver about its objects");
  const cl_uint count = std::min(*from_word<const cl_uint*>(call.forwarded[found]),
                                 call.argument<cl_uint>(found - 2));
  for (cl_uint i = 0; i < count; i++) describe({*call.library, *call.stream}, handles[i]);
}

void describe_created(const Describer& to, const Call& call) {
  const Layout& layout = *call.layout;
  if (layout.api == Api::clCreateKernel)
    return describe_kernel(to, from_word<cl_kernel>(call.result), call.argument<cl_program>(0),
                           call.argument<const char*>(1));
  // A buffer's arguments say all there is to say.
  if (layout.result == Type::mem && layout.size != no_parameter)
    return note_buffer_size(call.result, call.given[layout.size]);
  if (layout.api == Api::clCreateSubBuffer)
    return note_buffer_size(call.result, call.argument<const cl_buffer_region*>(3)->size);
  if (layout.result != Type::mem && layout.result != Type::context && layout.result != Type::kernel)
    return;
  const OwnWork work("asking the driver about its objects");
  if (layout.result == Type::context) describe_context(to, from_word<cl_context>(call.result));
  if (layout.result == Type::kernel) describe_unnamed_kernel(to, from_word<cl_kernel>(call.result));
  if (layout.result == Type::mem) {
    auto* mem = from_word<cl_mem>(call.result);
    describe_mem(to, mem);
    note_buffer_size(call.result,
                     Query(to.library, Api::clGetMemObjectInfo, mem).get<size_t>(CL_MEM_SIZE));
  }
}

// So that a program which is later made from one of them can be traced to its source.
void describe_binaries(const Describer& to, const Call& call) {
  const auto* binaries = call.argument<const void* const*>(3);
  if (call.given[1] != CL_PROGRAM_BINARIES || !binaries) return;
  const OwnWork work("hashing a program's binaries");
  const Facts facts(to, Api::clGetProgramInfo, call.argument<cl_program>(0));
  HeapArray<size_t> sizes;
  if (!facts.query.get(CL_PROGRAM_BINARY_SIZES, sizes)) return;
  Vector<uint64_t> list;
  for (size_t i = 0; i < std::min(sizes.size(), call.argument<size_t>(2) / sizeof(void*)); i++) {
    const size_t size = sizes.data()[i];
    if (!size || !call.thread->readable.has(binaries[i], size)) continue;
    const Hash hash = hash_of(binaries[i], size);
    for (const uint64_t word : {hash.low, hash.high, uint64_t{size}}) list.add(word);
  }
  facts.write(CL_PROGRAM_BINARIES, 0,
              {{trace::property::list, list.begin(), list.size() * sizeof(uint64_t)}});
}

// Any other error may mean that the handle is no program.
void describe_build(const Describer& to, const Call& call) {
  const bool failed =
      call.status == CL_BUILD_PROGRAM_FAILURE || call.status == CL_COMPILE_PROGRAM_FAILURE ||
      call.status == CL_LINK_PROGRAM_FAILURE || call.status == CL_INVALID_BUILD_OPTIONS ||
      call.status == CL_INVALID_COMPILER_OPTIONS;
  const uint64_t program = call.api() == Api::clLinkProgram ? call.result : call.given[0];
  if (failed && program) describe_failed_build(to, from_word<cl_program>(program));
}

}  // namespace

constinit Relaxed<bool> has_unseen_objects;

void describe_results(const Call& call) {
  const Layout& layout = *call.layout;
  const Describer to{*call.library, *call.stream};
  if (!described_process) {
    described_process = true;
    const OwnWork work("measuring the recorder");
    write_call_cost(to.stream, to.library);
  }
  if (layout.action == Action::build || layout.result == Type::program) build_epoch.add(1);
  if (layout.action == Action::build) return describe_build(to, call);
  if (layout.api == Api::clCreateKernel && call.status == CL_INVALID_KERNEL_NAME) {
    const OwnWork work("listing a program's kernels");
    Facts(to, Api::clGetProgramInfo, call.argument<cl_program>(0)).texts({CL_PROGRAM_KERNEL_NAMES});
  }
  if (call.status != CL_SUCCESS) return;
  switch (layout.api) {
    case Api::clGetProgramInfo: return describe_binaries(to, call);
    case Api::clGetPlatformIDs: return describe_listed(call, describe_platform);
    case Api::clGetDeviceIDs: return describe_listed(call, describe_device);
    case Api::clCreateSubDevices: return describe_listed(call, describe_new_device);
    case Api::clCreateKernelsInProgram: return describe_listed(call, describe_unnamed_kernel);
    default:
      if (layout.action == Action::create && call.result) describe_created(to, call);
  }
}

void describe_queue(const Describer& to, cl_command_queue queue) {
  const Facts facts(to, Api::clGetCommandQueueInfo, queue);
  describe_context(to, facts.query.get<cl_context>(CL_QUEUE_CONTEXT));
  facts.numbers({CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE});
  facts.write(CL_QUEUE_PROPERTIES, visible_properties(to.library, queue));
}

void describe_unseen_arguments(const Call& call) {
  const Describer to{*call.library, *call.stream};
  const Layout& layout = *call.layout;
  for (int i = 0; i < layout.count; i++) {
    const Type type = layout.fields[i].type;
    const bool is_object = type == Type::queue || type == Type::kernel || type == Type::mem;
    if (!is_object || layout.inputs >> i & 1 || !is_undescribed(call.argument<void*>(i))) continue;
    const OwnWork work("asking the driver about its objects");
    if (type == Type::queue) describe_queue(to, call.argument<cl_command_queue>(i));
    if (type == Type::kernel) describe_unnamed_kernel(to, call.argument<cl_kernel>(i));
    if (type == Type::mem) describe_mem(to, call.argument<cl_mem>(i));
  }
}

size_t fill_color_size(uint64_t image) {
  const auto size = fill_color_sizes.find(image);
  return size ? *size : sizeof(cl_float4);
}

void describe_failed_build(const Describer& to, cl_program program) {
  const OwnWork work("reading a build log");
  HeapArray<cl_device_id> devices;
  if (!Query(to.library, Api::clGetProgramInfo, program).get(CL_PROGRAM_DEVICES, devices)) return;
  for (cl_device_id device : devices) {
    const Facts build(to, Api::clGetProgramBuildInfo, program, to_word(device));
    const auto status = build.query.get<cl_build_status>(CL_PROGRAM_BUILD_STATUS);
    build.write(CL_PROGRAM_BUILD_STATUS, to_word(status));
    if (status != CL_BUILD_SUCCESS) build.texts({CL_PROGRAM_BUILD_LOG});
  }
}

void reset_descriptions_after_fork() {
  has_unseen_objects = has_unseen_objects || described_process;
  described_process = false;
  wipe(described_objects);
  fill_color_sizes.unlock_all();
}

}  // namespace clwhy::recorder
