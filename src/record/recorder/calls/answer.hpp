#pragma once

#include <cstring>

#include "record/recorder/entry/functions.hpp"

namespace clwhy::recorder {

// The last three parameters of a clGet*Info call that the recorder answers itself.
struct Answer {
  size_t capacity;
  void* value;
  size_t* size_out;

  cl_int give(const void* data, size_t size) const {
    if (value && capacity < size) return CL_INVALID_VALUE;
    if (value && size) std::memcpy(value, data, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
  }
};

}  // namespace clwhy::recorder
