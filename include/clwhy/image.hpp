#pragma once

#include <clwhy/range.hpp>
#include <cstddef>

namespace clwhy {

/// A box of an image's pixels, for transfers. On the host they are packed, row after row.
class ImageRegion : public detail::Shared<detail::MemoryState> {
 public:
  const Range& range() const noexcept { return range_; }
  cl_image_format format() const;
  std::size_t size_bytes() const;

 protected:
  friend class Image;
  friend struct detail::Internals;
  Range range_{0};
};

/// An image of one to three dimensions.
class Image : public ImageRegion {
 public:
  /// Retains `image`: the caller keeps its own reference.
  static Image wrap(const Context& context, cl_mem image);
  cl_mem get() const noexcept;
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_mem release();

  std::size_t width() const noexcept { return range_.sizes()[0]; }
  std::size_t height() const noexcept { return range_.sizes()[1]; }
  std::size_t depth() const noexcept { return range_.sizes()[2]; }

  /// `image.region(Range(16, 16).with_offset({x, y}))`
  ImageRegion region(const Range& window) const;
};

class Sampler : public detail::Shared<detail::SamplerState> {
 public:
  /// Retains `sampler`: the caller keeps its own reference.
  static Sampler wrap(cl_sampler sampler);
  cl_sampler get() const noexcept;
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_sampler release();
};

}  // namespace clwhy
