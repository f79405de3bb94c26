#pragma once

#include <clwhy/buffer.hpp>
#include <clwhy/device.hpp>
#include <clwhy/image.hpp>
#include <clwhy/program.hpp>
#include <clwhy/queue.hpp>
#include <string>
#include <string_view>

namespace clwhy {

/// How automatic launches choose. CLWHY_TUNING, with the same words, sets a new context's.
enum class Tuning {
  online,      ///< Use what is remembered, and measure launches that prove to be worth it.
  remembered,  ///< Use what is remembered, and measure only in `tune`.
  pinned,      ///< One fixed, scalar variant: the same bits on every run, whatever the cache holds.
};

/// One device, and what is made for it. Any thread may use it.
class Context : public detail::Shared<detail::ContextState> {
 public:
  /// The device that CLWHY_DEVICE names, or else the best.
  Context() : Context(Device::choose()) {}
  /// See Device::choose.
  explicit Context(std::string_view choice) : Context(Device::choose(choice)) {}
  explicit Context(Device device);

  /// Retains `context`: the caller keeps its own reference. The default device is its first.
  static Context wrap(cl_context context, cl_device_id device = nullptr);
  cl_context get() const noexcept;
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_context release();

  Device device() const;

  /// A new queue with any number of modes.
  template <class... Modes>
  Queue queue(Modes... modes) const {
    return make_queue((Mode::in_order | ... | modes));
  }

  /// A buffer with a copy of any contiguous range, which is free to change or go on return.
  template <class Expected = void, class Host, class T = detail::ValueOf<const Host>>
  Buffer<T> buffer(const Host& host, Access access = Access::read_write) const {
    static_assert(std::is_void_v<Expected> || std::is_same_v<Expected, T>,
                  "the host range has another element type; see Buffer::as");
    return Buffer<T>(make_buffer(std::size(host), sizeof(T), access, std::data(host)));
  }

  /// An uninitialised buffer.
  template <class T>
  Buffer<T> buffer(std::size_t count, Access access = Access::read_write) const {
    return Buffer<T>(make_buffer(count, sizeof(T), access, nullptr));
  }

  /// Uninitialised pinned host memory.
  template <class T>
  Pinned<T> pinned(std::size_t count) const {
    return Pinned<T>(make_pinned(count, sizeof(T)));
  }

  /// An uninitialised image: `context.image({CL_RGBA, CL_UNORM_INT8}, {width, height})`.
  Image image(cl_image_format format, const Range& size, Access access = Access::read_write) const;
  Sampler sampler(cl_addressing_mode addressing, cl_filter_mode filter,
                  bool normalized = false) const;

  UserEvent user_event() const;

  /// Builds OpenCL C, or loads the same build from the cache. Throws BuildError.
  Program build(std::string_view source, std::string_view options = {}) const;
  /// The same from a file, whose folder is searched for #include.
  Program build_file(const std::string& path, std::string_view options = {}) const;

  /// A kernel from the code for element `i`:
  /// `elementwise("saxpy", "float* y, const float* x, float a", "y[i] += a * x[i];")`.
  /// `preamble` may hold the functions, types and macros that it uses.
  Elementwise elementwise(const std::string& name, std::string_view parameters,
                          std::string_view body, std::string_view preamble = {},
                          std::string_view options = {}) const;

  void set_tuning(Tuning tuning) const;

 private:
  friend class Queue;
  explicit Context(std::shared_ptr<detail::ContextState> state) { state_ = std::move(state); }

  Queue make_queue(Mode modes) const;
  detail::Bytes make_buffer(std::size_t count, std::size_t element, Access access,
                            const void* data) const;
  detail::MappedBytes make_pinned(std::size_t count, std::size_t element) const;
};

}  // namespace clwhy
