// The rules for what `clwhy check` finds inside kernels, and the words that they share.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>

#include "diagnose/rule.hpp"
#include "diagnose/rules/list.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose::in_kernel {

using model::KernelFault;
using model::Model;
using trace::Fault;
using trace::Touch;
namespace flag = trace::fault_flag;

using Search = void(const Model& model, std::vector<Finding>& findings);
CLWHY_DECLARE_RULES(CLWHY_KERNEL_RULES)

// The faults of one cause in the first launch that had it. The one to tell of comes first.
using Faults = std::span<const KernelFault* const>;

struct Folding {
  std::vector<Fault> kinds;
  // Faults of one kernel with the same key have one cause. An empty key leaves the fault out.
  std::function<std::string(const KernelFault&)> key;
  std::function<int(const KernelFault&)> rank = [](const KernelFault&) {
    return 0;
  };  // lowest first
  // The finding has its rule, launch, count, place and common evidence. It is an error, and
  // certain.
  void (*describe)(const Model& model, Finding& finding, Faults faults);
};
void fold(const Model& model, const Rule& rule, const Folding& folding,
          std::vector<Finding>& findings);

model::KernelSite site_of(const Model& model, const KernelFault& fault,
                          const KernelFault::Place& place);
// "blur.cl:14".
std::string where(const Model& model, const KernelFault& fault, const KernelFault::Place& place);
// An indented line of source, to stand on a line of its own.
std::string quote(const Model& model, const KernelFault& fault, const KernelFault::Place& place);

// "`blur`".
std::string kernel_of(const Model& model, const KernelFault& fault);
// "7" or "(3, 4)", by the launch's dimensions.
std::string item_text(const Model& model, const KernelFault& fault, const KernelFault::Item& item);
uint64_t work_items(const Model& model, const KernelFault& fault);
// The buffer, image or allocation that was accessed; none for a variable or local memory.
model::ObjectId memory_of(const Model& model, const KernelFault& fault);
// "`mask`", or "an SVM allocation".
std::string object_name(const KernelFault& fault);
// "element 7", or "byte 30" where that is no whole element.
std::string element_text(const KernelFault& fault, int64_t offset);
// "Buffer #2 (app.c:81) has 4,000 bytes: 1,000 floats."
std::string size_sentence(const Model& model, const KernelFault& fault);
std::string_view verb_of(Touch touch, bool past = false);

}  // namespace clwhy::diagnose::in_kernel
