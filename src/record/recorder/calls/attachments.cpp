#include "record/recorder/calls/attachments.hpp"

#include <algorithm>
#include <cstdlib>

#include "record/recorder/calls/program_code.hpp"

namespace clwhy::recorder {

size_t property_list_length(ReadableMemory& readable, const void* list, size_t element_size) {
  constexpr size_t longest = 256;
  for (size_t length = 0; length < longest; length += 2) {
    const char* name = static_cast<const char*>(list) + length * element_size;
    if (!readable.has(name, element_size)) break;
    if (std::all_of(name, name + element_size, [](char byte) { return byte == 0; })) return length;
  }
  return SIZE_MAX;
}

uint64_t* Attachments::add_list(int index, size_t length) {
  uint64_t* list = words_ + words_used_;
  if (length <= std::size(words_) - words_used_) {
    words_used_ += length;
  } else {
    list = static_cast<uint64_t*>(std::calloc(length, sizeof *list));
    if (!list) return nullptr;
    heap_[heap_count_++] = list;
  }
  add(index, list, length * sizeof *list);
  return list;
}

void Attachments::free_heap() {
  for (size_t i = 0; i < heap_count_; i++) std::free(heap_[i]);
}

void Attachments::add_widened(int index, const uint32_t* data, size_t length) {
  if (uint64_t* list = add_list(index, length)) std::copy_n(data, length, list);
}

void Attachments::add_structured(int index) {
  const auto* data = call_.argument<const char*>(index);
  switch (call_.layout->fields[index].type) {
    case Type::string:
      if (const size_t length = call_.thread->readable.string_length(data);
          length < max_array_length)
        add(index, data, length);
      break;
    case Type::image_format:
      if (can_read(data, sizeof(cl_image_format)))
        add_widened(index, call_.argument<const uint32_t*>(index), 2);
      break;
    case Type::properties: return add_properties(index);
    case Type::image_desc: return add_image_description(index);
    default: return add_blobs(index);
  }
}

void Attachments::add_properties(int index) {
  const Field& field = call_.layout->fields[index];
  add_array(index, field,
            property_list_length(call_.thread->readable, call_.argument<const void*>(index),
                                 field.element_size));
}

void Attachments::add_image_description(int index) {
  const auto* image = call_.argument<const cl_image_desc*>(index);
  if (!can_read(image, sizeof *image)) return;
  const uint64_t words[] = {image->image_type,        image->image_width,
                            image->image_height,      image->image_depth,
                            image->image_array_size,  image->image_row_pitch,
                            image->image_slice_pitch, image->num_mip_levels,
                            image->num_samples,       to_word(image->buffer)};
  if (uint64_t* list = add_list(index, std::size(words)))
    std::copy_n(words, std::size(words), list);
}

void Attachments::add_blobs(int index) {
  const size_t count = blob_count(call_);
  uint64_t* list = count ? add_list(index, count * words_per_blob) : nullptr;
  if (list && !store_blobs(call_, index, list)) count_--;
}

void Attachments::add_outputs() {
  const Layout& layout = *call_.layout;
  for (int i = 0; i < layout.count; i++) {
    if (!(layout.outputs >> i & 1) || !call_.given[i]) continue;
    const Field& field = layout.fields[i];
    if (field.counted_by == no_parameter) {
      add_array(i, field, 1);
    } else {
      const cl_uint found = *from_word<const cl_uint*>(call_.forwarded[layout.found]);
      add_array(i, field, std::min<uint64_t>(found, length_of(field)));
    }
  }
}

}  // namespace clwhy::recorder
