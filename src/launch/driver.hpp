// Owning handles, queries and error reporting over the C API.
#pragma once

// First, so that the deprecated calls of OpenCL 1.1 are declared without warnings.
#include "opencl/cl.hpp"

#include <clwhy/error.hpp>
#include <string>
#include <utility>

namespace clwhy::detail {

/// Throws "ACTION: CODE_NAME: REASON". Without a reason, the code's general meaning stands in.
[[noreturn]] void fail(cl_int code, const std::string& action, const std::string& reason = {});

inline void check(cl_int status, const char* action) {
  if (status != CL_SUCCESS) fail(status, action);
}

template <class Raw>
struct HandleTraits;

#define CLWHY_HANDLE(Raw, Name)                                   \
  template <>                                                     \
  struct HandleTraits<Raw> {                                      \
    static cl_int retain(Raw raw) { return clRetain##Name(raw); } \
    static void release(Raw raw) { clRelease##Name(raw); }        \
  }
CLWHY_HANDLE(cl_context, Context);
CLWHY_HANDLE(cl_command_queue, CommandQueue);
CLWHY_HANDLE(cl_mem, MemObject);
CLWHY_HANDLE(cl_sampler, Sampler);
CLWHY_HANDLE(cl_program, Program);
CLWHY_HANDLE(cl_kernel, Kernel);
CLWHY_HANDLE(cl_event, Event);
#undef CLWHY_HANDLE

/// One reference to an OpenCL object.
template <class Raw>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Raw owned) noexcept : raw_(owned) {}
  Handle(Handle&& other) noexcept : raw_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    Handle old(std::exchange(raw_, other.release()));
    return *this;
  }
  ~Handle() {
    if (raw_) HandleTraits<Raw>::release(raw_);
  }

  static Handle retain(Raw borrowed) {
    if (!borrowed) fail(CL_INVALID_VALUE, "cannot wrap a handle", "it is null");
    check(HandleTraits<Raw>::retain(borrowed), "cannot wrap a handle");
    return Handle(borrowed);
  }

  Raw get() const noexcept { return raw_; }
  Raw release() noexcept { return std::exchange(raw_, nullptr); }

 private:
  Raw raw_ = nullptr;
};

/// `query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS)`
template <class T, class Getter, class... Keys>
T query(Getter getter, Keys... keys) {
  T value{};
  check(getter(keys..., sizeof(T), &value, nullptr), "cannot query an OpenCL object");
  return value;
}

/// The same for a value of variable length: a std::string or std::vector.
template <class Sequence, class Getter, class... Keys>
Sequence query_sequence(Getter getter, Keys... keys) {
  std::size_t bytes = 0;
  check(getter(keys..., 0, nullptr, &bytes), "cannot query an OpenCL object");
  Sequence values(bytes / sizeof(typename Sequence::value_type), {});
  if (bytes) check(getter(keys..., bytes, values.data(), nullptr), "cannot query an OpenCL object");
  return values;
}

template <class Getter, class... Keys>
std::string query_text(Getter getter, Keys... keys) {
  auto text = query_sequence<std::string>(getter, keys...);
  text.erase(text.find_last_not_of(std::string(" \r\n\0", 4)) + 1);
  return text;
}

/// Without surrounding blanks, in lower case.
std::string normalized(std::string_view text);

/// "1 byte", "2 bytes".
std::string counted(std::size_t count, const std::string& noun);

}  // namespace clwhy::detail
