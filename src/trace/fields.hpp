// Stores plain data as varints, for checkpoints and totals. One function lists a struct's members
// for both directions:  void fields(auto& io, Point& it) { io(it.x, it.y); }
#pragma once

#include <bit>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "trace/encoder.hpp"
#include "trace/record.hpp"

namespace clwhy::trace {

template <bool reads>
class Fields {
 public:
  // What is read past the end, or makes no sense, is left empty, and `failed` is set.
  std::conditional_t<reads, std::string_view, std::string> bytes;
  bool failed = false;

  template <class... T>
  void operator()(T&... values) {
    (pass(values), ...);
  }

 private:
  uint64_t number(uint64_t value) {
    if constexpr (reads) {
      failed |= !take_varint(bytes, value);
      return failed ? 0 : value;
    } else {
      uint8_t packed[max_varint];
      bytes.append(reinterpret_cast<char*>(packed), put_varint(packed, value) - packed);
      return value;
    }
  }
  size_t length(size_t size) {
    size = number(size);
    failed |= reads && size > bytes.size();
    return failed ? 0 : size;
  }

  void pass(std::string& text) {
    const size_t size = length(text.size());
    if constexpr (reads) {
      text = bytes.substr(0, size);
      bytes.remove_prefix(size);
    } else {
      bytes += text;
    }
  }

  template <class... T>
  void pass(std::variant<T...>& value) {
    const uint64_t index = number(value.index());
    uint64_t at = 0;
    if constexpr (reads) ((at++ == index ? void(value.template emplace<T>()) : void()), ...);
    std::visit([this](auto& held) { this->pass(held); }, value);
  }

  template <class T>
  void pass(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      const uint64_t word = number(static_cast<uint64_t>(value));
      if constexpr (reads) value = static_cast<T>(word);
    } else if constexpr (std::is_same_v<T, double>) {
      const uint64_t word = number(std::bit_cast<uint64_t>(value));
      if constexpr (reads) value = std::bit_cast<double>(word);
    } else if constexpr (requires { value.time_since_epoch(); }) {
      auto since = value.time_since_epoch();
      pass(since);
      if constexpr (reads) value = T(since);
    } else if constexpr (requires { typename T::period; }) {
      auto count = value.count();
      pass(count);
      if constexpr (reads) value = T(count);
    } else if constexpr (requires { value.has_value(); }) {
      if (number(value.has_value())) pass(value ? *value : value.emplace());
    } else if constexpr (requires { typename T::first_type; }) {
      (*this)(const_cast<std::remove_const_t<typename T::first_type>&>(value.first), value.second);
    } else if constexpr (requires { typename T::mapped_type; } && reads) {
      for (size_t left = length(0); left; left--) {
        std::pair<typename T::key_type, typename T::mapped_type> entry;
        pass(entry);
        value.insert(std::move(entry));
      }
    } else if constexpr (requires { value.emplace_back(); } && reads) {
      for (size_t left = length(0); left && !failed; left--) pass(value.emplace_back());
    } else if constexpr (requires { value.begin(); }) {
      if constexpr (requires { value.clear(); }) length(value.size());
      for (auto& element : value) pass(element);
    } else {
      fields(*this, value);
    }
  }
};

template <class... T>
std::string pack_fields(const T&... values) {
  Fields<false> writer;
  writer(const_cast<T&>(values)...);
  return std::move(writer.bytes);
}

// Into values that are still empty. False if the bytes are malformed; any more are ignored.
template <class... T>
bool unpack_fields(std::string_view bytes, T&... values) {
  Fields<true> reader{bytes};
  reader(values...);
  return !reader.failed;
}

}  // namespace clwhy::trace
