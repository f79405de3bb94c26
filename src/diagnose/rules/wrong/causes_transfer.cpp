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

MaybeCause check_region(const CallDetail& detail, const Transfer& transfer) {
  if (trace::signature_of(detail.api).find("region") == trace::no_parameter) return {};
  if (!detail.input("region")) return Cause{"no-region", "the region is NULL", "pass three sizes"};
  const trace::List region = detail.list("region");
  for (size_t axis = 0; axis < 3; axis++)
    if (region[axis] == 0)
      return Cause{"zero-size", fmt::format("the region is 0 in dimension {}", axis),
                   "use 1 for a dimension that is not used"};
  for (const char* name : {"src_row_pitch", "dst_row_pitch"})
    if (const uint64_t pitch = detail.argument(name); pitch && pitch < transfer.extent[0])
      return Cause{
          "row-pitch",
          fmt::format("row pitch {} is less than a row of {} bytes", pitch, transfer.extent[0]),
          "give the pitch in bytes, or 0 for rows without padding"};
  return {};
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

MaybeCause check_pattern(const CallDetail& detail, const Transfer& transfer) {
  if (trace::signature_of(detail.api).find("pattern_size") == trace::no_parameter) return {};
  const uint64_t pattern = detail.argument("pattern_size");
  if (!std::has_single_bit(pattern) || pattern > 128)
    return Cause{"fill-pattern", fmt::format("the pattern has {} bytes", pattern),
                 "use a power of two from 1 to 128"};
  if (transfer.dst.offset % pattern == 0 && transfer.bytes() % pattern == 0) return {};
  return Cause{"fill-pattern",
               fmt::format("offset {} and size {} are not both multiples of the pattern's {} bytes",
                           transfer.dst.offset, transfer.bytes(), pattern),
               "round them, or use a smaller pattern"};
}

MaybeCause check_pointers(const Model& model, Action action, const CallDetail& detail,
                          const Transfer& transfer) {
  if ((action == Action::read && !detail.argument("dst")) ||
      (action == Action::write && !detail.argument("src")))
    return Cause{"null-pointer", "the host pointer is NULL", "allocate the host memory first"};
  if (action != Action::unmap || transfer.src.present()) return {};
  return Cause{"not-mapped",
               fmt::format("{:#x} is no current mapping of {}", detail.argument("pointer"),
                           name_object(model, transfer.dst.memory)),
               "pass the very pointer that the map returned, once for each map"};
}

}  // namespace

MaybeCause cause_of_range(const Model& model, CommandId id) {
  const Transfer transfer = *model.transfer_of(id);
  MaybeCause cause = check_side_range(model, transfer.src, transfer);
  return cause ? cause : check_side_range(model, transfer.dst, transfer);
}

MaybeCause cause_of_transfer(const Model& model, CallId id, const CallDetail& detail) {
  const Call& call = model.calls[id];
  if (!call.command() || !model.transfer_of(call.command())) return {};
  const Transfer transfer = *model.transfer_of(call.command());
  for (const MaybeCause& cause :
       {check_pointers(model, call.action(), detail, transfer), check_region(detail, transfer),
        cause_of_range(model, call.command()), check_image_range(model, detail, "src"),
        check_image_range(model, detail, "dst"), check_pattern(detail, transfer),
        check_host_access(model, call.action(), transfer)})
    if (cause) return cause;
  if (call.status == CL_MEM_COPY_OVERLAP)
    return Cause{"copy-overlap",
                 fmt::format("its source at offset {} and its destination at offset {} overlap",
                             transfer.src.offset, transfer.dst.offset),
                 "copy through a temporary buffer"};
  if (call.status == CL_INVALID_VALUE && transfer.extent[0] == 0)
    return Cause{"zero-size", "the size is 0", "skip the call when there is no data"};
  return {};
}

}  // namespace clwhy::diagnose::wrong
