#pragma once

#include <clwhy/buffer.hpp>
#include <clwhy/device.hpp>
#include <clwhy/image.hpp>
#include <clwhy/program.hpp>
#include <clwhy/queue.hpp>
#include <clwhy/reduction.hpp>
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

  /// A buffer with a copy of any contiguous range, which is free to change or go on return. It is
  /// uploaded at once: NVIDIA's driver would do so at the first launch, after all running work.
  template <class Expected = void, class Host, class T = detail::ValueOf<const Host>>
  Buffer<T> buffer(const Host& host, Access access = Access::read_write) const {
    static_assert(std::is_void_v<Expected> || std::is_same_v<Expected, T>,
                  "the host range has another element type; see Buffer::as");
    return Buffer<T>(make_buffer(std::size(host), sizeof(T), access, std::data(host)));
  }

  /// An uninitialised buffer; `count` may be 0.
  template <class T>
  Buffer<T> buffer(std::size_t count, Access access = Access::read_write) const {
    return Buffer<T>(make_buffer(count, sizeof(T), access, nullptr));
  }

  /// A buffer that uses `host` itself (CL_MEM_USE_HOST_PTR), so that a device that shares the
  /// host's memory copies nothing. A constant range is read-only. While the buffer lives, read and
  /// write the range only under Queue::map, since a driver may work on a copy; let no second buffer
  /// lie over it; and free it only after the last command that uses the buffer has ended.
  template <class Host>
  Buffer<detail::ValueOf<Host>> buffer_over(Host&& host, Access access = Access::read_write) const {
    static_assert(detail::outlives_call<Host>, "a buffer cannot lie over a temporary container");
    using T = detail::ValueOf<Host>;
    if (std::is_const_v<detail::ElementOf<Host>>) access = Access::read_only;
    return Buffer<T>(make_buffer_over(std::size(host), sizeof(T), access, std::data(host)));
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
  ///
  /// Processes may share the cache, and a damaged entry is ignored. An entry belongs to one device,
  /// driver, source and set of options, and to the drivers' own variables such as
  /// POCL_EXTRA_BUILD_FLAGS. A source that includes a file, uses __DATE__ or __TIME__, or has
  /// program-scope variables is built afresh every time. Otherwise a miss costs two builds, and on
  /// a CPU one or two more for a kernel that takes blocks.
  Program build(std::string_view source, std::string_view options = {}) const;
  /// The same from a file, whose folder is searched for #include.
  Program build_file(const std::string& path, std::string_view options = {}) const;

  /// A kernel from the code for element `i`:
  /// `elementwise("saxpy", "float* y, const float* x, float a", "y[i] += a * x[i];")`.
  /// `preamble` may hold the functions, types and macros that it uses.
  ///
  /// Elements must not depend on each other's results. A `size_t` parameter becomes the device's
  /// uint or ulong. A buffer used as `name[i]` is checked against the work size, unless the body
  /// compares `i` with something. A body that calls get_global_id or its like is refused; one that
  /// prints, or may see its launch through a header, gets one work-item for each element. A name
  /// that a function or type already has gets the suffix `_each`.
  Elementwise elementwise(const std::string& name, std::string_view parameters,
                          std::string_view body, std::string_view preamble = {},
                          std::string_view options = {}) const;

  /// A reduction from the value of element `i`, the combination of two values `a` and `b`, and the
  /// value that changes nothing:
  /// `reduction<float>("farthest", "const float* x, float c", "fabs(x[i] - c)", "fmax(a, b)",
  /// "0")`.
  ///
  /// Each is an expression, or statements with a `return`. The map runs once for each element, and
  /// may write to buffers as an element-wise body does; an element for which it returns nothing is
  /// left out. The combination must be associative and commutative. For a T that is no number,
  /// such as a struct or cl_float2, `preamble` defines the device's type, named `Result`.
  template <class T>
  Reduction<T> reduction(const std::string& name, std::string_view parameters, std::string_view map,
                         std::string_view combine, std::string_view identity,
                         std::string_view preamble = {}, std::string_view options = {}) const {
    return typed<T>(make_reduction(detail::value_type_of<T>(), name, parameters, map, combine,
                                   identity, preamble, options));
  }

  /// Takes one buffer of Element, and adds in T: `sum<cl_long, cl_int>()`. Integers wrap around.
  template <class T, class Element = T>
  Reduction<T> sum() const {
    return ready_made<T, Element>(detail::ReadyMade::sum);
  }
  /// Takes two buffers of Element, and multiplies and adds in T.
  template <class T, class Element = T>
  Reduction<T> dot() const {
    return ready_made<T, Element>(detail::ReadyMade::dot);
  }
  /// Takes one buffer. Any NaN gives NaN, and no elements give infinity, or T's greatest value.
  template <class T>
  Reduction<T> minimum() const {
    return ready_made<T, T>(detail::ReadyMade::minimum);
  }
  /// Takes one buffer. Any NaN gives NaN, and no elements give -infinity, or T's least value.
  template <class T>
  Reduction<T> maximum() const {
    return ready_made<T, T>(detail::ReadyMade::maximum);
  }

  void set_tuning(Tuning tuning) const;

 private:
  friend class Queue;
  friend struct detail::Internals;
  explicit Context(std::shared_ptr<detail::ContextState> state) { state_ = std::move(state); }

  Queue make_queue(Mode modes) const;
  detail::Bytes make_buffer(std::size_t count, std::size_t element, Access access,
                            const void* data) const;
  detail::Bytes make_buffer_over(std::size_t count, std::size_t element, Access access,
                                 const void* data) const;
  detail::MappedBytes make_pinned(std::size_t count, std::size_t element) const;

  using SharedKernel = std::shared_ptr<detail::KernelState>;
  SharedKernel make_reduction(detail::ValueType result, const std::string& name,
                              std::string_view parameters, std::string_view map,
                              std::string_view combine, std::string_view identity,
                              std::string_view preamble, std::string_view options) const;
  SharedKernel make_reduction(detail::ReadyMade which, detail::ValueType result,
                              detail::ValueType element) const;

  template <class T>
  static Reduction<T> typed(SharedKernel&& kernel) {
    Reduction<T> made;
    made.state_ = std::move(kernel);
    return made;
  }

  template <class T, class Element>
  Reduction<T> ready_made(detail::ReadyMade which) const {
    static_assert(detail::is_device_number<T> && detail::is_device_number<Element>,
                  "the ready-made reductions take numbers; see Context::reduction");
    static_assert(std::is_floating_point_v<T> || std::is_integral_v<Element>,
                  "reals cannot be added in an integer");
    return typed<T>(
        make_reduction(which, detail::value_type_of<T>(), detail::value_type_of<Element>()));
  }
};

}  // namespace clwhy
