#pragma once

#include <array>
#include <clwhy/argument.hpp>
#include <clwhy/queue.hpp>
#include <clwhy/range.hpp>
#include <initializer_list>
#include <string>
#include <vector>

namespace clwhy {

/// `off` is one launch, exactly as given. `on` declares that a kernel that scales by BLOCK_LEN
/// takes a block of elements in each work-item, so on a CPU it gets one work-item for each block.
/// With `on` and no local size, a size that has no usable divisor gets a tail, if the kernel cannot
/// tell.
enum class CpuAdjust { off, on };

/// One way to run an automatic launch.
struct Variant {
  std::array<std::size_t, 3> local_size{};  ///< All zeros leave it to the driver.
  std::size_t block_length = 1;
  std::size_t vector_width = 1;
  /// The user's kernel is called from one of the library's, which checks bounds and can be padded.
  bool guarded = false;

  friend bool operator==(const Variant& a, const Variant& b) noexcept {
    return a.local_size == b.local_size && a.block_length == b.block_length &&
           a.vector_width == b.vector_width && a.guarded == b.guarded;
  }
  friend bool operator!=(const Variant& a, const Variant& b) noexcept { return !(a == b); }
};

/// "local 256, block 1, width 16", or "local 256, block 1, width 1, guarded"
std::string to_string(const Variant& variant);

/// What a kernel allows and needs on its device.
struct KernelLimits {
  std::size_t max_group_size = 0;  ///< Work-items in a group; it may be below the device's limit.
  std::array<std::size_t, 3> max_local_size{};       ///< In each dimension.
  std::array<std::size_t, 3> required_local_size{};  ///< Zeros without `reqd_work_group_size`.
  std::size_t preferred_multiple = 0;                ///< Of the group size.
  std::size_t local_memory_used = 0;  ///< Bytes, by its own variables; 0 for a wrapped kernel.
  std::size_t local_memory_free = 0;  ///< Bytes left for all of its `Local` arguments together.
  std::size_t private_memory = 0;     ///< Bytes for each work-item, as the driver reports them.
};

/// What Kernel and Elementwise have in common: arguments and the automatic launch. Copies share
/// their arguments, and only one thread at a time may use them: give each thread a `clone()`. A
/// launch captures the arguments, so any number of launches may be in flight.
template <class Self>
class Launchable : public detail::Shared<detail::KernelState> {
 public:
  const std::string& name() const;

  /// Sets every argument, checking each against its parameter. An integer is converted to the
  /// parameter's integer type if its value fits. Buffers stay alive while they are set.
  template <class... Arguments>
  Self& set_args(const Arguments&... arguments) {
    return set_all({detail::ArgumentView(arguments)...});
  }

  template <class T>
  Self& set_arg(std::size_t index, const T& argument) {
    return set_one(index, detail::ArgumentView(argument));
  }

  /// The automatic launch: covers `work_size` exactly once, in the way that it finds fastest.
  Event enqueue(const Queue& queue, const Range& work_size, const EventList& conditions = {}) const;
  /// The same without an event, which some drivers charge more for than for a small launch.
  void submit(const Queue& queue, const Range& work_size, const EventList& conditions = {}) const;

  /// Finds the fastest variant for this size now, unless it is already known, and remembers it. It
  /// finishes `queue`, then runs on copies of every buffer and image.
  Variant tune(const Queue& queue, const Range& work_size) const;

  /// What an automatic launch of this size uses at present.
  Variant variant(const Range& work_size) const;

  /// Makes every automatic launch use `variant`, and stops measuring.
  Self& pin(const Variant& variant);
  Self& unpin();

  /// An independent kernel with the same arguments and settings.
  Self clone() const;

 private:
  Self& set_all(std::initializer_list<detail::ArgumentView> arguments);
  Self& set_one(std::size_t index, const detail::ArgumentView& argument);
};

class Kernel : public Launchable<Kernel> {
 public:
  /// Retains `kernel`: the caller keeps its own reference. Its work size is never reduced.
  static Kernel wrap(const Context& context, cl_kernel kernel);
  /// The first build, with the arguments set so far. It is the only one that this
  /// kernel launches from now on, since arguments may be set on it directly.
  cl_kernel get() const;
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_kernel release();

  /// Ask after setting any slices, since those take a build of their own.
  KernelLimits limits() const;

  /// Declares that work-items past the work size do nothing, so that automatic launches may pad,
  /// if the kernel cannot tell.
  Kernel& bounds_checked(bool declared = true);
  /// Declares what CpuAdjust::on does, for automatic launches: they may choose BLOCK_LEN.
  Kernel& blocked(bool declared = true);

  using Launchable::enqueue;
  using Launchable::submit;

  /// With the driver's local size, or the one that the kernel requires.
  Event enqueue(const Queue& queue, const Range& work_size, CpuAdjust cpu_adjust,
                const EventList& conditions = {}) const;
  /// One launch. `work_size` must be a multiple of `local_size`.
  Event enqueue(const Queue& queue, const Range& work_size, const Range& local_size,
                CpuAdjust cpu_adjust, const EventList& conditions = {}) const;

  void submit(const Queue& queue, const Range& work_size, CpuAdjust cpu_adjust,
              const EventList& conditions = {}) const;
  void submit(const Queue& queue, const Range& work_size, const Range& local_size,
              CpuAdjust cpu_adjust, const EventList& conditions = {}) const;
};

/// A kernel made from the code for one element: see Context::elementwise.
class Elementwise : public Launchable<Elementwise> {
 public:
  /// The generated OpenCL C.
  const std::string& source() const;
  /// Whether the body could be rewritten with vector types, with the same results on this device.
  bool vectorized() const;
};

extern template class Launchable<Kernel>;
extern template class Launchable<Elementwise>;

}  // namespace clwhy
