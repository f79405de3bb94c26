// Gathers what a call's pointer arguments point at, in the forms that trace/records.hpp lays down.
#pragma once

#include "record/recorder/calls/call.hpp"
#include "record/recorder/properties/describe.hpp"

namespace clwhy::recorder {

class Attachments {
 public:
  explicit Attachments(Call& call) : call_(call) {}
  ~Attachments() {
    if (heap_count_) free_heap();
  }
  Attachments(const Attachments&) = delete;
  Attachments& operator=(const Attachments&) = delete;

  [[gnu::always_inline]] void add_inputs(const Layout& layout) {
#pragma GCC unroll 14
    for (int i = 0; i < layout.count; i++) {
      if (!(layout.inputs >> i & 1) || !call_.given[i]) continue;
      const Field& field = layout.fields[i];
      if (field.type >= Type::string)
        add_structured(i);
      else
        add_array(i, field, length_of(field));
    }
  }
  void add_outputs();

  const Attachment* data() const { return items_; }
  size_t size() const { return count_; }

 private:
  static constexpr uint64_t max_array_length = 1 << 20;

  uint64_t length_of(const Field& field) const {
    if (field.fixed_count == sizeof(cl_float4)) return fill_color_size(call_.given[1]);
    return field.fixed_count ? field.fixed_count : call_.given[field.counted_by];
  }

  [[gnu::always_inline]] void add_array(int index, const Field& field, uint64_t length) {
    if (length > max_array_length) return;
    const auto* data = call_.argument<const void*>(index);
    const size_t size = length * field.element_size;
    if (trace::is_handle(field.type) ? !call_.can_read_list(data, size) : !can_read(data, size))
      return;
    if (field.type == Type::bytes || field.element_size == sizeof(uint64_t))
      add(index, data, size);
    else
      add_widened(index, static_cast<const uint32_t*>(data), length);
  }

  void add(int index, const void* data, size_t size) {
    items_[count_++] = {static_cast<uint8_t>(index), data, size};
  }
  [[gnu::always_inline]] bool can_read(const void* data, size_t size) {
    return call_.thread->readable.has(data, size);
  }

  void add_widened(int index, const uint32_t* data, size_t length);
  void add_structured(int index);
  void add_properties(int index);
  void add_image_description(int index);
  void add_blobs(int index);
  uint64_t* add_list(int index, size_t length);  // to be filled in; null without memory
  void free_heap();

  Call& call_;
  size_t count_ = 0, words_used_ = 0, heap_count_ = 0;
  Attachment items_[trace::max_parameters];
  uint64_t words_[32];
  void* heap_[trace::max_parameters];
};

// The length of a zero-ended list of names and values, without the zero; SIZE_MAX if it is
// unreadable or absurdly long.
size_t property_list_length(ReadableMemory& readable, const void* list, size_t element_size);

}  // namespace clwhy::recorder
