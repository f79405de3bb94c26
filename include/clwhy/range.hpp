#pragma once

#include <array>
#include <clwhy/error.hpp>
#include <cstddef>
#include <string>
#include <type_traits>

namespace clwhy {

/// A size in one to three dimensions, with an optional offset: `n`, `{width, height}`,
/// `Range(width, height).with_offset({8, 8})`.
class Range {
 public:
  template <class... Integers, class = std::enable_if_t<sizeof...(Integers) - 1 < 3 &&
                                                        (std::is_integral_v<Integers> && ...)>>
  Range(Integers... sizes) : dimensions_(sizeof...(Integers)) {
    unsigned d = 0;
    ((sizes_[d++] = to_size(sizes)), ...);
  }

  /// A window that starts at `offset`. No launch covers anything outside a window.
  [[nodiscard]] Range with_offset(const Range& offset) const {
    if (offset.dimensions_ != dimensions_) {
      throw Error(CL_INVALID_WORK_DIMENSION, "a range of " + std::to_string(dimensions_) +
                                                 " dimensions cannot take an offset of " +
                                                 std::to_string(offset.dimensions_));
    }
    Range window = *this;
    for (unsigned d = 0; d < dimensions_; ++d) window.offset_[d] = offset.sizes_[d];
    window.has_offset_ = true;
    return window;
  }

  unsigned dimensions() const noexcept { return dimensions_; }
  const std::array<std::size_t, 3>& sizes() const noexcept { return sizes_; }  ///< 1 where unused.
  const std::array<std::size_t, 3>& offset() const noexcept { return offset_; }
  bool has_offset() const noexcept { return has_offset_; }
  bool empty() const noexcept { return sizes_[0] == 0 || sizes_[1] == 0 || sizes_[2] == 0; }

  friend bool operator==(const Range& a, const Range& b) noexcept {
    bool same = a.dimensions_ == b.dimensions_ && a.has_offset_ == b.has_offset_;
    for (unsigned d = 0; same && d < a.dimensions_; ++d)
      same = a.sizes_[d] == b.sizes_[d] && a.offset_[d] == b.offset_[d];
    return same;
  }
  friend bool operator!=(const Range& a, const Range& b) noexcept { return !(a == b); }

 private:
  template <class Integer>
  static std::size_t to_size(Integer value) {
    const auto size = static_cast<std::size_t>(value);
    bool negative = false;
    if constexpr (std::is_signed_v<Integer>) negative = value < 0;
    if (negative || static_cast<Integer>(size) != value) {
      throw Error(CL_INVALID_VALUE, std::to_string(value) + " is not a valid size or offset");
    }
    return size;
  }

  std::array<std::size_t, 3> sizes_{1, 1, 1};
  std::array<std::size_t, 3> offset_{};
  unsigned dimensions_;
  bool has_offset_ = false;
};

}  // namespace clwhy
