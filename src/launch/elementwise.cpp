// Checks a launch of generated code against the buffers that it is given.

#include "launch/automatic.hpp"
#include "launch/generator.hpp"
#include "launch/views.hpp"

namespace clwhy {
namespace detail {
namespace {

std::size_t element_bytes(const KernelState& kernel, std::size_t index) {
  const KernelParameter& parameter = kernel.parameters[index];
  return parameter.scalar.size ? parameter.scalar.size * parameter.lanes
                               : kernel.arguments[index].element_bytes;
}

// Bytes of a buffer, counted in its parent if it has one.
struct Extent {
  cl_mem root;
  std::size_t start;
  std::size_t size;

  bool overlaps(const Extent& other) const {
    return root && root == other.root && start < other.start + other.size &&
           other.start < start + size;
  }
};

Extent extent_of(const Argument& argument) {
  if (!argument.memory) return {};
  return {argument.memory->root().handle.get(), argument.memory->origin + argument.offset,
          argument.memory_bytes};
}

// Whether every element that the vector code loads exists. It loads them whatever the conditions.
bool check_lengths(const Request& request, const ElementwiseFacts& facts, std::size_t end) {
  const KernelState& kernel = request.kernel;
  bool all_present = true;
  for (std::size_t index = 0; index < kernel.visible_count(); ++index) {
    const KernelParameter& parameter = kernel.parameters[index];
    const Argument& argument = kernel.arguments[index];
    const std::size_t element = element_bytes(kernel, index);
    if (element == 0) continue;
    const std::size_t has = argument.memory_bytes / element;
    const auto refuse = [&](const std::string& use) {
      refuse_launch(request, CL_INVALID_VALUE,
                    kernel.describe(index) + " has " + counted(has, "element") +
                        ", and the body uses " + parameter.name + use);
    };
    if (parameter.indexed && has < end) {
      all_present = false;
      if (!facts.compares_index && (argument.memory || !facts.branches))
        refuse("[i] up to i = " + std::to_string(end - 1));
    }
    if (const std::size_t reach = parameter.shared_reach.value_or(0); has < reach) {
      all_present = false;
      if (!facts.branches) refuse("[" + std::to_string(reach - 1) + "]");
    }
  }
  return all_present;
}

// With slices that are out of step, one element would overwrite what another reads.
void refuse_if_racing(const Request& request, std::size_t written, std::size_t other) {
  const KernelState& kernel = request.kernel;
  const KernelParameter& parameter = kernel.parameters[other];
  if (!kernel.parameters[written].assigned) return;
  const auto used = [&](std::size_t index) {
    const Extent whole = extent_of(kernel.arguments[index]);
    const std::size_t element = element_bytes(kernel, index);
    return Extent{whole.root, whole.start + request.work.offset()[0] * element,
                  request.work.sizes()[0] * element};
  };
  Extent shared = extent_of(kernel.arguments[other]);
  shared.size = parameter.shared_reach.value_or(0) * element_bytes(kernel, other);
  // Only of its first element is it sure that the body reads it.
  if (parameter.shared_reach == 1U && request.work.sizes()[0] > 1 && used(written).overlaps(shared))
    refuse_launch(request, CL_INVALID_VALUE,
                  kernel.describe(written) +
                      " is written, and holds the value that every element reads from " +
                      kernel.describe(other) + ", so elements would race; copy that value first");
  if (!parameter.indexed || kernel.arguments[written].offset == kernel.arguments[other].offset ||
      used(written).start == used(other).start || !used(written).overlaps(used(other)))
    return;
  refuse_launch(request, CL_INVALID_VALUE,
                kernel.describe(written) + " is written, and overlaps " + kernel.describe(other) +
                    " at another offset, so elements would race; write to another buffer");
}

// Whether the vector code, which loads before it stores, suits the way that the buffers overlap.
bool check_aliases(const Request& request, const ElementwiseFacts& facts) {
  const KernelState& kernel = request.kernel;
  bool tolerable = true;
  for (std::size_t written = 0; written < kernel.visible_count(); ++written) {
    if (kernel.parameters[written].read_only) continue;
    const Extent extent = extent_of(kernel.arguments[written]);
    for (std::size_t other = 0; other < kernel.visible_count(); ++other) {
      if (other == written || !extent.overlaps(extent_of(kernel.arguments[other]))) continue;
      if (!facts.branches) refuse_if_racing(request, written, other);
      tolerable = tolerable && facts.vector && facts.vector->tolerates_aliases &&
                  !kernel.parameters[other].shared_reach;
    }
  }
  return tolerable;
}

// A CPU loads vectors from anywhere.
bool vectors_are_aligned(const KernelState& kernel, std::size_t first) {
  const DeviceFacts& device = kernel.context().device;
  const std::size_t width = kernel.pinned ? kernel.pinned->vector_width : usual_width(device);
  for (std::size_t index = 0; !device.cpu && index < kernel.visible_count(); ++index) {
    const std::size_t element = element_bytes(kernel, index);
    if (!kernel.parameters[index].indexed || element == 0) continue;
    // Of a buffer over host memory, the device may use that memory or an aligned copy.
    const Argument& argument = kernel.arguments[index];
    for (const std::size_t start :
         {std::size_t{start_address(argument)}, extent_of(argument).start})
      if ((start + first * element) % (width * element) != 0) return false;
  }
  return true;
}

}  // namespace

bool prepare_elementwise(const Request& request) {
  KernelState& kernel = request.kernel;
  if (request.work.dimensions() != 1)
    refuse_launch(request, CL_INVALID_WORK_DIMENSION, "its elements have one dimension");
  if (!kernel.elementwise) return true;
  const ElementwiseFacts& facts = *kernel.elementwise;
  const bool empty = request.work.empty();
  const std::size_t first = empty ? 0 : request.work.offset()[0];
  const std::size_t end = first + request.work.sizes()[0];
  const bool all_present = empty || check_lengths(request, facts, end);
  const bool aliases_suit = empty || check_aliases(request, facts);
  if (kernel.context().device.limits.address_bits <= 32 && end > UINT32_MAX - (1 << 28)) {
    refuse_launch(request, CL_INVALID_GLOBAL_WORK_SIZE,
                  "it does not fit the device's 32-bit size_t");
  }
  kernel.set_hidden(Hidden::first, first);
  kernel.set_hidden(Hidden::end, end);
  return !facts.vector || (all_present && aliases_suit && vectors_are_aligned(kernel, first));
}

}  // namespace detail

Elementwise Context::elementwise(const std::string& name, std::string_view parameters,
                                 std::string_view body, std::string_view preamble,
                                 std::string_view options) const {
  return detail::Internals::make<Elementwise>(detail::generate_kernel(
      detail::Internals::share(*this), {name, parameters, body, preamble, options}));
}

const std::string& Elementwise::source() const {
  return detail::state_of(*this).program->recipe.source;
}

bool Elementwise::vectorized() const { return detail::state_of(*this).vectorized(); }

}  // namespace clwhy
