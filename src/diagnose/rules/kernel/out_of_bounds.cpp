#include <map>
#include <set>

#include "diagnose/rules/kernel/faults.hpp"

namespace clwhy::diagnose::in_kernel {

const Rule out_of_bounds{
    .id = "out-of-bounds",
    .symptom = "A kernel reads or writes outside a buffer, an array or an image",
    .background =
        "Nothing checks a kernel's accesses. One that leaves its buffer reads or overwrites "
        "whatever lies next to it. That differs between devices and between runs, so such a kernel "
        "can seem to work for years.\n\n"
        "The usual causes are a launch that was rounded up to whole work-groups, a size given in "
        "elements where bytes are due, a float3 counted as 12 bytes, and a neighbour at the edge. "
        "The finding says which it looks like.",
    .fix =
        "Pass the element count and skip the work-items beyond it, make the buffer as large as the "
        "launch needs, or correct the index.",
    .limits =
        "Each work-item reports only its first bad read and its first bad write, so check again "
        "after a fix. A wrong index that stays inside its buffer passes.",
    .evidence =
        "`cause` is `launch-rounded-up`, `buffer-or-launch-size`, `size-in-elements`, "
        "`vector-of-three`, `local-size` or `index`. As for other faults in kernels, there are "
        "`work_item` and `variable`, and where they apply `offset_bytes`, `size_bytes`, `buffer` "
        "and `buffer_site`.",
    .example = "example-mistakes rounded-up",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr uint64_t most_bytes_for_an_item = 256;
constexpr uint64_t largest_reach = UINT32_MAX;  // a twin counts no further

bool is_before(const KernelFault& fault) { return static_cast<int64_t>(fault.a) < 0; }

// If the access would fit had each work-item of the launch its own part: the bytes of that part.
uint64_t bytes_for_each_item(const Model& model, const KernelFault& fault) {
  if (fault.kind != Fault::outside || is_before(fault) || !fault.size ||
      fault.space == trace::Space::private_)
    return 0;
  const uint64_t items =
      fault.space == trace::Space::local
          ? std::max<uint64_t>(1, fault.group[0] * fault.group[1] * fault.group[2])
          : work_items(model, fault);
  const uint64_t each = (fault.b + items - 1) / items;
  const bool ends_with_last_item =
      fault.b % items == 0 && each % std::max<uint64_t>(1, fault.place.bytes) == 0;
  if (items < 2 || !each || !ends_with_last_item || each > most_bytes_for_an_item) return 0;
  // The work-item that was caught must have been in its own part.
  const opencl::WorkSize& size = model.shapes[model.commands[fault.command].shape()].size;
  uint64_t position = 0;
  for (size_t axis = fault.item.size(); axis-- > 0;) {
    const uint64_t length = std::max<uint64_t>(
        1, fault.space == trace::Space::local ? fault.group[axis] : size.global[axis]);
    position = position * length + (fault.item[axis] - size.offset[axis]) % length;
  }
  return fault.a / each == position ? each : 0;
}

std::string remedy_for_overrun(const Model& model, Finding& finding, const KernelFault& fault) {
  const uint64_t each = bytes_for_each_item(model, fault);
  const std::string needed = text::count(fault.b, "byte"), name = object_name(fault);
  const auto cause = [&](const char* id) {
    finding.evidence.emplace_back("cause", std::string(id));
  };
  const bool is_local = fault.space == trace::Space::local;
  if (fault.argument && fault.element_bytes > 1 && fault.b == fault.size * fault.element_bytes) {
    cause("size-in-elements");
    return fmt::format(
        "the size of {} looks like a count of elements, where bytes are due. Make it {}.", name,
        needed);
  }
  if (fault.argument && fault.element_type.ends_with('3') && 3 * fault.b == 4 * fault.size) {
    cause("vector-of-three");
    return fmt::format(
        "a `{0}` takes the room of four components. Use cl_{0} on the host, which makes {1} {2}, "
        "or "
        "keep three and use vload3 and vstore3.",
        fault.element_type, name, needed);
  }
  if (each && is_local) {
    cause("local-size");
    return fmt::format("a work-group has {}, so give {} {}, or launch smaller groups.",
                       text::count(fault.b / each, "work-item"), name, needed);
  }
  const auto& local = model.shapes[model.commands[fault.command].shape()].size.local;
  const uint64_t items = work_items(model, fault);
  if (each && local && items - fault.size / each < (*local)[0] && fault.size % each == 0 &&
      (*local)[0] > 1) {
    cause("launch-rounded-up");
    return fmt::format(
        "the launch is rounded up to {} for {}. Pass that count to the kernel, and skip the "
        "work-items beyond it.",
        text::count(items, "work-item"), text::count(fault.size / each));
  }
  if (each) {
    cause("buffer-or-launch-size");
    return fmt::format(
        "the launch has {}, so make the buffer {}, or check the index against its length.",
        text::count(items, "work-item"), needed);
  }
  cause("index");
  return fault.b >= largest_reach
             ? fmt::format(
                   "correct the index in `{}`. It is far too large, as a negative number in an "
                   "unsigned type would be.",
                   fault.place.expression)
             : fmt::format("keep the index in `{}` below {}. If the index is right, {} needs {}.",
                           fault.place.expression, text::count(fault.size / fault.element_bytes),
                           name, needed);
}

void describe_outside(const Model& model, Finding& finding, const KernelFault& fault) {
  const auto offset = static_cast<int64_t>(fault.a);
  const std::string kernel = kernel_of(model, fault), item = item_text(model, fault, fault.item);
  const std::string_view verb = verb_of(fault.place.touch);
  finding.evidence.emplace_back("offset_bytes", offset);
  if (fault.flags & flag::null_pointer) {
    finding.headline = fmt::format("{} {} through a null pointer", kernel, verb);
    finding.explanation =
        fmt::format("Work-item {} came to `{}`{}.", item, fault.place.expression,
                    fault.argument ? ", and " + object_name(fault) + " was set to no buffer" : "");
    finding.remedy = fault.argument ? "pass a buffer, or test the pointer in the kernel."
                                    : "set the pointer on every path, or test it.";
    return;
  }
  const bool is_measured = !is_before(fault) && fault.b < largest_reach && fault.b > fault.size;
  finding.headline =
      is_before(fault)
          ? fmt::format("{} {} before the start of {}", kernel, verb, object_name(fault))
          : fmt::format("{} {} {}past the end of {}", kernel, verb,
                        is_measured ? text::count(fault.b - fault.size, "byte") + " " : "",
                        object_name(fault));
  const std::string width = fault.place.bytes > fault.element_bytes
                                ? text::count(fault.place.bytes, "byte") + " from "
                                : "";
  finding.explanation = fmt::format(
      "Work-item {} {} {}{}{}. {}", item, verb_of(fault.place.touch, true), width,
      element_text(fault, offset),
      fault.count > 1
          ? fmt::format(", and {} went outside in all", text::count(fault.count, "work-item"))
          : "",
      size_sentence(model, fault));
  if (is_measured) finding.evidence.emplace_back("needed_bytes", static_cast<int64_t>(fault.b));
  finding.remedy =
      is_before(fault)
          ? fmt::format("keep the index in `{}` from going below 0: clamp it, or skip the edge.",
                        fault.place.expression)
          : remedy_for_overrun(model, finding, fault);
}

void describe_index(const Model& model, Finding& finding, const KernelFault& fault) {
  finding.headline = fmt::format("{} {} outside an array within {}", kernel_of(model, fault),
                                 verb_of(fault.place.touch), object_name(fault));
  finding.explanation = fmt::format(
      "In work-item {}, `{}` has the index {}, and that array has {}. The access would fall on its "
      "neighbour.",
      item_text(model, fault, fault.item), fault.place.expression, static_cast<int64_t>(fault.a),
      text::count(fault.b, "element"));
  finding.remedy =
      fmt::format("keep that index from 0 to {}, or make the array longer.", fault.b - 1);
  finding.evidence.emplace_back("index", static_cast<int64_t>(fault.a));
}

void describe_pixel(const Model& model, Finding& finding, const KernelFault& fault) {
  constexpr int half = 32;
  const auto list = [&](uint64_t first_two, uint64_t third, std::string_view between) {
    std::vector<std::string> parts;
    for (const uint64_t value : {first_two, first_two >> half, third})
      if (parts.size() < fault.figure) parts.push_back(std::to_string(static_cast<int32_t>(value)));
    return text::join(parts, between);
  };
  const model::ObjectId image = memory_of(model, fault);
  finding.headline = fmt::format("{} {} a pixel outside {}", kernel_of(model, fault),
                                 verb_of(fault.place.touch), object_name(fault));
  finding.explanation = fmt::format(
      "Work-item {} {} at ({}), and {} is {}.", item_text(model, fault, fault.item),
      verb_of(fault.place.touch, true), list(fault.a, fault.c, ", "),
      image ? describe_object(model, image) : "the image", list(fault.b, fault.d, " by "));
  finding.remedy =
      fault.place.touch == Touch::load
          ? "read through a sampler with CLK_ADDRESS_CLAMP_TO_EDGE, or test the coordinates."
          : "skip the work-items whose coordinates lie outside the image.";
}

void describe_bounds(const Model& model, Finding& finding, Faults faults) {
  const KernelFault& fault = *faults[0];
  (fault.kind == Fault::outside ? describe_outside
   : fault.kind == Fault::index ? describe_index
                                : describe_pixel)(model, finding, fault);
  std::vector<std::string> others;
  for (const KernelFault* other : faults.subspan(1)) {
    const std::string words =
        fmt::format("{} at {}", object_name(*other), where(model, *other, other->place));
    if ((other->name != fault.name || other->place.line != fault.place.line) &&
        std::ranges::find(others, words) == others.end())
      others.push_back(words);
  }
  if (!others.empty()) finding.explanation += " The same goes for " + text::join_and(others) + ".";
}

}  // namespace

void find_out_of_bounds(const Model& model, std::vector<Finding>& findings) {
  // Buffers that run out before the launch does share a cause, which the same work-items meet.
  std::set<std::pair<model::CommandId, uint64_t>> surplus;
  // So do buffers of one length that are overrun equally far.
  std::map<std::tuple<model::CommandId, uint64_t, uint64_t, uint64_t>, uint64_t> overruns;
  const auto has_peer = [&](const KernelFault& fault) {
    if (fault.kind != Fault::outside || is_before(fault) || !fault.argument) return false;
    const uint64_t element = std::max<uint64_t>(1, fault.element_bytes);
    const std::tuple overrun(fault.command, fault.count, fault.size / element, fault.b / element);
    return overruns.try_emplace(overrun, fault.argument).first->second != fault.argument;
  };
  for (const KernelFault& fault : model.checks.faults)
    if (fault.space != trace::Space::local &&
        (bytes_for_each_item(model, fault) || has_peer(fault)))
      surplus.emplace(fault.command, fault.count);
  const auto key = [&](const KernelFault& fault) {
    if (fault.kind == Fault::outside && fault.space != trace::Space::local && !is_before(fault) &&
        surplus.contains({fault.command, fault.count}))
      return std::string("the launch");
    return fmt::format("{} {} {}", fault.name, static_cast<int>(fault.kind),
                       fault.kind == Fault::outside && is_before(fault));
  };
  fold(model, out_of_bounds,
       {.kinds = {Fault::outside, Fault::index, Fault::pixel},
        .key = key,
        .rank =
            [&](const KernelFault& fault) {
              return 2 * !bytes_for_each_item(model, fault) + (fault.place.touch == Touch::load);
            },
        .describe = describe_bounds},
       findings);
}

}  // namespace clwhy::diagnose::in_kernel
