// How C++ values become kernel arguments.
#pragma once

#include <clwhy/buffer.hpp>
#include <clwhy/image.hpp>
#include <cstddef>
#include <type_traits>

namespace clwhy {

/// The argument for a `__local T*` parameter: `Local<float>(256)`.
template <class T>
struct Local {
  explicit Local(std::size_t elements) noexcept : count(elements) {}
  std::size_t count;
};

namespace detail {

/// As much of a C++ type as OpenCL C can be asked about.
struct ValueType {
  enum class Kind : unsigned char { other, signed_integer, unsigned_integer, real };
  Kind kind = Kind::other;
  std::size_t size = 0;
};

template <class T>
constexpr ValueType value_type_of() {
  using Kind = ValueType::Kind;
  if constexpr (std::is_enum_v<T>) {
    return value_type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_integral_v<T>) {
    return {std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(T)};
  } else {
    return {std::is_floating_point_v<T> ? Kind::real : Kind::other, sizeof(T)};
  }
}

/// Refers to the caller's value for the length of one call.
struct ArgumentView {
  enum class Kind : unsigned char { value, buffer, null, local, image, sampler, raw_memory };

  template <class T>
  ArgumentView(const Buffer<T>& buffer)
      : kind(Kind::buffer), type(value_type_of<T>()), object(static_cast<const Bytes*>(&buffer)) {}
  template <class T>
  ArgumentView(const Slice<T>& slice)
      : kind(Kind::buffer), type(value_type_of<T>()), object(static_cast<const Bytes*>(&slice)) {}
  template <class T>
  ArgumentView(const Local<T>& local)
      : kind(Kind::local), type(value_type_of<T>()), object(&local.count) {}
  ArgumentView(std::nullptr_t) : kind(Kind::null) {}
  ArgumentView(const Image& image) : kind(Kind::image), object(&image) {}
  ArgumentView(const Sampler& sampler) : kind(Kind::sampler), object(&sampler) {}
  ArgumentView(const cl_mem& memory) : kind(Kind::raw_memory), object(&memory) {}

  template <class T>
  ArgumentView(const T& value) : kind(Kind::value), type(value_type_of<T>()), object(&value) {
    static_assert(
        std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T>,
        "a kernel takes a Buffer, Slice, Image, Sampler, Local, nullptr or plain value: put host "
        "data in a buffer");
  }

  Kind kind;
  ValueType type;
  const void* object = nullptr;
};

}  // namespace detail
}  // namespace clwhy
