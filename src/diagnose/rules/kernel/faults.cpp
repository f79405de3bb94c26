#include "diagnose/rules/kernel/faults.hpp"

#include <map>

#include "model/kernels.hpp"

namespace clwhy::diagnose::in_kernel {
namespace {

constexpr size_t most_occurrences = 1000;

void add_common_evidence(const Model& model, Finding& finding, const KernelFault& fault) {
  EvidenceList& evidence = finding.evidence;
  if (model.function_of(fault.command))
    evidence.emplace_back("work_item", item_text(model, fault, fault.item));
  if (fault.count) evidence.emplace_back("work_items", static_cast<int64_t>(fault.count));
  if (!fault.name.empty()) evidence.emplace_back("variable", fault.name);
  if (fault.size) evidence.emplace_back("size_bytes", static_cast<int64_t>(fault.size));
  if (const model::ObjectId memory = memory_of(model, fault)) {
    evidence.emplace_back("buffer", name_object(model, memory));
    if (const model::CallId created = model.objects[memory].created)
      evidence.emplace_back("buffer_site", describe_site(model, created));
  }
}

}  // namespace

void fold(const Model& model, const Rule& rule, const Folding& folding,
          std::vector<Finding>& findings) {
  struct Cause {
    std::vector<const KernelFault*> first;
    Finding finding;
    model::CommandId latest;
  };
  std::map<std::pair<std::string, std::string>, Cause> causes;
  for (const KernelFault& fault : model.checks.faults) {
    if (std::ranges::find(folding.kinds, fault.kind) == folding.kinds.end()) continue;
    const model::Function* function = model.function_of(fault.command);
    if (!function != (fault.kind == Fault::unwritten_download)) continue;
    const std::string key = folding.key(fault);
    if (key.empty()) continue;
    Cause& cause = causes[{function ? function->name : "", key}];
    // A later launch may show worse than the first did.
    if (!cause.first.empty() && cause.first[0]->command != fault.command &&
        std::ranges::all_of(
            cause.first, [&](auto* known) { return folding.rank(fault) < folding.rank(*known); }))
      cause.first.clear();
    if (cause.first.empty() || cause.first[0]->command == fault.command)
      cause.first.push_back(&fault);
    if (cause.latest == fault.command) continue;
    if (std::exchange(cause.latest, fault.command)) cause.finding.count++;
    if (cause.finding.occurrences.size() < most_occurrences)
      cause.finding.occurrences.push_back({model.commands[fault.command].call, fault.command});
  }
  for (auto& [key, cause] : causes) {
    std::ranges::stable_sort(cause.first, {}, [&](auto* fault) { return folding.rank(*fault); });
    const KernelFault& fault = *cause.first[0];
    Finding& finding = findings.emplace_back(std::move(cause.finding));
    finding.rule = rule.id;
    finding.severity = Severity::error;
    finding.confidence = Confidence::certain;
    finding.call = model.commands[fault.command].call;
    if (!key.first.empty()) finding.kernels = {key.first};
    if (fault.place.line) finding.kernel_site = site_of(model, fault, fault.place);
    add_common_evidence(model, finding, fault);
    folding.describe(model, finding, cause.first);
  }
}

model::KernelSite site_of(const Model& model, const KernelFault& fault,
                          const KernelFault::Place& place) {
  return model::named_site(model, model.function_of(fault.command), place.unit,
                           {place.file, place.line, place.column, place.text});
}

std::string where(const Model& model, const KernelFault& fault, const KernelFault::Place& place) {
  return describe_site(site_of(model, fault, place));
}

std::string quote(const Model& model, const KernelFault& fault, const KernelFault::Place& place) {
  return place.line ? "\n" + quote_line(site_of(model, fault, place)) + "\n" : " ";
}

std::string kernel_of(const Model& model, const KernelFault& fault) {
  return describe_command(model, fault.command);
}

std::string item_text(const Model& model, const KernelFault& fault, const KernelFault::Item& item) {
  const unsigned dimensions = model.shapes[model.commands[fault.command].shape()].size.dimensions;
  std::vector<std::string> parts;
  for (unsigned axis = 0; axis < std::min<size_t>(dimensions, item.size()); axis++)
    parts.push_back(std::to_string(item[axis]));
  return parts.size() == 1 ? parts[0] : "(" + text::join(parts, ", ") + ")";
}

uint64_t work_items(const Model& model, const KernelFault& fault) {
  const auto& global = model.shapes[model.commands[fault.command].shape()].size.global;
  return std::max<uint64_t>(1, global[0] * global[1] * global[2]);
}

model::ObjectId memory_of(const Model& model, const KernelFault& fault) {
  if (const auto transfer = model.transfer_of(fault.command)) return transfer->src.memory;
  const auto arguments = model.arguments_of(fault.command);
  if (!fault.argument || fault.argument > arguments.size()) return {};
  const model::Argument& argument = arguments[fault.argument - 1];
  return argument.form == model::Argument::Form::sampler ? model::ObjectId() : argument.object;
}

std::string object_name(const KernelFault& fault) {
  if (!fault.name.empty()) return "`" + fault.name + "`";
  return fault.space == trace::Space::global ? "an SVM allocation"
         : fault.kind == Fault::pixel        ? "an image"
                                             : "its memory";
}

std::string element_text(const KernelFault& fault, int64_t offset) {
  const auto element = static_cast<int64_t>(fault.element_bytes);
  return offset % element || fault.element_type.empty()
             ? fmt::format("byte {}", offset)
             : fmt::format("element {}", offset / element);
}

std::string size_sentence(const Model& model, const KernelFault& fault) {
  std::string subject = object_name(fault);
  if (const model::ObjectId memory = memory_of(model, fault)) {
    const model::CallId created = model.objects[memory].created;
    subject =
        name_object(model, memory) + (created ? " (" + describe_site(model, created) + ")" : "");
  } else if (fault.argument) {
    subject += ", as clSetKernelArg sized it,";
  } else if (fault.declaration.line) {
    subject += " (" + where(model, fault, fault.declaration) + ")";
  }
  std::string elements;
  if (fault.element_bytes > 1 && !fault.element_type.empty() &&
      (fault.argument || fault.size != fault.element_bytes))
    elements =
        fmt::format(": {}{} of `{}`", fault.size % fault.element_bytes ? "room for " : "",
                    text::count(fault.size / fault.element_bytes, "element"), fault.element_type);
  return text::capitalized(
      fmt::format("{} has {}{}.", subject, text::count(fault.size, "byte"), elements));
}

std::string_view verb_of(Touch touch, bool past) {
  if (touch == Touch::load) return past ? "read" : "reads";
  if (touch == Touch::store) return past ? "wrote" : "writes";
  if (touch == Touch::atomic) return past ? "atomically updated" : "atomically updates";
  return past ? "updated" : "updates";
}

}  // namespace clwhy::diagnose::in_kernel
