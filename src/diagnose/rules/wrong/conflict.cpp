#include "diagnose/rules/wrong/conflict.hpp"

#include <algorithm>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {
namespace {

using Side = Conflict::Side;

bool by_kernel(const Side& side) { return side.access.argument >= 0; }

const Shape& shape_of_side(const Model& model, const Side& side) {
  return model.shapes[model.commands[side.command].shape()];
}

// The bytes that a kernel touches if each work-item takes the element with its own number. This is
// a guess, so it only ever weighs a conflict. Empty if the element's size is unknown.
Region plain_footprint(Inquiry& inquiry, const Side& side) {
  const Model& model = inquiry.model;
  const Shape& shape = shape_of_side(model, side);
  const uint64_t element =
      model.memory(side.access.memory).image.pixel_bytes
          ? model.memory(side.access.memory).image.pixel_bytes
          : inquiry.declarations.of(shape.function, side.access.argument).type_bytes;
  const uint64_t skipped = shape.size.dimensions == 1 ? shape.size.offset[0] : 0;
  const uint64_t items = opencl::product(shape.size.global, std::min(shape.size.dimensions, 3U));
  return {side.access.region.begin + skipped * element, {items * element, 1, 1}};
}

bool covers_its_memory(Inquiry& inquiry, const Side& side) {
  return !by_kernel(side) || plain_footprint(inquiry, side).holds(side.access.region);
}

bool surely_touches_overlap(Inquiry& inquiry, const Side& side, const Side& other) {
  return other.access.region.holds(side.access.region) || covers_its_memory(inquiry, side);
}

bool have_disjoint_work_items(const opencl::WorkSize& a, const opencl::WorkSize& b) {
  for (unsigned d = 0; d < std::min({a.dimensions, b.dimensions, 3U}); d++)
    if (a.offset[d] + a.global[d] <= b.offset[d] || b.offset[d] + b.global[d] <= a.offset[d])
      return true;
  return false;
}

// An integer that changes from one launch to the next is how a kernel is told its part of a buffer.
bool differ_in_an_integer(Inquiry& inquiry, const Conflict& conflict) {
  const Model& model = inquiry.model;
  const auto a = model.arguments_of(conflict.earlier.command);
  const auto b = model.arguments_of(conflict.later.command);
  const FunctionId function = shape_of_side(model, conflict.later).function;
  for (size_t i = 0; i < std::min(a.size(), b.size()); i++) {
    if (a[i].form != Argument::Form::scalar || a[i] == b[i]) continue;
    if (!inquiry.declarations.of(function, i).is_floating()) return true;
  }
  return false;
}

bool uses_atomics(Inquiry& inquiry, const Side& side) {
  return inquiry.declarations.uses_atomics(shape_of_side(inquiry.model, side).function);
}

Doubt doubt_between_kernels(Inquiry& inquiry, const Conflict& conflict) {
  const Model& model = inquiry.model;
  const Side &a = conflict.earlier, &b = conflict.later;
  const Shape &first = shape_of_side(model, a), &second = shape_of_side(model, b);
  const bool one_kernel =
      model.functions[first.function].name_index == model.functions[second.function].name_index;
  const bool one_argument = one_kernel && a.access.argument == b.access.argument;
  const bool one_start = a.access.region.begin == b.access.region.begin;
  if (one_start && have_disjoint_work_items(first.size, second.size))
    return one_argument ? Doubt::harmless : Doubt::part_of_memory;
  if (!one_start && model.memory(a.access.memory).form >= Memory::Form::svm) {
    // Pointers into one allocation, which is then a pool of separate arrays more often than not.
    int64_t work = 0;
    const bool meet = plain_footprint(inquiry, a).overlaps(plain_footprint(inquiry, b), work);
    return meet ? Doubt::part_of_memory : Doubt::harmless;
  }
  if (a.access.writes() && b.access.writes() && uses_atomics(inquiry, a) &&
      uses_atomics(inquiry, b))
    return Doubt::atomics;
  if (covers_its_memory(inquiry, a) && surely_touches_overlap(inquiry, b, a))
    return Doubt::declared_write;
  if (covers_its_memory(inquiry, b) && surely_touches_overlap(inquiry, a, b))
    return Doubt::declared_write;
  // Neither spans the memory. If both also have integers to go by, these may keep them apart.
  const bool apart = one_kernel ? differ_in_an_integer(inquiry, conflict)
                                : inquiry.declarations.takes_integers(first.function) &&
                                      inquiry.declarations.takes_integers(second.function);
  return apart || a.access.region != b.access.region ? Doubt::part_of_memory
                                                     : Doubt::declared_write;
}

Doubt doubt_of_extent(Inquiry& inquiry, const Conflict& conflict) {
  const Side &a = conflict.earlier, &b = conflict.later;
  if (by_kernel(a) && by_kernel(b)) return doubt_between_kernels(inquiry, conflict);
  if (!by_kernel(a) && !by_kernel(b)) {
    // An image's pitch is not known, so its place in the memory under it is approximate.
    const auto is_image = [&](const Side& side) {
      return side.access.memory &&
             inquiry.model.memory(side.access.memory).form == Memory::Form::image;
    };
    const bool approximate = a.access.memory != b.access.memory && (is_image(a) || is_image(b));
    return approximate ? Doubt::part_of_memory : Doubt::none;
  }
  const Side &kernel = by_kernel(a) ? a : b, &transfer = by_kernel(a) ? b : a;
  if (!surely_touches_overlap(inquiry, kernel, transfer)) return Doubt::part_of_memory;
  return transfer.access.writes() && transfer.access.region.holds(kernel.access.region)
             ? Doubt::none
             : Doubt::declared_write;
}

std::string_view caveat_of(Doubt doubt) {
  switch (doubt) {
    case Doubt::polled:
      return " The program saw the first one complete by clGetEventInfo, which is no "
             "synchronization point: its writes need not be visible to other commands.";
    case Doubt::unknown_qualifiers:
      return " The kernel's qualifiers are unknown, so this is harmless if it only reads.";
    case Doubt::part_of_memory:
      return " This is harmless if they keep to different parts, which the trace cannot show.";
    case Doubt::atomics: return " This is harmless if both use only atomic operations on it.";
    default: return "";
  }
}

std::string what_happened(const Model& model, const Conflict& conflict, Finding& finding) {
  const auto first = model.times(conflict.earlier.command);
  const auto second = model.times(conflict.later.command);
  if (!first || !second) return "";
  const bool overlapped = first->start < second->end && second->start < first->end;
  finding.evidence.emplace_back("overlapped", overlapped);
  if (overlapped) return " In this run they ran at the same time.";
  return first->start < second->start ? " In this run they happened to run in order."
                                      : " In this run the later one ran first.";
}

}  // namespace

uint64_t Conflict::overlap_begin() const {
  return std::max(earlier.access.region.begin, later.access.region.begin);
}

uint64_t Conflict::overlap_end() const {
  return std::min(earlier.access.region.end(), later.access.region.end());
}

Doubt judge(Inquiry& inquiry, const Conflict& conflict) {
  const Model& model = inquiry.model;
  const Side &a = conflict.earlier, &b = conflict.later;
  // A bad wait list has its own finding, and may have been meant to hold the missing event.
  if (inquiry.claimed(model.commands[b.command].call)) return Doubt::harmless;
  Doubt doubt = doubt_of_extent(inquiry, conflict);
  if (a.access.mode != Access::Mode::write && b.access.mode != Access::Mode::write)
    doubt = std::max(doubt, Doubt::unknown_qualifiers);
  if (inquiry.order().observed(a.command) > inquiry.order().allowed(b.command)) return doubt;
  // Host memory is free for reuse once its command is seen complete, by whatever means.
  const bool one_object = !conflict.in_host_memory() &&
                          model.root_of(a.access.memory) == model.root_of(b.access.memory);
  return one_object ? std::max(doubt, Doubt::polled) : Doubt::harmless;
}

std::string describe_side(Inquiry& inquiry, const Side& side) {
  const Model& model = inquiry.model;
  const std::string command = command_at(model, side.command);
  if (!by_kernel(side)) return command + (side.access.writes() ? " writes it" : " reads it");
  constexpr std::string_view verbs[] = {"reads", "writes", "may write"};
  return fmt::format(
      "{} {} it through {}", command, verbs[static_cast<int>(side.access.mode)],
      argument_name(inquiry, shape_of_side(model, side).function, side.access.argument));
}

std::string ordering_remedy(const Model& model, const Conflict& conflict) {
  const Command &first = model.commands[conflict.earlier.command],
                &second = model.commands[conflict.later.command];
  std::string remedy =
      fmt::format("{} at {}, and put it in the wait list at {}",
                  first.has_event ? "keep the event returned" : "ask for an event",
                  describe_site(model, first.call), describe_site(model, second.call));
  if (first.queue != second.queue)
    return remedy +
           fmt::format(", with a clFlush of {} in between.", name_object(model, first.queue));
  return remedy + "; or enqueue a barrier between the two.";
}

void finish_conflict(Inquiry& inquiry, Finding& finding, const Conflict& conflict, Doubt doubt) {
  const Model& model = inquiry.model;
  const Command &first = model.commands[conflict.earlier.command],
                &second = model.commands[conflict.later.command];
  finding.severity = doubt <= Doubt::declared_write ? Severity::error : Severity::warning;
  finding.confidence = doubt == Doubt::none     ? Confidence::certain
                       : doubt <= Doubt::polled ? Confidence::likely
                                                : Confidence::possible;
  const Frame& other = model.sites[model.calls[first.call].site].shown;
  finding.evidence = {{"earlier", describe_command(model, conflict.earlier.command)},
                      {"earlier_site", locate(model, first.call)},
                      {"earlier_file", other.file},
                      {"earlier_line", int64_t{other.line}},
                      {"earlier_writes", conflict.earlier.access.writes()},
                      {"later", describe_command(model, conflict.later.command)},
                      {"later_site", locate(model, second.call)},
                      {"later_writes", conflict.later.access.writes()},
                      {"overlap_bytes", whole(conflict.overlap_end() - conflict.overlap_begin())}};
  finding.explanation +=
      first.queue == second.queue
          ? fmt::format(
                " Both are on {}, which runs out of order, and no event, barrier or wait "
                "orders them.",
                name_object(model, first.queue))
          : fmt::format(" They are on {} and {}, and no event or wait orders them.",
                        name_object(model, first.queue), name_object(model, second.queue));
  finding.explanation += what_happened(model, conflict, finding);
  finding.explanation += caveat_of(doubt);
  const Function* function = model.function_of(conflict.earlier.command);
  if (function && std::count(finding.kernels.begin(), finding.kernels.end(), function->name) == 0)
    finding.kernels.push_back(function->name);
  doubt_if_gaps(model, finding);
}

}  // namespace clwhy::diagnose::wrong
