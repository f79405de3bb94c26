#include <set>

#include "diagnose/rules/kernel/faults.hpp"

namespace clwhy::diagnose::wrong {
extern const Rule never_written;
}

namespace clwhy::diagnose::in_kernel {

const Rule uninitialized_read{
    .id = "uninitialized-read",
    .symptom = "A kernel or a download reads memory that nothing wrote",
    .background =
        "A new buffer holds whatever its memory held before, and so does local memory at the start "
        "of each work-group. That is often zeros on a first run or on a CPU, and the program then "
        "fails somewhere else.\n\n"
        "It is an error once the value is stored to global memory or decides a branch. Other reads "
        "are warnings, since kernels often load a whole tile and ignore part of it. A download of "
        "unwritten elements is a warning too, or an error if they begin just where the launch's "
        "work-items ended.",
    .fix =
        "Write or fill the memory first. If only its end is unwritten, check that the global size "
        "was not rounded down.",
    .limits =
        "A read passes if any of its bytes was written, and a map for writing counts as a write of "
        "all that it maps. Private memory, SVM and images are not followed.",
    .remedy = Remedy::edit_kernel};

namespace {

bool seems_unused(const KernelFault& fault) { return fault.flags & flag::unused; }

void describe_unwritten_read(const Model& model, Finding& finding, Faults faults) {
  const KernelFault& fault = *faults[0];
  const bool is_local = fault.space == trace::Space::local;
  const std::string name = object_name(fault);
  finding.headline =
      fmt::format("{} reads {} {} that nothing wrote", kernel_of(model, fault),
                  fault.size > fault.element_bytes ? "an element of" : "a value in", name);
  finding.explanation = fmt::format(
      "Work-item {} {} {}, which {}. {}", item_text(model, fault, fault.item),
      verb_of(fault.place.touch, true), element_text(fault, static_cast<int64_t>(fault.a)),
      is_local ? "no work-item of its group had written"
               : "no kernel, transfer, fill or map had written",
      size_sentence(model, fault));
  const bool accumulates = fault.place.touch == Touch::update || fault.place.touch == Touch::atomic;
  if (is_local)
    finding.remedy = fmt::format(
        "write every element of {} that is read, also in work-items that have no data, and put a "
        "barrier after that.",
        name);
  else if (accumulates)
    finding.remedy = fmt::format(
        "give {} its starting values first, for example with clEnqueueFillBuffer.", name);
  else
    finding.remedy =
        "write that part of the buffer first: check the size and offset of its upload, or the "
        "launch that should fill it.";
  finding.evidence.emplace_back("offset_bytes", static_cast<int64_t>(fault.a));
  if (fault.other_place.line && fault.other_place.line != fault.place.line)
    finding.explanation += " The value is used at " + where(model, fault, fault.other_place) + ".";
  if (!seems_unused(fault)) return;
  finding.confidence = Confidence::possible;
  finding.severity = Severity::warning;
  finding.explanation +=
      " The value was not seen to reach global memory or a condition, so this may be harmless.";
}

void describe_unwritten_download(const Model& model, Finding& finding, Faults faults) {
  const KernelFault& fault = *faults[0];
  const bool has_type = !fault.element_type.empty();
  const uint64_t unit = has_type ? fault.element_bytes : 1;
  const std::string_view noun = has_type ? "element" : "byte";
  const model::ObjectId memory = memory_of(model, fault);
  finding.headline =
      fmt::format("The host reads {} of {} that nothing wrote", text::count(fault.c / unit, noun),
                  memory ? name_object(model, memory) : "a buffer");
  finding.explanation =
      fault.c == fault.d
          ? "Nothing had written any of what it reads. "
          : fmt::format("Of the {} that it reads, the first such is {} and the last is {}. ",
                        text::count(fault.d / unit, noun), fault.a / unit, fault.b / unit - 1);
  finding.explanation += size_sentence(model, fault);
  finding.evidence.emplace_back("offset_bytes", static_cast<int64_t>(fault.a));
  finding.evidence.emplace_back("unwritten_bytes", static_cast<int64_t>(fault.c));
  if (fault.flags & flag::short_launch) {
    finding.confidence = Confidence::likely;
    finding.explanation += fmt::format(" The launch that wrote the rest had exactly {}.",
                                       text::count(fault.a / unit, "work-item"));
    finding.remedy =
        "round the launch's global size up, not down, and have the kernel skip the work-items past "
        "the end.";
    return;
  }
  finding.severity = Severity::warning;
  finding.remedy =
      "if the program uses those values, check the launch's size and the conditions around the "
      "kernel's store. If not, read only the part that was written.";
}

// Of a buffer that nothing wrote at all, the calls have told already. That finding gets the line.
bool confirms_finding(const Model& model, const KernelFault& fault,
                      std::span<Finding* const> told) {
  const model::ObjectId memory = memory_of(model, fault);
  if (fault.kind != Fault::unwritten || !memory) return false;
  const auto is_argument = [&](const auto& evidence) {
    return evidence.first == "argument" && std::get<int64_t>(evidence.second) + 1 == fault.argument;
  };
  for (Finding* finding : told)
    for (const Occurrence& occurrence : finding->occurrences) {
      const bool is_that_read = occurrence.command == fault.command &&
                                std::ranges::any_of(finding->evidence, is_argument);
      if (!is_that_read && occurrence.call != model.objects[memory].created) continue;
      if (is_that_read && !seems_unused(fault)) {
        finding->kernel_site = site_of(model, fault, fault.place);
        finding->severity = Severity::error;
        finding->confidence = Confidence::certain;
        finding->minor = false;
      }
      return true;
    }
  return false;
}

}  // namespace

void find_uninitialized_reads(const Model& model, std::vector<Finding>& findings) {
  // A store that was skipped, or a kernel that went astray, leaves elements unwritten.
  std::set<const KernelFault*> explained;
  std::set<model::ObjectId> spoilt;
  std::vector<Finding*> told;
  for (Finding& finding : findings)
    if (finding.rule == wrong::never_written.id) told.push_back(&finding);
  for (const KernelFault& fault : model.checks.faults) {
    if (confirms_finding(model, fault, told)) explained.insert(&fault);
    const model::ObjectId memory = memory_of(model, fault);
    if (memory && spoilt.contains(model.root_of(memory))) explained.insert(&fault);
    if (memory && fault.kind <= Fault::index && fault.place.touch != Touch::load)
      spoilt.insert(model.root_of(memory));
    if (fault.kind == Fault::divergence)
      model.for_each_memory(fault.command,
                            [&](model::ObjectId one) { spoilt.insert(model.root_of(one)); });
  }
  fold(model, uninitialized_read,
       {.kinds = {Fault::unwritten},
        .key =
            [&](const KernelFault& fault) {
              return explained.contains(&fault) ? "" : object_name(fault);
            },
        .rank = seems_unused,
        .describe = describe_unwritten_read},
       findings);
  fold(model, uninitialized_read,
       {.kinds = {Fault::unwritten_download},
        .key =
            [&](const KernelFault& fault) {
              return explained.contains(&fault)
                         ? ""
                         : describe_site(model, model.commands[fault.command].call);
            },
        .rank = [](const KernelFault& fault) { return !(fault.flags & flag::short_launch); },
        .describe = describe_unwritten_download},
       findings);
}

}  // namespace clwhy::diagnose::in_kernel
