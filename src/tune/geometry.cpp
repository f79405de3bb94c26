#include "tune/geometry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "opencl/launch_plan.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::tune {
namespace {

using opencl::Sizes;
using opencl::WorkSize;

// By value, since entries past the launch's dimensions may hold anything.
std::string local_text(const WorkSize& size) {
  return size.local ? opencl::to_string(*size.local, size.dimensions) : "";
}
std::string global_text(const WorkSize& size) {
  return opencl::to_string(size.global, size.dimensions);
}

WorkSize with_local(WorkSize size, const std::optional<Sizes>& local) {
  size.local = local;
  return size;
}

// A tile's side is often both a macro and the local size, and must change in both.
WorkSize following_definitions(const WorkSize& recorded, const Recipe& recipe) {
  WorkSize size = recorded;
  for (const Definition& definition : recipe.definitions) {
    const uint64_t value = strtoull(definition.value.c_str(), nullptr, 10);
    for (unsigned d = 0; value && size.local && d < size.dimensions; d++)
      if (std::to_string((*recorded.local)[d]) == definition.recorded) (*size.local)[d] = value;
  }
  return size;
}

// A group that outgrows its local memory may still give the right answer, by luck. So it grows only
// if all that memory comes in arguments, which grow with it.
std::optional<uint64_t> local_scale_for(const Subject& subject, const WorkSize& safe,
                                        const Sizes& local, const opencl::Limits& limits) {
  if (!safe.local) return std::nullopt;
  uint64_t scale = 1;
  for (unsigned d = 0; d < safe.dimensions; d++)
    scale *= opencl::divide_up(local[d], (*safe.local)[d]);
  const bool has_argument =
      std::any_of(subject.arguments.begin(), subject.arguments.end(),
                  [](auto& argument) { return argument.form == model::Argument::Form::local; });
  if (scale == 1 || (has_argument && !limits.kernel.local_memory)) return scale;
  return std::nullopt;
}

std::vector<Geometry> blocked_geometries(const Subject& subject, const Recipe& recipe,
                                         const opencl::Limits& limits) {
  WorkSize elements = subject.size;
  elements.global[0] *= recipe.recorded_block_length;
  const WorkSize exact = opencl::reduce_launch(with_local(elements, {}), recipe.block_length);
  std::vector<Geometry> all{{opencl::reduce_launch(elements, recipe.block_length)}, {exact}};
  for (const Sizes& local : opencl::candidate_local_sizes(exact, limits)) {
    const uint64_t items = opencl::product(local, exact.dimensions);
    if (items != 16 && items != 64 && items != 256) continue;
    WorkSize size = opencl::fit_launch(elements, local);
    if (size.local) (*size.local)[0] = local[0];
    all.push_back({opencl::reduce_launch(size, recipe.block_length)});
  }
  return all;
}

std::vector<Geometry> plain_geometries(const Subject& subject, const Recipe& recipe,
                                       const opencl::Limits& limits) {
  const WorkSize& size = subject.size;
  std::vector<Geometry> all{{size}, {following_definitions(size, recipe)}};
  for (const Sizes& local : opencl::dividing_local_sizes(size, limits))
    all.push_back({with_local(size, local)});
  all.push_back({with_local(size, {})});
  if (recipe.facts.splittable())
    for (const Sizes& local : opencl::candidate_local_sizes(size, limits))
      if (!opencl::divides(local, size)) all.push_back({with_local(size, local), true});
  return all;
}

std::string c_array(const Sizes& sizes, unsigned dimensions) {
  std::vector<std::string> numbers;
  for (unsigned d = 0; d < dimensions; d++) numbers.push_back(std::to_string(sizes[d]));
  return "{" + text::join(numbers, ", ") + "}";
}

}  // namespace

std::string launch_line(const WorkSize& size) {
  const bool has_offset = std::any_of(size.offset.begin(), size.offset.begin() + size.dimensions,
                                      [](uint64_t offset) { return offset != 0; });
  return fmt::format("\n  offset {}, global size {}, local size {}",
                     has_offset ? c_array(size.offset, size.dimensions) : "NULL",
                     c_array(size.global, size.dimensions),
                     size.local ? c_array(*size.local, size.dimensions) : "NULL");
}

std::string definition_change(const Definition& definition) {
  const auto& [name, value, recorded, in_source] = definition;
  if (in_source)
    return fmt::format("Change `#define {} {}` to `#define {} {}`.", name, recorded, name, value);
  if (recorded.empty()) return fmt::format("Add -D{}={} to the build options.", name, value);
  return fmt::format("Build with -D{0}={1} in place of -D{0}={2}.", name, value, recorded);
}

std::vector<WorkSize> Geometry::launches() const {
  return split && size.local ? opencl::split_launch(size, *size.local) : std::vector{size};
}

std::vector<Geometry> plan_geometries(const Subject& subject, const Recipe& recipe,
                                      const opencl::Limits& limits) {
  const bool blocked = recipe.block_length != recipe.recorded_block_length;
  const bool required = limits.kernel.required_local[0] != 0;
  const WorkSize safe = following_definitions(subject.size, recipe);
  std::vector<Geometry> kept;
  for (Geometry& geometry : blocked ? blocked_geometries(subject, recipe, limits)
                                    : plain_geometries(subject, recipe, limits)) {
    const WorkSize& size = geometry.size;
    const bool as_recorded = kept.empty() && recipe.definitions.empty();
    const auto same = [&](const Geometry& other) {
      return local_text(other.size) == local_text(size) &&
             global_text(other.size) == global_text(size);
    };
    if (std::any_of(kept.begin(), kept.end(), same)) continue;
    if (!as_recorded && opencl::broken_rule(geometry.launches()[0], limits)) continue;
    if (recipe.facts.may_cooperate() && !required && local_text(size) != local_text(safe)) {
      // With no local size recorded, the kernel had to cope with any.
      const auto scale = !safe.local  ? 1
                         : size.local ? local_scale_for(subject, safe, *size.local, limits)
                                      : std::nullopt;
      if (!scale) continue;
      geometry.local_scale = *scale;
    }
    kept.push_back(geometry);
  }
  return kept;
}

std::string describe_variant(const Subject& subject, const Recipe& recipe,
                             const Geometry& geometry) {
  const WorkSize& size = geometry.size;
  std::vector<std::string> parts;
  for (const Definition& definition : recipe.definitions)
    parts.push_back(definition.name + "=" + definition.value);
  if (global_text(size) != global_text(subject.size))
    parts.push_back("global size " + global_text(size));
  if (local_text(size) != local_text(subject.size))
    parts.push_back(size.local ? "local size " + local_text(size) : "no local size");
  if (geometry.split)
    parts.push_back("with " + text::count(geometry.launches().size() - 1, "tail"));
  return parts.empty() ? "as launched" : text::join(parts, ", ");
}

std::vector<std::string> local_memory_changes(const Subject& subject, const Geometry& geometry) {
  std::vector<std::string> steps;
  for (size_t i = 0; geometry.local_scale > 1 && i < subject.arguments.size(); i++)
    if (subject.arguments[i].form == model::Argument::Form::local)
      steps.push_back(fmt::format("Give argument {} {} bytes of local memory.", i,
                                  subject.arguments[i].size * geometry.local_scale));
  return steps;
}

std::vector<std::string> describe_change(const Subject& subject, const Recipe& recipe,
                                         const Geometry& geometry) {
  std::vector<std::string> steps;
  for (const Definition& definition : recipe.definitions)
    steps.push_back(definition_change(definition));
  const WorkSize& size = geometry.size;
  if (geometry.split) {
    std::string step = fmt::format("Enqueue the kernel {} times, with the same arguments:",
                                   geometry.launches().size());
    for (const WorkSize& launch : geometry.launches()) step += launch_line(launch);
    steps.push_back(step +
                    "\nFor any other size, round it down to a multiple of the local size, "
                    "and launch the rest at that offset.");
  } else if (recipe.block_length != recipe.recorded_block_length) {
    steps.push_back(
        fmt::format("Enqueue it with:{}\nFor any other length, divide it by {}, rounding up{}.",
                    launch_line(size), recipe.block_length,
                    size.local ? " to a multiple of the local size" : ""));
  } else if (local_text(size) != local_text(subject.size)) {
    steps.push_back("Enqueue it with:" + launch_line(size));
  }
  std::ranges::move(local_memory_changes(subject, geometry), std::back_inserter(steps));
  return steps;
}

}  // namespace clwhy::tune
