// Reads, writes, copies, fills and maps that cannot be done.
#include <bit>

#include "diagnose/rules/wrong/causes.hpp"

namespace clwhy::diagnose::wrong {
namespace {

MaybeCause check_side_range(const Model& model, const Endpoint& side, const Transfer& transfer) {
  if (!side.memory || transfer.bytes() == 0) return {};
  const Memory& memory = model.memory(side.memory);
  const Region region = Region::of(side, transfer.extent);
  const uint64_t span = region.end() - region.begin;
  if (!memory.size || memory.form == Memory::Form::image) return {};
  if (side.offset <= memory.size && span <= memory.size - side.offset) return {};
  Cause cause{"out-of-range",
              fmt::format("offset {} plus {} {} is past the end of {}, which has {} bytes",
                          side.offset, region.solid() ? "size" : "the rectangle's span of", span,
                          name_object(model, side.memory), memory.size),
              side.offset < memory.size
                  ? fmt::format("use at most {} bytes at this offset, or make the buffer {} bytes",
                                memory.size - side.offset, side.offset + span)
                  : "use an offset inside the buffer; offsets and sizes count bytes, not elements",
              fmt::format("It is {}.", describe_object(model, side.memory))};
  cause.evidence = {
      {"offset", whole(side.offset)}, {"size", whole(span)}, {"limit", whole(memory.size)}};
  return cause;
}

MaybeCause check_image_range(const Model& model, const CallDetail& detail,
                             const std::string& side) {
  const ObjectId id = detail.object(side);
  if (!id || model.memory(id).form != Memory::Form::image || !model.memory(id).image.width)
    return {};
  const Memory::Image& image = model.memory(id).image;
  const trace::List origin = detail.list(side + "_origin"), region = detail.list("region");
  const uint64_t lengths[] = {image.width, image.height, image.depth};
  for (size_t axis = 0; axis < 3; axis++) {
    if (origin[axis] <= lengths[axis] && region[axis] <= lengths[axis] - origin[axis]) continue;
    return Cause{
        "out-of-range",
        fmt::format(
            "origin {} plus region {} in dimension {} is past the edge of {}, which is {}x{}x{}",
            origin[axis], region[axis], axis, name_object(model, id), image.width, image.height,
            image.depth),
        fmt::format("keep their sum within {}; for an image they count pixels, not bytes",
                    lengths[axis])};
  }
  return {};
}

bool has_parameter(Api api, std::string_view name) {
  return trace::signature_of(api).find(name) != trace::no_parameter;
}

bool is_image(const Model& model, ObjectId memory) {
  return memory && model.memory(memory).form == Memory::Form::image;
}

MaybeCause check_empty_region(const Model& model, Api api, const Transfer& transfer) {
  if (transfer.bytes() || !has_parameter(api, "region")) return {};
  // Pixels of an unknown size make every row look empty.
  const auto is_unmeasured = [&](ObjectId id) {
    return is_image(model, id) && !model.memory(id).image.pixel_bytes;
  };
  const bool unmeasured = is_unmeasured(transfer.src.memory) || is_unmeasured(transfer.dst.memory);
  for (size_t axis = unmeasured; axis < 3; axis++)
    if (transfer.extent[axis] == 0)
      return Cause{"zero-size", fmt::format("the region is 0 in dimension {}", axis),
                   "use 1 for a dimension that is not used"};
  return {};
}

// A driver that accepts the call has no use for the pitch of a single row or slice.
MaybeCause check_pitches(const Model& model, const Call& call, const Endpoint& side,
                         const Transfer& transfer) {
  if (!side.present() || call.action() == Action::map || is_image(model, side.memory)) return {};
  const auto& [row, rows, slices] = transfer.extent;
  if (side.row_pitch < row && (rows > 1 || call.status))
    return Cause{"row-pitch",
                 fmt::format("row pitch {} is less than a row of {} bytes", side.row_pitch, row),
                 "give the pitch in bytes, or 0 for rows without padding"};
  if (side.slice_pitch < side.row_pitch * rows && (slices > 1 || call.status))
    return Cause{"slice-pitch",
                 fmt::format("slice pitch {} is less than {} of {} bytes", side.slice_pitch,
                             text::count(rows, "row"), side.row_pitch),
                 "give the pitch in bytes, or 0 for slices without padding"};
  if (call.status && side.row_pitch && side.slice_pitch % side.row_pitch &&
      call.name().ends_with("Rect"))
    return Cause{"slice-pitch",
                 fmt::format("slice pitch {} is not a multiple of row pitch {}", side.slice_pitch,
                             side.row_pitch),
                 fmt::format("pad each slice to {} bytes",
                             opencl::round_up(side.slice_pitch, side.row_pitch))};
  return {};
}

Cause overlapping_copy(const Transfer& transfer) {
  return {"copy-overlap",
          fmt::format("its source at offset {} and its destination at offset {} overlap",
                      transfer.src.offset, transfer.dst.offset),
          "copy through a temporary buffer"};
}

MaybeCause check_overlap(const Model& model, const Transfer& transfer) {
  const ObjectId from = transfer.src.memory, to = transfer.dst.memory;
  if (!from || !to || !transfer.bytes() || is_image(model, from) || is_image(model, to)) return {};
  if (model.root_of(from) != model.root_of(to)) return {};
  Region read = Region::of(transfer.src, transfer.extent),
         written = Region::of(transfer.dst, transfer.extent);
  read.begin += model.memory(from).offset;
  written.begin += model.memory(to).offset;
  int64_t work = 0;
  return read.overlaps(written, work) ? overlapping_copy(transfer) : MaybeCause();
}

MaybeCause check_host_access(const Model& model, Action action, const Transfer& transfer) {
  const bool maps = action == Action::map;
  const bool reads = action == Action::read || (maps && transfer.map_flags & CL_MAP_READ);
  const bool writes =
      action == Action::write || (maps && transfer.map_flags & ~uint64_t{CL_MAP_READ});
  const ObjectId id = action == Action::write ? transfer.dst.memory : transfer.src.memory;
  if (!id || (!reads && !writes)) return {};
  const uint64_t forbidding =
      model.memory(id).flags & (CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) |
                                (writes ? CL_MEM_HOST_READ_ONLY : 0));
  if (!forbidding) return {};
  return Cause{"host-access",
               fmt::format("{} was created with {}", name_object(model, id),
                           opencl::mem_flags_name(forbidding)),
               fmt::format("drop that flag at {}, or copy through another buffer",
                           describe_site(model, model.objects[id].created))};
}

MaybeCause check_pattern(const Call& call, const Transfer& transfer) {
  const uint64_t pattern = transfer.pattern_bytes;
  if (!pattern && (!call.status || !has_parameter(call.api, "pattern_size"))) return {};
  if (!std::has_single_bit(pattern) || pattern > sizeof(cl_double16))
    return Cause{"fill-pattern", fmt::format("the pattern has {} bytes", pattern),
                 "use a power of two from 1 to 128"};
  if (transfer.dst.offset % pattern == 0 && transfer.bytes() % pattern == 0) return {};
  return Cause{"fill-pattern",
               fmt::format("offset {} and size {} are not both multiples of the pattern's {} bytes",
                           transfer.dst.offset, transfer.bytes(), pattern),
               "round them, or use a smaller pattern"};
}

MaybeCause check_unmap(const Model& model, const Call& call, const Transfer& transfer) {
  if (transfer.src.present() || !transfer.dst.memory) return {};
  // The map may be missing from the trace, and fine-grained SVM needs none.
  const bool sure = call.api == Api::clEnqueueUnmapMemObject && !has_gaps(model) &&
                    model.objects[transfer.dst.memory].created &&
                    !model.processes[model.threads[call.thread].process].mid_run;
  if (!sure && !call.status) return {};
  return Cause{"not-mapped",
               "the pointer is no current mapping of " + name_object(model, transfer.dst.memory),
               "pass the very pointer that the map returned, once for each map"};
}

MaybeCause check_pointers(const CallDetail& detail) {
  const trace::Signature& signature = trace::signature_of(detail.api);
  for (const char* side : {"src", "dst"}) {
    const int index = signature.find(side);
    if (index != trace::no_parameter && signature.parameters[index].type == Type::pointer &&
        !detail.arguments[index])
      return Cause{"null-pointer", "the host pointer is NULL", "allocate the host memory first"};
  }
  for (const char* value : {"pattern", "color"})
    if (has_parameter(detail.api, value) && !detail.argument(value))
      return Cause{"null-pointer", fmt::format("the {} is NULL", value),
                   "pass the address of the value to fill with"};
  if (has_parameter(detail.api, "region") && !detail.argument("region"))
    return Cause{"no-region", "the region is NULL", "pass three sizes"};
  for (const char* origin : {"src_origin", "dst_origin"})
    if (has_parameter(detail.api, origin) && !detail.argument(origin))
      return Cause{"no-region", "an origin is NULL", "pass three offsets, even if all are 0"};
  return {};
}

MaybeCause check_form(const Model& model, const Call& call, ObjectId id, bool is_source) {
  if (!id || model.memory(id).form >= Memory::Form::svm) return {};
  if (!call.status && (!model.objects[id].created || model.memory(id).shared)) return {};
  const std::string_view name = call.name();
  const bool takes_image = name.ends_with("Image") ? !is_source || !name.ends_with("ToImage")
                                                   : is_source && name.ends_with("ImageToBuffer");
  if (is_image(model, id) == takes_image) return {};
  return Cause{"wrong-type",
               fmt::format("it takes {}, but is given {}", takes_image ? "an image" : "a buffer",
                           name_object(model, id)),
               fmt::format("use the call for {}", takes_image ? "buffers" : "images")};
}

// What is left once the sizes are right.
MaybeCause check_by_status(const Model& model, const Call& call, const CallDetail& detail,
                           const Transfer& transfer) {
  const ObjectId from = transfer.src.memory, to = transfer.dst.memory;
  if (call.status == CL_MEM_COPY_OVERLAP) return overlapping_copy(transfer);
  if (call.status == CL_IMAGE_FORMAT_MISMATCH && from && to) {
    const auto format = [&](ObjectId id) {
      const Memory::Image& image = model.memory(id).image;
      return fmt::format("{} is {}", name_object(model, id),
                         opencl::image_format_name(image.channel_order, image.channel_type));
    };
    return Cause{"image-format", fmt::format("{}, but {}", format(from), format(to)),
                 "convert with a kernel: a copy needs one format on both sides"};
  }
  if (call.status != CL_INVALID_VALUE) return {};
  if (transfer.map_flags & CL_MAP_WRITE_INVALIDATE_REGION &&
      transfer.map_flags & (CL_MAP_READ | CL_MAP_WRITE))
    return Cause{
        "exclusive-flags",
        fmt::format("the flags {} exclude each other", opencl::map_flags_name(transfer.map_flags)),
        "pass CL_MAP_WRITE_INVALIDATE_REGION alone, or not at all"};
  const ObjectId image = call.action() == Action::read ? from : to;
  if (image && model.memory(image).image.type == CL_MEM_OBJECT_IMAGE2D &&
      (detail.argument("src_slice_pitch") || detail.argument("dst_slice_pitch")))
    return Cause{"slice-pitch", "a slice pitch is given for a 2D image", "pass 0"};
  return {};
}

}  // namespace

MaybeCause cause_of_movement(const Model& model, CommandId id) {
  const Call& call = model.call_of(id);
  const Action action = call.action();
  const Transfer transfer = *model.transfer_of(id);
  if (action == Action::unmap) return check_unmap(model, call, transfer);
  if (MaybeCause cause = check_form(model, call, transfer.src.memory, true)) return cause;
  if (MaybeCause cause = check_form(model, call, transfer.dst.memory, false)) return cause;
  if (MaybeCause cause = check_empty_region(model, call.api, transfer)) return cause;
  for (const Endpoint* side : {&transfer.src, &transfer.dst})
    if (MaybeCause cause = check_pitches(model, call, *side, transfer)) return cause;
  for (const Endpoint* side : {&transfer.src, &transfer.dst})
    if (MaybeCause cause = check_side_range(model, *side, transfer)) return cause;
  if (action == Action::fill) return check_pattern(call, transfer);
  if (action == Action::copy) return check_overlap(model, transfer);
  return check_host_access(model, action, transfer);
}

MaybeCause cause_of_transfer(const Model& model, CallId id, const CallDetail& detail) {
  const Call& call = model.calls[id];
  const auto transfer = call.command() ? model.transfer_of(call.command()) : std::nullopt;
  if (!transfer) return {};
  // An empty container's pointer is NULL too, but that is not the mistake.
  if (call.status == CL_INVALID_VALUE && has_parameter(call.api, "size") &&
      !detail.argument("size"))
    return Cause{"zero-size", "the size is 0", "skip the call when there is no data"};
  for (const MaybeCause& cause :
       {check_pointers(detail), check_image_range(model, detail, "src"),
        check_image_range(model, detail, "dst"), cause_of_movement(model, call.command())})
    if (cause) return cause;
  return check_by_status(model, call, detail, *transfer);
}

}  // namespace clwhy::diagnose::wrong
