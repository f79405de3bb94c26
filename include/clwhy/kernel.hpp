#pragma once

#include <array>
#include <clwhy/argument.hpp>
#include <clwhy/queue.hpp>
#include <clwhy/range.hpp>
#include <initializer_list>
#include <string>
#include <vector>

namespace clwhy {

/// `off` is one launch, exactly as given. `on` declares that, if the kernel multiplies by
/// BLOCK_LEN, work-item `g` takes the elements from `g * BLOCK_LEN` up to `min((g + 1) * BLOCK_LEN,
/// length)`. On a CPU, BLOCK_LEN is then Program::block_length, and the work size is divided by it
/// and rounded up, to a multiple of any local size. Elsewhere BLOCK_LEN is 1.
///
/// - The kernel must stop at its own `length`, since rounding up adds work-items.
/// - The kernel's own body, or a macro in it, must multiply by BLOCK_LEN. Any other kernel gets the
///   whole work size, and so does one of a program with program-scope variables.
/// - The library defines BLOCK_LEN only for a source that does not build without it. A source with
///   its own definition keeps it, and is never reduced.
/// - A window with an offset is reduced only if both of its ends fall between blocks.
/// - With no local size, a size without a usable divisor gets a tail or a guard: see Kernel.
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

  /// Sets every argument, checking each against its parameter. A number is converted to the
  /// parameter's type if that keeps its value, and is refused otherwise. A vector, such as
  /// cl_float4, or a struct must have the parameter's size. Buffers stay alive while they are set.
  ///
  /// The types are those that the driver reports. A typedef of a number counts as that number if
  /// the compiler is based on Clang. Under OpenCL 1.1, only parameters that are spelt out without
  /// macros are checked and converted.
  template <class... Arguments>
  Self& set_args(const Arguments&... arguments) {
    return set_all({detail::ArgumentView(arguments)...});
  }

  template <class T>
  Self& set_arg(std::size_t index, const T& argument) {
    return set_one(index, detail::ArgumentView(argument));
  }

  /// The automatic launch: covers `work_size` exactly once, in the way that it finds fastest. A
  /// size of 0 launches nothing, but its event still follows its conditions.
  ///
  /// It starts with a first guess. After about 100 ms of work, some launches are given other
  /// variants and timed, so that trials and their builds take a quarter of the time at most; a
  /// search usually needs a few seconds of work. One trial is in flight at a time, so a program
  /// that never waits learns little, and an in-order queue that is shared (see Kernel) needs
  /// Mode::profiling. A variant that gains 3% is remembered for the device, driver, kernel and
  /// nearest power of two.
  Event enqueue(const Queue& queue, const Range& work_size, const EventList& conditions = {}) const;
  /// The same without an event, which some drivers charge more for than for a small launch.
  void submit(const Queue& queue, const Range& work_size, const EventList& conditions = {}) const;

  /// Finds the fastest variant for this size now, unless it is already known, and remembers it. It
  /// finishes `queue`, then runs on copies of every buffer and image. It runs nothing of a
  /// program with program-scope variables, which cannot be copied.
  Variant tune(const Queue& queue, const Range& work_size) const;

  /// What an automatic launch of this size uses at present.
  Variant variant(const Range& work_size) const;

  /// Makes every automatic launch use `variant`, and stops measuring:
  /// `pin(Variant{{256, 1, 1}, /*block_length=*/1, /*vector_width=*/4})`. A block length above 1
  /// declares what Kernel::blocked does.
  Self& pin(const Variant& variant);
  Self& unpin();

  /// An independent kernel with the same settings, and the arguments set through the library.
  Self clone() const;

 private:
  Self& set_all(std::initializer_list<detail::ArgumentView> arguments);
  Self& set_one(std::size_t index, const detail::ArgumentView& argument);
};

/// A kernel of the user's own. What an automatic launch may change depends on what the kernel, with
/// all that it may call, could notice:
///
///   only get_global_id          the local size; a tail launch or a guard covers the remainder
///   ... and bounds_checked()    the global size is padded instead, unless it has an offset
///   ... and blocked()           on a CPU, also whether it takes blocks
///   its global size or offset   the local size, among those that divide the size
///   group or local ids, barriers, local memory or printf                       nothing
///   no source or no proof, or on PoCL possibly program-scope variables         nothing
///
/// The proof is a second build, which never runs, in which the driver's compiler counts the uses of
/// each built-in. A use outside a kernel counts against all kernels of the program, as does every
/// use in a source that includes a file or pastes tokens, so build such code apart. There is no
/// proof without __COUNTER__, or for a source with trigraphs, digraphs, raw strings, __LINE__ or
/// __COUNTER__.
///
/// A guard is a kernel named NAME_guarded, which checks bounds and then calls this one. It takes a
/// build of its own, so it replaces a tail only once it has measured faster, and there is none with
/// an #include, program-scope variables or a wrapped program. Nothing may come between a launch and
/// its tail. So an in-order queue that is shared, with a second thread or through get() or wrap(),
/// gets a guard from 8,192 work-items up, and otherwise the launch as asked.
class Kernel : public Launchable<Kernel> {
 public:
  /// Retains `kernel`: the caller keeps its own reference. Its work size is never reduced.
  static Kernel wrap(const Context& context, cl_kernel kernel);
  /// The first build, with the arguments set so far. It is the only one that this
  /// kernel launches from now on, since arguments may be set on it directly: there is no guard, no
  /// other BLOCK_LEN and no unaligned slice. Throws while a slice that needs a second build is set.
  cl_kernel get() const;
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_kernel release();

  /// Ask after setting any slices, since those take a build of their own.
  KernelLimits limits() const;

  /// Declares that work-items past the work size do nothing, so that automatic launches may pad,
  /// if the kernel cannot tell. It also lets a size be padded to `reqd_work_group_size`.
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

/// A kernel made from the code for one element: see Context::elementwise. Some runtimes never
/// vectorize a call to a math function, so the library rewrites the body with vector types.
///
/// Vectorized, also through typedefs and macros: arithmetic, comparisons, casts and assignments on
/// `name[i]`, numbers and local variables; reads that are the same for all elements, such as
/// `*alpha` and `table[k]`; `if`, `?:` and `return`; `for` loops outside any condition, whose
/// bounds are numbers or scalar parameters; math and integer functions, and the preamble's
/// functions of numbers.
///
/// Run as written: other indices such as `x[i + 1]` (pass a slice instead); structs, pointers and
/// vector types; a cast from a real to an integer other than int; `while`, `switch` and `break`;
/// fmod, remainder, step, atomics and printf; integer division by a variable; an #include, or a
/// pragma other than `unroll` and `OPENCL EXTENSION`; everything on Oclgrind and llvmpipe; and on a
/// GPU, a launch whose slices or offset do not start at a multiple of 4 elements.
///
/// Both sides of a branch are computed, but only the elements that the body assigns are stored.
/// Variants agree bit for bit in +, -, * and integer arithmetic: nothing is fused, so write `fma`
/// where you want it. A vector built-in is first tested on the device against the scalar one. It
/// must give the same bits, or come within 4 ulp and feed no comparison, rounding, integer or
/// angle.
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
