#pragma once

#include <clwhy/argument.hpp>
#include <clwhy/queue.hpp>
#include <clwhy/range.hpp>
#include <initializer_list>
#include <string>
#include <type_traits>

namespace clwhy {
namespace detail {

/// All of a Reduction that does not depend on its type.
class Reducer : public Shared<KernelState> {
 public:
  const std::string& name() const;
  /// The generated OpenCL C.
  const std::string& source() const;
  /// Whether the map and the combination could be rewritten with vector types.
  bool vectorized() const;

 protected:
  void set_all(std::initializer_list<ArgumentView> arguments);
  void set_one(std::size_t index, const ArgumentView& argument);
  void become_clone();
  Event reduce_into(const Queue& queue, const Range& elements, const Bytes& result,
                    const EventList& conditions, bool wants_event) const;
  void compute_into(const Queue& queue, const Range& elements, void* value,
                    const EventList& conditions) const;
};

enum class ReadyMade { sum, dot, minimum, maximum };

template <class T>
inline constexpr bool is_device_number =
    std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

}  // namespace detail

/// Maps each element to a value, and combines the values into one T: see Context::reduction.
///
/// The order of combination depends on the kind of device and the number of elements, and is never
/// tuned, so a program gets the same bits on every run. Another device may round differently.
///
/// `elements` is a count, or a window such as `Range(n).with_offset(first)`. No elements give the
/// identity. As with a kernel, copies share their arguments and belong to one thread at a time, and
/// any number of launches may be in flight, on any queues.
template <class T>
class Reduction : public detail::Reducer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                    (!std::is_arithmetic_v<T> || detail::is_device_number<T>),
                "a result must be plain data that OpenCL C can store; for a bool, use int");

 public:
  /// As for a kernel, but a buffer of numbers must have exactly its parameter's element type.
  template <class... Arguments>
  Reduction& set_args(const Arguments&... arguments) {
    set_all({detail::ArgumentView(arguments)...});
    return *this;
  }

  template <class Argument>
  Reduction& set_arg(std::size_t index, const Argument& argument) {
    set_one(index, detail::ArgumentView(argument));
    return *this;
  }

  /// Waits, and returns the result.
  T compute(const Queue& queue, const Range& elements, const EventList& conditions = {}) const {
    T value{};
    compute_into(queue, elements, &value, conditions);
    return value;
  }

  /// Leaves the result on the device, in a buffer or slice of one element, and does not wait.
  Event enqueue(const Queue& queue, const Range& elements, const Slice<T>& result,
                const EventList& conditions = {}) const {
    return reduce_into(queue, elements, result, conditions, true);
  }

  /// The same without an event.
  void submit(const Queue& queue, const Range& elements, const Slice<T>& result,
              const EventList& conditions = {}) const {
    reduce_into(queue, elements, result, conditions, false);
  }

  /// An independent reduction with the same arguments, for another thread.
  Reduction clone() const {
    Reduction copy = *this;
    copy.become_clone();
    return copy;
  }

 private:
  friend class Context;
  using Reducer::state_;
};

}  // namespace clwhy
