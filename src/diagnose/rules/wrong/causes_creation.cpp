// Buffers, sub-buffers, images and allocations that cannot be made.
#include <bit>

#include "diagnose/rules/wrong/causes.hpp"

namespace clwhy::diagnose::wrong {
namespace {

constexpr uint64_t kibibyte = 1024;
// Rounded sizes that differ by less than one part in so many may look the same.
constexpr uint64_t rounding_parts = 50;

constexpr const char* image_sides[] = {"width", "height", "depth"};

// Rounding could make the two look equal.
std::string exact_bytes(uint64_t value) {
  return value < kibibyte ? text::count(value, "byte")
                          : fmt::format("{} ({} bytes)", text::bytes(value), text::count(value));
}

MaybeCause check_memory_flags(const CallDetail& detail) {
  const uint64_t flags = detail.argument("flags"), host = detail.argument("host");
  for (const uint64_t exclusive : std::initializer_list<uint64_t>{
           CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
           CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY,
           CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR})
    if (std::popcount(flags & exclusive) > 1)
      return Cause{
          "exclusive-flags",
          fmt::format("the flags {} exclude each other", opencl::mem_flags_name(flags & exclusive)),
          "keep one of them"};
  if (trace::signature_of(detail.api).find("host") == trace::no_parameter) return {};
  const uint64_t wants_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  if (wants_pointer && !host)
    return Cause{"host-pointer",
                 fmt::format("{} is set, but the host pointer is NULL",
                             opencl::mem_flags_name(wants_pointer)),
                 "pass the data, or drop the flag"};
  if (!wants_pointer && host)
    return Cause{"host-pointer", "a host pointer is given, but no flag says what to do with it",
                 "add CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR, or pass NULL"};
  return {};
}

MaybeCause check_allocation_size(const Model& model, ObjectId context, uint64_t size) {
  if (size == 0)
    return Cause{"zero-size", "the size is 0",
                 "skip the allocation when there is no data, or check how the size is computed"};
  const Device* device = device_with_most(model, context, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  const uint64_t most =
      device ? device->properties.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE) : UINT64_MAX;
  if (size <= most) return {};
  const auto shown = size - most < most / rounding_parts ? exact_bytes : [](uint64_t value) {
    return text::bytes(value);
  };
  return Cause{"allocation-too-large",
               fmt::format("{} is more than the device's limit of {} for one allocation",
                           shown(size), shown(most)),
               size >> 63 ? "check how the size is computed: it looks like a negative number"
                          : fmt::format("split it into {} of at most {}",
                                        text::count(opencl::divide_up(size, most), "buffer"),
                                        text::bytes(most)),
               fmt::format("It asked for {} bytes, and CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}.",
                           text::count(size), text::count(most)),
               {{"size", whole(size)}, {"limit", whole(most)}}};
}

MaybeCause check_part(const Model& model, ObjectId parent, uint64_t origin, uint64_t size) {
  const Memory& memory = model.memory(parent);
  if (memory.size && (origin > memory.size || size > memory.size - origin))
    return Cause{"out-of-range",
                 fmt::format("origin {} plus size {} is past the end of {}, which has {}", origin,
                             size, name_object(model, parent), exact_bytes(memory.size)),
                 origin < memory.size
                     ? fmt::format("use a size of at most {}", memory.size - origin)
                     : "use an origin inside the buffer; it counts bytes"};
  return {};
}

MaybeCause check_alignment(const Model& model, ObjectId context, uint64_t origin) {
  if (!context) return {};
  // It is enough that one of the context's devices can use it.
  uint64_t alignment = UINT64_MAX;
  for (const ObjectId id : model.context(context).devices)
    alignment =
        std::min(alignment, model.device(id).properties.number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
  if (alignment == 0 || alignment == UINT64_MAX || origin % alignment == 0) return {};
  const uint64_t below = origin - origin % alignment;
  return Cause{"misaligned-sub-buffer",
               fmt::format("origin {} is not a multiple of the device's alignment of {} bytes",
                           origin, alignment),
               fmt::format("use origin {} or {}, and give the kernel the difference as an offset",
                           below, below + alignment),
               "CL_DEVICE_MEM_BASE_ADDR_ALIGN gives it in bits.",
               {{"origin", whole(origin)}, {"alignment", whole(alignment)}}};
}

MaybeCause check_image_side(const Model& model, ObjectId context, bool deep, uint32_t axis,
                            uint64_t length) {
  const uint32_t name = (deep ? CL_DEVICE_IMAGE3D_MAX_WIDTH : CL_DEVICE_IMAGE2D_MAX_WIDTH) + axis;
  const Device* device = device_with_most(model, context, name);
  if (!device || length <= device->properties.number(name)) return {};
  return Cause{"image-too-large",
               fmt::format("its {} of {} is more than the device's limit of {}", image_sides[axis],
                           length, device->properties.number(name)),
               "split the image into tiles, or use a buffer"};
}

MaybeCause check_sub_buffer(const Model& model, const CallDetail& detail) {
  const ObjectId parent = detail.object("parent");
  if (!parent) return {};
  const Memory& memory = model.memory(parent);
  const std::string name = name_object(model, parent);
  if (memory.form != Memory::Form::buffer)
    return Cause{"parent-not-a-buffer", fmt::format("its parent, {}, is no plain buffer", name),
                 "make it from the buffer underneath, and add the two origins"};
  if (!detail.input("region"))
    return Cause{"no-region", "the region is NULL", "pass a cl_buffer_region"};
  const uint64_t origin = detail.list("region")[0], size = detail.list("region")[1];
  if (size == 0)
    return Cause{"zero-size", "the size is 0", "skip the sub-buffer when there is no data"};
  if (MaybeCause cause = check_part(model, parent, origin, size)) return cause;
  const uint64_t flags = detail.argument("flags");
  constexpr uint64_t one_way = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                     one_way_for_host = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
  for (const auto& [limits, rights] :
       {std::pair(one_way, one_way | CL_MEM_READ_WRITE),
        std::pair(one_way_for_host | CL_MEM_HOST_NO_ACCESS, one_way_for_host)}) {
    const uint64_t limited = memory.flags & limits, wider = flags & rights & ~limited;
    if (limited && wider)
      return Cause{"wider-access",
                   fmt::format("it asks for {}, but {} is {}", opencl::mem_flags_name(wider), name,
                               opencl::mem_flags_name(limited)),
                   "pass 0, which inherits the parent's flags"};
  }
  if (const uint64_t host =
          flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR))
    return Cause{"host-pointer", "a sub-buffer cannot have " + opencl::mem_flags_name(host),
                 "drop the flag: it is inherited"};
  return check_alignment(model, model.objects[parent].context, origin);
}

Cause unsupported_format(const trace::List& format) {
  return {
      "image-format",
      fmt::format("the device has no {} images", opencl::image_format_name(format[0], format[1])),
      "pick one that clGetSupportedImageFormats lists; CL_RGBA is the most widely supported order"};
}

MaybeCause check_image_pitch(const CallDetail& detail) {
  const trace::List format = detail.list("format"), desc = detail.list("desc");
  const uint64_t pitch = desc.empty() ? detail.argument("row_pitch") : desc[5],
                 width = desc.empty() ? detail.argument("width") : desc[1],
                 pixel = opencl::pixel_size(format[0], format[1]);
  // Imported memory brings its own layout.
  if (!pitch || !pixel || detail.list("properties")[0]) return {};
  if (!detail.argument("host") && !desc[9])
    return Cause{"row-pitch", fmt::format("row pitch {} is given without a host pointer", pitch),
                 "pass 0, and zero the whole cl_image_desc before filling it in"};
  if (pitch >= width * pixel && pitch % pixel == 0) return {};
  return Cause{
      "row-pitch",
      fmt::format("row pitch {} does not suit a row of {} pixels of {} bytes", pitch, width, pixel),
      fmt::format("use a multiple of {} from {} on, or 0; it counts bytes", pixel, width * pixel)};
}

MaybeCause check_image(const Model& model, CallId call, const CallDetail& detail) {
  const trace::List format = detail.list("format"), desc = detail.list("desc");
  const int status = model.calls[call].status;
  const ObjectId context = detail.object("context");
  if (status == CL_INVALID_OPERATION && device_with_most(model, context, CL_DEVICE_TYPE) &&
      !device_with_most(model, context, CL_DEVICE_IMAGE_SUPPORT))
    return Cause{"image-format", "the device has no images",
                 "use a buffer where CL_DEVICE_IMAGE_SUPPORT is false"};
  if (!format.empty() &&
      (status == CL_IMAGE_FORMAT_NOT_SUPPORTED || status == CL_INVALID_IMAGE_FORMAT_DESCRIPTOR))
    return unsupported_format(format);
  if (MaybeCause cause = check_image_pitch(detail)) return cause;
  const bool deep = desc[0] == CL_MEM_OBJECT_IMAGE3D || detail.api == Api::clCreateImage3D;
  if (!deep && !desc.empty() && desc[0] != CL_MEM_OBJECT_IMAGE2D) return {};
  for (uint32_t axis = 0; axis < (deep ? 3U : 2U); axis++) {
    const uint64_t length = desc.empty() ? detail.argument(image_sides[axis]) : desc[1 + axis];
    if (MaybeCause cause = check_image_side(model, context, deep, axis, length)) return cause;
    if (length == 0 && status)
      return Cause{"zero-size", fmt::format("its {} is 0", image_sides[axis]), "use at least 1"};
  }
  // PoCL gives this code when no device has the format.
  if (status == CL_INVALID_OPERATION && !format.empty() && !desc[9])
    return unsupported_format(format);
  return {};
}

}  // namespace

const Device* device_with_most(const Model& model, ObjectId context, uint32_t name) {
  const Device* best = nullptr;
  if (!context) return best;
  for (const ObjectId id : model.context(context).devices)
    if (model.device(id).properties.number(name) > (best ? best->properties.number(name) : 0))
      best = &model.device(id);
  return best;
}

void add_live_total(const Model& model, CallId call, Cause& cause) {
  if (cause.id != "allocation-too-large" && cause.id != "out-of-memory") return;
  const Call& made = model.calls[call];
  const ObjectId subject = made.command() ? model.commands[made.command()].queue : made.object();
  const ObjectId context = subject ? model.objects[subject].context : ObjectId();
  if (!context) return;
  uint64_t count = 0, bytes = 0;
  for (const Memory& memory : model.memories) {
    const Object& object = model.objects[memory.object];
    if (object.created && object.created >= call) break;
    if (memory.parent || object.released < call || object.context != context) continue;
    count++;
    bytes += memory.size;
  }
  cause.detail += fmt::format("{}The context held {} in {}", cause.detail.empty() ? "" : " ",
                              text::bytes(bytes), text::count(count, "live memory object"));
  if (const Device* device = device_with_most(model, context, CL_DEVICE_GLOBAL_MEM_SIZE))
    cause.detail +=
        ", and the device has " + text::bytes(device->properties.number(CL_DEVICE_GLOBAL_MEM_SIZE));
  cause.detail += ".";
  cause.evidence.emplace_back("live_bytes", whole(bytes));
  cause.evidence.emplace_back("live_objects", whole(count));
}

MaybeCause cause_of_made_memory(const Model& model, const Memory& memory) {
  const Object& object = model.objects[memory.object];
  // An extension's flag or property may lift any of the core's limits.
  constexpr uint64_t core_flags = CL_MEM_KERNEL_READ_AND_WRITE * 2 - 1;
  if (!object.created || memory.shared || !memory.size || memory.flags & ~core_flags ||
      model.calls[object.created].api == Api::clCreateBufferWithPropertiesINTEL)
    return {};
  if (memory.form == Memory::Form::sub_buffer && memory.parent) {
    const MaybeCause cause = check_part(model, memory.parent, memory.offset, memory.size);
    return cause ? cause : check_alignment(model, object.context, memory.offset);
  }
  if (memory.form == Memory::Form::buffer)
    return check_allocation_size(model, object.context, memory.size);
  if (const CallDetail* detail = model.detail(object.created))
    if (MaybeCause cause = check_image_pitch(*detail)) return cause;
  const bool deep = memory.image.type == CL_MEM_OBJECT_IMAGE3D;
  if (!deep && memory.image.type != CL_MEM_OBJECT_IMAGE2D) return {};
  const uint64_t lengths[] = {memory.image.width, memory.image.height, memory.image.depth};
  for (uint32_t axis = 0; axis < (deep ? 3U : 2U); axis++)
    if (MaybeCause cause = check_image_side(model, object.context, deep, axis, lengths[axis]))
      return cause;
  return {};
}

MaybeCause cause_of_creation(const Model& model, CallId call, const CallDetail& detail) {
  const trace::Signature& signature = trace::signature_of(detail.api);
  if (signature.result != Type::mem && signature.action != Action::allocate) return {};
  MaybeCause in_sizes;
  if (detail.api == Api::clCreateSubBuffer)
    in_sizes = check_sub_buffer(model, detail);
  else if (signature.find("format") != trace::no_parameter)
    in_sizes = check_image(model, call, detail);
  else if (signature.find("size") != trace::no_parameter)
    in_sizes = check_allocation_size(model, detail.object("context"), detail.argument("size"));
  // An empty container has no data to point to, and malloc gives none for an absurd size.
  const MaybeCause in_flags = check_memory_flags(detail);
  const bool explains_null =
      in_sizes && (in_sizes->id == "zero-size" || in_sizes->id == "allocation-too-large");
  return in_flags && !(explains_null && in_flags->id == "host-pointer") ? in_flags : in_sizes;
}

}  // namespace clwhy::diagnose::wrong
