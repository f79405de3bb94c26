#include "launch/variants.hpp"

#include <algorithm>
#include <cmath>

#include "launch/agreement.hpp"
#include "launch/guard.hpp"

namespace clwhy {

std::string to_string(const Variant& variant) {
  const auto [x, y, z] = variant.local_size;
  return "local " +
         (x == 0 ? "default"
                 : opencl::to_string({x, y, z}, z > 1   ? 3
                                                : y > 1 ? 2
                                                        : 1)) +
         ", block " + std::to_string(variant.block_length) + ", width " +
         std::to_string(variant.vector_width) + (variant.guarded ? ", guarded" : "");
}

namespace detail {
namespace {

using opencl::Sizes;
using opencl::WorkSize;

// The nearest power of two, so that a round size and the primes on both sides of it go together.
std::uint64_t class_size(std::size_t size) {
  return std::uint64_t{1} << std::min(std::lround(std::log2(std::max<double>(size, 1))), 62L);
}

const opencl::Limits& primary_limits(const KernelState& kernel) {
  return kernel.builds.front().limits;
}

bool may_pad(const KernelState& kernel, const KernelBuild& build, const Range& work) {
  if (kernel.elementwise) return !kernel.elementwise->as_asked;
  // The kernel's own check would not stop at the end of a window.
  if (!kernel.bounds_checked || work.has_offset()) return false;
  // Without padding, a size that the required groups do not divide could not run at all.
  return build.facts.splittable() || build.limits.kernel.required_local[0] != 0;
}

bool may_pad(const KernelState& kernel, const Range& work) {
  return may_pad(kernel, kernel.builds.front(), work);
}

Variant variant_of(const Sizes& local, Flavor flavor) {
  return {{static_cast<std::size_t>(local[0]), static_cast<std::size_t>(local[1]),
           static_cast<std::size_t>(local[2])},
          flavor.block_length,
          flavor.vector_width,
          flavor.guarded};
}

// A group of at most `items`, which on a CPU leaves a few groups for every core.
Sizes group_of(const KernelState& kernel, const Range& work, Flavor flavor, std::uint64_t items,
               std::uint64_t width) {
  const DeviceFacts& device = kernel.context().device;
  WorkSize size{work.dimensions()};
  for (unsigned d = 0; d < size.dimensions; ++d) size.global[d] = class_size(work.sizes()[d]);
  size.global[0] =
      std::max<std::uint64_t>(size.global[0] / flavor.block_length / flavor.vector_width, 1);
  const std::uint64_t share =
      opencl::product(size.global, 3) / (device.cpu ? 2 * device.compute_units : 1);
  return opencl::shape_group(size, primary_limits(kernel), std::min(items, share), width);
}

std::vector<Flavor> candidate_flavors(KernelState& kernel) {
  const bool cpu = kernel.context().device.cpu;
  if (kernel.vectorized() && !cpu) return {{1, 4}, {1, 1}};
  const std::size_t length = kernel.program->block_length;
  const KernelBuild* blocks = kernel.blocked && cpu ? kernel.with_blocks(length) : nullptr;
  if (!blocks || blocks->facts.sees_groups) return {{1}};
  std::vector<Flavor> flavors{{length}, {1}};
  // Blocks turn such a compiler's plain loads into gathers.
  if (kernel.context().device.vectorizes_items) {
    std::stable_partition(flavors.begin(), flavors.end(),
                          [](const Flavor& flavor) { return flavor.block_length == 1; });
  }
  return flavors;
}

// A kernel that could tell variants apart has just one, so that its results never change.
std::optional<Variant> only_variant(const KernelState& kernel) {
  if (kernel.elementwise)
    return kernel.elementwise->as_asked ? std::optional(Variant{}) : std::nullopt;
  const Sizes& required = primary_limits(kernel).kernel.required_local;
  if (required[0] != 0) return variant_of(required, {});
  return kernel.facts().sees_groups ? std::optional(Variant{}) : std::nullopt;
}

std::vector<WorkSize> cover(const KernelState& kernel, const KernelBuild& build, const Range& work,
                            const WorkSize& size, const Sizes& local) {
  if (may_pad(kernel, build, work) || opencl::divides(local, size))
    return {opencl::pad_launch(size, local)};
  if (build.limits.kernel.required_local[0] != 0)
    return {{size.dimensions, size.global, local, size.offset}};
  const WorkSize fitted = opencl::fit_launch(size, local);
  if (!build.facts.splittable()) return {fitted};
  const opencl::TailGroups tails = tail_groups(kernel.context());
  const bool fits_well =
      2 * opencl::product(fitted.local.value_or(local), 3) >= opencl::product(local, 3);
  if (fits_well && tails == opencl::TailGroups::whole) return {fitted};
  return opencl::split_launch(size, local, tails);
}

// The build of an element-wise kernel that comes nearest to the variant, and each work-item's span.
Plan choose_elementwise(KernelState& kernel, const Variant& variant, Keep keep) {
  const ProgramState& program = *kernel.program;
  Flavor flavor{variant.block_length, variant.vector_width};
  const bool cpu = kernel.context().device.cpu;
  const auto made_of = [cpu](Flavor wanted) {
    if (wanted.block_length > 1 || (wanted.vector_width > 1 && cpu))
      wanted.block_length = any_block_length;
    return wanted;
  };
  const auto is_built = [&](const KernelBuild& build) { return build.flavor == made_of(flavor); };
  if (std::none_of(kernel.builds.begin(), kernel.builds.end(), is_built)) {
    // Scalar code may be asked for because the vector code would be wrong.
    if (!program.can_rebuild() && !(kernel.vectorized() && flavor.vector_width == 1)) {
      flavor = {1, program.primary_flavor.vector_width};
    } else if (flavor.vector_width > 1 &&
               !(kernel.elementwise && kernel.elementwise->vector &&
                 agrees_with_scalars(kernel.context(), program.recipe.options,
                                     *kernel.elementwise->vector, flavor.vector_width))) {
      flavor = {flavor.block_length * flavor.vector_width, 1};
    }
  }
  return {&kernel.build(made_of(flavor), keep), {}, flavor.block_length * flavor.vector_width};
}

Plan choose_own(KernelState& kernel, const Variant& variant, const Range& work, Keep keep) {
  // Only a pin or Kernel::blocked can have brought a block length.
  const bool declared = kernel.blocked || variant.block_length > 1;
  KernelBuild* blocks =
      declared ? choose_blocks(kernel, variant.block_length, work, keep) : nullptr;
  return blocks ? Plan{blocks, {}, blocks->flavor.block_length} : Plan{&kernel.builds.front()};
}

// Whether a launch may need a tail. Any group that the library tries divides a round size.
bool is_ragged(const KernelState& kernel, const Range& work) {
  const std::size_t round = work.dimensions() == 1 ? 4096 : 64;
  const auto sizes = work.sizes().begin();
  return !may_pad(kernel, work) && std::any_of(sizes, sizes + work.dimensions(),
                                               [&](std::size_t size) { return size % round != 0; });
}

void add_variant(std::vector<Variant>& variants, const Variant& variant) {
  if (std::find(variants.begin(), variants.end(), variant) == variants.end())
    variants.push_back(variant);
}

// Groups of one work-item, which runs a plain loop over a stretch of the elements.
Variant loop_variant(const KernelState& kernel, const Range& work, std::size_t width,
                     double stretch = 1) {
  const std::uint64_t size = class_size(work.sizes()[0]);
  const std::uint64_t share = class_size(size / kernel.context().device.compute_units);
  const auto usual = static_cast<double>(std::clamp<std::uint64_t>(share / 8, 256, 16384));
  // Never more than a core's share: that wins on a busy machine, and would be remembered.
  const std::uint64_t elements = std::min(static_cast<std::uint64_t>(usual * stretch), share);
  return {{1, 1, 1}, std::max<std::size_t>(static_cast<std::size_t>(elements / width), 1), width};
}

void add_groups(std::vector<Variant>& variants, const KernelState& kernel, const Range& work,
                Flavor flavor) {
  const bool cpu = kernel.context().device.cpu;
  // A CPU's group is a loop, so what counts is its elements; a GPU's is sized to its hardware.
  std::vector<std::uint64_t> sizes{256, 128, 512, 1024, 64};
  if (cpu) sizes = {4096, 1024, 256, 64};
  if (cpu && flavor.block_length > 1) sizes = {4096, 65536, 512};
  // A CPU runs a tail one work-item at a time, so a short launch needs a short tail.
  if (cpu && !flavor.guarded && is_ragged(kernel, work) && class_size(work.sizes()[0]) < 1 << 20)
    sizes.insert(sizes.begin(), 256);
  for (const std::uint64_t elements : sizes) {
    const std::uint64_t items =
        std::max<std::uint64_t>(cpu ? elements / flavor.block_length : elements, 1);
    add_variant(variants, variant_of(group_of(kernel, work, flavor, items, items), flavor));
    if (work.dimensions() == 1) continue;
    add_variant(variants, variant_of(group_of(kernel, work, flavor, items, cpu ? 64 : 16), flavor));
  }
}

}  // namespace

std::string size_class(const KernelState& kernel, const Range& work) {
  std::string text;
  for (unsigned d = 0; d < work.dimensions(); ++d)
    text += std::to_string(class_size(work.sizes()[d])) + " ";
  if (kernel.blocked) text += "blocks ";
  return text + (may_pad(kernel, work) ? "padded" : is_ragged(kernel, work) ? "ragged" : "round");
}

std::vector<Variant> candidate_variants(KernelState& kernel, const Range& work) {
  if (const auto only = only_variant(kernel)) return {*only};
  const bool loops =
      kernel.elementwise && kernel.context().device.takes_stretches() && kernel.program->repeatable;
  std::vector<Variant> variants;
  if (loops && kernel.vectorized()) {
    // Another stretch costs no compilation. The rest are for bodies that suit narrower vectors, or
    // that seldom take a costly branch.
    for (const double stretch : {1.0, 0.25, 4.0, 16.0})
      add_variant(variants, loop_variant(kernel, work, 16, stretch));
    // So little work that one core may be done before a second has woken.
    const auto size = static_cast<std::size_t>(class_size(work.sizes()[0]));
    if (kernel.elementwise->light && size >= 256 && size <= 65536)
      add_variant(variants, {{1, 1, 1}, 2 * size / 16, 16});
    add_variant(variants, loop_variant(kernel, work, 8));
    add_variant(variants, variant_of(group_of(kernel, work, {}, 4096, 4096), {}));
  } else {
    std::vector<Flavor> flavors = candidate_flavors(kernel);
    // Never the first guess, since it takes a build of its own.
    const std::size_t block_length = flavors.front().block_length;
    if (is_ragged(kernel, work) && can_guard(kernel, kernel.builds.front()))
      flavors.push_back({block_length, 1, true});
    for (const Flavor flavor : flavors) add_groups(variants, kernel, work, flavor);
  }
  if (loops) add_variant(variants, loop_variant(kernel, work, 1));
  return variants;
}

Variant reproducible_variant(const KernelState& kernel, const Range& work) {
  if (const auto only = only_variant(kernel)) return *only;
  return variant_of(group_of(kernel, work, {}, 256, 256), {});
}

void check_variant(KernelState& kernel, const Variant& variant) {
  const auto refuse = [&](const char* reason) {
    fail(CL_INVALID_VALUE, "cannot pin `" + kernel.name + "` to " + to_string(variant), reason);
  };
  const std::size_t width = variant.vector_width;
  if (width == 0 || width > 16 || (width & (width - 1)) != 0)
    refuse("the width must be 1, 2, 4, 8 or 16");
  // On llvmpipe, where nothing is vectorized, a pin that suits other devices runs as scalar code.
  if (width > 1 && !kernel.vectorized() &&
      !(kernel.elementwise && kernel.context().device.llvmpipe))
    refuse("only a vectorized element-wise kernel has a width above 1");
  if (variant.block_length == 0 || variant.block_length > 1 << 20)
    refuse("the block length must be from 1 to 1048576");
  const KernelBuild* build = &kernel.builds.front();
  if (variant.block_length > 1 && !kernel.elementwise) {
    if (!kernel.context().device.cpu || !build->facts.uses_block_len)
      refuse("a block length above 1 needs a CPU, and a kernel that uses BLOCK_LEN");
    if (const KernelBuild* blocks = kernel.with_blocks(variant.block_length)) build = blocks;
  }
  if (variant.guarded && (variant.local_size[0] == 0 || !can_guard(kernel, *build))) {
    refuse(
        "a guard needs a local size, and a kernel of your own source that reads nothing of its "
        "launch but get_global_id");
  }
}

Plan make_plan(KernelState& kernel, const Variant& variant, const Range& work, Keep keep) {
  if (work.empty()) return {kernel.selected, {}};
  WorkSize size = to_work_size(work);
  if (kernel.elementwise && kernel.elementwise->as_asked) return {kernel.selected, {size}};
  if (kernel.elementwise) size.offset = {};  // It is an argument.
  Plan plan = kernel.elementwise ? choose_elementwise(kernel, variant, keep)
                                 : choose_own(kernel, variant, work, keep);
  plan.whole = size = opencl::reduce_launch(size, plan.span);
  const opencl::Limits& limits = plan.build->limits;
  // Another build, or another kernel that shares the tuner, may see what the first does not.
  const bool chosen = variant.local_size[0] != 0 &&
                      (kernel.elementwise || kernel.pinned || !plan.build->facts.sees_groups);
  if (!chosen && limits.kernel.required_local[0] == 0) {
    plan.parts = {size};
    return plan;
  }
  const auto [x, y, z] = variant.local_size;
  const Sizes local = within_limits({x, y, z}, size.dimensions, limits);
  if (variant.guarded && !opencl::divides(local, size)) {
    if (auto guarded = plan_guard(kernel, plan, local, keep)) return std::move(*guarded);
  }
  plan.parts = cover(kernel, *plan.build, work, size, local);
  return plan;
}

}  // namespace detail
}  // namespace clwhy
