#include "diagnose/rules/kernel/faults.hpp"

namespace clwhy::diagnose::in_kernel {

const Rule misaligned_access{
    .id = "misaligned-access",
    .symptom = "A kernel accesses memory through a pointer that is not aligned for its type",
    .background =
        "A pointer must be a multiple of its type's size, which is 16 bytes for `float4`. Casting "
        "a `float*` does not move the address. Through a misaligned pointer, a GPU fails the "
        "launch or drops the low bits, and a CPU may or may not crash.",
    .fix =
        "Use `vload4` and `vstore4`, or those of another width. They need only the alignment of "
        "one element.",
    .limits = "It sees only the addresses of this run.",
    .remedy = Remedy::edit_kernel};

namespace {

void describe_misalignment(const Model& model, Finding& finding, Faults faults) {
  const KernelFault& fault = *faults[0];
  const uint64_t alignment = std::max<uint64_t>(1, fault.b);
  finding.headline = fmt::format("{} {} {} through a misaligned pointer", kernel_of(model, fault),
                                 verb_of(fault.place.touch), object_name(fault));
  finding.explanation = fmt::format(
      "In work-item {}, `{}` is {} at byte {}, and needs an address that is a multiple of {}. {}",
      item_text(model, fault, fault.item), fault.place.expression,
      text::count(fault.place.bytes, "byte"), fault.a, alignment, size_sentence(model, fault));
  finding.remedy =
      "use vloadN and vstoreN, which need only the alignment of one element, or keep the offset a "
      "multiple of the type's size.";
  if (fault.a % alignment == 0) {
    finding.explanation += " The offset is aligned, so the memory itself is not.";
    finding.remedy = fmt::format("align the host's memory to {}, or use vloadN and vstoreN.",
                                 text::count(alignment, "byte"));
  }
  finding.evidence.emplace_back("offset_bytes", static_cast<int64_t>(fault.a));
  finding.evidence.emplace_back("alignment_bytes", static_cast<int64_t>(alignment));
}

}  // namespace

void find_misaligned_accesses(const Model& model, std::vector<Finding>& findings) {
  fold(model, misaligned_access,
       {.kinds = {Fault::misaligned}, .key = object_name, .describe = describe_misalignment},
       findings);
}

}  // namespace clwhy::diagnose::in_kernel
