#include "record/recorder/capture/region.hpp"

#include "record/recorder/support/heap_array.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/readable.hpp"
#include "record/recorder/support/slots.hpp"
#include "trace/file.hpp"
#include "trace/read_sample.hpp"

namespace clwhy::recorder::capture {
namespace {

Region pitched(uint64_t address, size_t unit, const size_t* extent, size_t row, size_t slice) {
  Region region{static_cast<uintptr_t>(address), extent[0] * unit, extent[1], extent[2]};
  region.row_pitch = row ? row : region.row_bytes;
  region.slice_pitch = slice ? slice : region.row_pitch * region.rows;
  return region;
}

Region plain(uint64_t address, uint64_t size) {
  return {static_cast<uintptr_t>(address), static_cast<size_t>(size)};
}

size_t image_number(const Call& call, cl_mem image, cl_image_info name) {
  size_t value = 0;
  call.library->call<Api::clGetImageInfo>(image, name, sizeof value, &value, nullptr);
  return value;
}

Region image_rows(const Call& call, cl_mem image, uint64_t address, const size_t* extent,
                  size_t row, size_t slice) {
  cl_mem_object_type type = 0;
  call.library->call<Api::clGetMemObjectInfo>(image, CL_MEM_TYPE, sizeof type, &type, nullptr);
  const size_t pixel = image_number(call, image, CL_IMAGE_ELEMENT_SIZE);
  // The layers of a 1D array are its rows, a slice pitch apart.
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
    return pitched(address, pixel, extent, slice ? slice : row, 0);
  return pitched(address, pixel, extent, row, slice);
}

// A new image's host memory is taken as it lies, padding and all: its creation repeats the pitches.
Region new_image(const Call& call, uint64_t address, cl_image_desc desc) {
  const cl_mem_object_type type = desc.image_type;
  const bool flat = type == CL_MEM_OBJECT_IMAGE1D || type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  const size_t extent[] = {desc.image_width,
                           type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? desc.image_array_size
                           : flat                              ? 1
                                                               : desc.image_height,
                           type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? desc.image_array_size
                           : type == CL_MEM_OBJECT_IMAGE3D     ? desc.image_depth
                                                               : 1};
  return plain(address, image_rows(call, from_word<cl_mem>(call.result), address, extent,
                                   desc.image_row_pitch, desc.image_slice_pitch)
                            .span());
}

Region rectangle(const Call& call) {
  const auto* origin = call.argument<const size_t*>(4);
  Region region =
      pitched(call.given[10], 1, call.argument<const size_t*>(5), call.given[8], call.given[9]);
  region.address += origin[0] + origin[1] * region.row_pitch + origin[2] * region.slice_pitch;
  return region;
}

Relaxed<uint64_t> sampled_reads;

void store_sample(Stream& stream, Hash hash, const char* bytes, size_t size) {
  if (sampled_reads.add(1) > trace::max_read_samples) return;
  HeapArray<char> sample;
  if (!sample.reset(trace::sample_size(size))) return;
  trace::take_sample(bytes, size, sample.data());
  stream.store_capture({hash.high, hash.low}, sample.data(), trace::sample_size(size));
}

}  // namespace

Region host_region(const Call& call) {
  const uint64_t* given = call.given;
  const auto size = [&](int index) { return call.argument<size_t>(index); };
  const auto pitch = [&](int index) { return given[index] ? *call.argument<size_t*>(index) : 0; };
  const auto image_from = [&](int host, const cl_image_desc& desc) {
    return given[host] ? new_image(call, given[host], desc) : Region();
  };
  switch (call.api()) {
    case Api::clCreateBuffer: return plain(given[3], given[2]);
    case Api::clCreateBufferWithProperties:
    case Api::clCreateBufferWithPropertiesINTEL: return plain(given[4], given[3]);
    case Api::clCreateImage: return image_from(4, *call.argument<const cl_image_desc*>(3));
    case Api::clCreateImageWithProperties:
      return image_from(5, *call.argument<const cl_image_desc*>(4));
    case Api::clCreateImage2D:
      return image_from(6, {CL_MEM_OBJECT_IMAGE2D, size(3), size(4), 1, 0, size(5)});
    case Api::clCreateImage3D:
      return image_from(8, {CL_MEM_OBJECT_IMAGE3D, size(3), size(4), size(5), 0, size(6), size(7)});
    case Api::clEnqueueReadBuffer:
    case Api::clEnqueueWriteBuffer: return plain(given[5], given[4]);
    case Api::clEnqueueReadBufferRect:
    case Api::clEnqueueWriteBufferRect: return rectangle(call);
    case Api::clEnqueueReadImage:
    case Api::clEnqueueWriteImage:
      return image_rows(call, call.argument<cl_mem>(1), given[7], call.argument<const size_t*>(4),
                        size(5), size(6));
    case Api::clEnqueueMapBuffer: return plain(call.result, given[5]);
    case Api::clEnqueueMapImage:
      return image_rows(call, call.argument<cl_mem>(1), call.result,
                        call.argument<const size_t*>(5), pitch(6), pitch(7));
    case Api::clEnqueueSVMMap: return plain(given[3], given[4]);
    default: return {};
  }
}

void write_content(Stream& stream, const Region& region, Direction direction, uint64_t ticket) {
  const size_t size = region.bytes();
  if (!size) return;
  const OwnWork work("capturing a transfer's data");
  const auto* bytes = reinterpret_cast<const char*>(region.address);
  // A program may free memory that a transfer still uses. That takes away its ends as well.
  ReadableMemory readable{};
  if (!readable.has_now(bytes, 1) || !readable.has_now(bytes + region.span() - 1, 1)) return;

  HeapArray<char> packed;
  if (region.span() != size) {
    char* out = packed.reset(size);
    if (!out) return;
    for (size_t slice = 0; slice < region.slices; slice++)
      for (size_t row = 0; row < region.rows; row++, out += region.row_bytes)
        std::memcpy(out, bytes + slice * region.slice_pitch + row * region.row_pitch,
                    region.row_bytes);
    bytes = packed.data();
  }
  const Hash hash = hash_of(bytes, size);
  const bool sent = direction != Direction::to_host;
  const bool stored = settings().capture && sent && stream.store_capture(hash, bytes, size);
  const uint64_t crc =
      settings().capture && !sent ? uint64_t{1} << 32 | trace::crc32_of(bytes, size) : 0;
  if (crc) store_sample(stream, hash, bytes, size);
  stream.write(slot::rare, trace::Kind::content, ticks(),
               {hash.low, hash.high, size, stored, static_cast<uint64_t>(direction), ticket, crc,
                direction == trace::content::provisional ? region.address : 0});
}

}  // namespace clwhy::recorder::capture
