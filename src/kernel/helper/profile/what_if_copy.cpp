// The copies that each lack one cost. See WhatIf.
#include "kernel/helper/profile/copy.hpp"

namespace clwhy::kernel::profile {
namespace {

class WhatIfWriter {
 public:
  WhatIfWriter(Survey& survey, const WhatIf& what_if)
      : survey_(survey), outline_(survey.outline), what_if_(what_if), copy_(survey) {}

  std::string write() {
    switch (what_if_.kind) {
      case WhatIf::keep: keep(); break;
      case WhatIf::transpose: transpose(); break;
      case WhatIf::swap_dimensions: swap_dimensions(); break;
      case WhatIf::swizzle: swizzle(); break;
      case WhatIf::sum_privately: make_atomics_plain(); [[fallthrough]];
      case WhatIf::copy_per_group: copy_per_group(); break;
      case WhatIf::single_precision:
        for (const Substitute& one : survey_.narrower) copy_.replace(one.edit.span, one.edit.text);
        break;
      case WhatIf::sort_items: sort_items(); break;
      case WhatIf::unroll: unroll(); break;
      case WhatIf::cheapen: cheapen(); break;
      case WhatIf::none:
      case WhatIf::untouched: break;
    }
    return copy_.finish(concat("typedef struct { __global char* io; ", fields_, "} clwhy_state;\n",
                               "#define CLWHY_GROUP ((uint)((get_group_id(2) * get_num_groups(1) + "
                               "get_group_id(1)) * get_num_groups(0) + get_group_id(0)))\n",
                               functions_),
                        "clwhy_s->io = (__global char*)clwhy_io; " + prologue_,
                        [](const CallCode&) { return "0"; });
  }

 private:
  bool is_subject(int64_t id) const { return std::ranges::count(what_if_.subjects, id); }

  void define(const std::string& result, const std::string& head, const std::string& body) {
    functions_ += concat("__attribute__((always_inline)) ", result, " ", head, " { ", body, " }\n");
  }

  // `address` is made from `base`, and from `k`, the number of the granule that was meant.
  void move_object(uint32_t id, const std::string& address) {
    const Outline::Object& object = outline_.objects.at(id);
    const auto& [variable, is_argument, space] = survey_.flow.objects[survey_.flow_objects[id]];
    if (!object.granule) throw check::Refusal("`" + object.name + "` is used in several ways");
    const std::string pointer = space == Space::local      ? "__local char*"
                                : space == Space::constant ? "__constant char*"
                                                           : "__global char*";
    const std::string base = concat("clwhy_s->base", id), name = concat("clwhy_move", id);
    const std::string start =
        concat(base, " = (", pointer, ")", is_argument ? "" : "&", object.name, "; ");
    fields_ += concat(pointer, " base", id, "; ");
    if (is_argument || variable->isFileVarDecl()) prologue_ += start;
    check::walk(survey_.flow.kernel.getBody(), [&](const clang::Stmt* statement) {
      const auto* declarations = dyn_cast<clang::DeclStmt>(statement);
      if (declarations &&
          llvm::is_contained(declarations->decls(),
                             survey_.flow.objects[survey_.flow_objects[id]].variable))
        copy_.wrap(survey_.span_of(declarations), "", " " + start);
    });
    define(pointer, concat(name, "(__private clwhy_state* clwhy_s, ", pointer, " meant)"),
           concat(pointer, " base = ", base, "; uint k = (uint)(meant - base) / ", object.granule,
                  "u; return ", address, ";"));
    for (size_t i = 0; i < outline_.accesses.size(); i++)
      if (outline_.accesses[i].object == static_cast<int32_t>(id))
        copy_.redirect(i, name, "clwhy_s");
  }

  // What is left over after the last whole row stays where it is.
  void permute(uint32_t id, const std::string& granule_number) {
    const Outline::Object& object = outline_.objects.at(id);
    const uint64_t whole = object.size / what_if_.figure * what_if_.figure;
    const std::string moved =
        whole == object.size
            ? granule_number
            : concat("k < ", whole / std::max(1U, object.granule), "u ? ", granule_number, " : k");
    move_object(id, concat("base + (size_t)(", moved, ") * ", object.granule));
  }

  uint64_t granules_in_row(uint32_t id) const {
    return what_if_.figure / std::max(1U, outline_.objects.at(id).granule);
  }

  void transpose() {
    for (const uint32_t id : what_if_.subjects)
      permute(id, concat("k % ", granules_in_row(id), "u * ",
                         outline_.objects.at(id).size / what_if_.figure, "u + k / ",
                         granules_in_row(id), "u"));
  }

  void swizzle() {
    for (const uint32_t id : what_if_.subjects)
      permute(id, concat("k ^ k / ", granules_in_row(id), "u % ", granules_in_row(id), "u"));
  }

  void copy_per_group() {
    const uint32_t id = what_if_.subjects.at(0);
    move_object(id, concat("clwhy_s->io + CLWHY_GROUP % ", what_if_.figure, "u * ",
                           WhatIf::copy_bytes(outline_.objects.at(id).size), "u + (meant - base)"));
  }

  // A compare-and-exchange on a group's own copy always succeeds.
  void make_atomics_plain() {
    functions_ +=
        "#define clwhy_plain1(p) (*(p) += 1)\n#define clwhy_plain2(p, v) (*(p) += (v))\n"
        "#define clwhy_plain3(p, old, v) (*(p) = (v), (old))\n";
    for (size_t i = 0; i < outline_.accesses.size(); i++) {
      const Outline::Access& access = outline_.accesses[i];
      if (access.touch != trace::Touch::atomic || !is_subject(access.object)) continue;
      const auto* call = clang::cast<clang::CallExpr>(survey_.accesses[i].whole);
      if ((!access.uses_result || built_in_called(call).endswith("_cmpxchg")) &&
          !survey_.accesses[i].type->isAtomicType())
        copy_.replace(survey_.span_of(call->getCallee()),
                      concat("clwhy_plain", call->getNumArgs()));
    }
  }

  void keep() {
    std::map<std::pair<int32_t, std::string>, std::vector<size_t>> elements;
    for (size_t i = 0; i < outline_.accesses.size(); i++)
      if (const Outline::Access& access = outline_.accesses[i]; is_subject(access.kept_in))
        elements[{access.kept_in, access.expression}].push_back(i);
    for (const auto& [element, accesses] : elements) {
      const clang::Expr* place = survey_.accesses[accesses[0]].whole;
      const std::string name = concat("clwhy_kept", accesses[0]);
      bool is_stored = false;
      for (const size_t i : accesses) {
        copy_.replace(survey_.span_of(survey_.accesses[i].whole), name);
        is_stored |= outline_.accesses[i].touch != trace::Touch::load;
      }
      const std::string text = survey_.text_of(survey_.span_of(place));
      copy_.wrap(survey_.regions[element.first].whole,
                 concat("{ ", survey_.splicer.value_name_of(place->getType()), " ", name, " = ",
                        text, "; "),
                 is_stored ? concat(" ", text, " = ", name, "; }") : " }");
    }
  }

  void swap_dimensions() {
    define("uint", "clwhy_other(uint d)", "return d < 2 ? 1 - d : d;");
    for (const auto& [call, region] : survey_.calls)
      if (built_in_called(call).startswith("get_global_") && call->getNumArgs())
        copy_.wrap(survey_.span_of(call->getArg(0)), "clwhy_other(", ")");
  }

  void sort_items() {
    const auto& global = survey_.request.global;
    fields_ += "uint id[3]; ";
    prologue_ += concat(
        "uint clwhy_item = 0; for (int d = 2; d >= 0; d--) clwhy_item = clwhy_item * "
        "get_global_size(d) + get_global_id(d) - get_global_offset(d); "
        "clwhy_item = clwhy_io[clwhy_item]; clwhy_s->id[0] = clwhy_item % ",
        global[0], "u; clwhy_s->id[1] = clwhy_item / ", global[0], "u % ", global[1],
        "u; clwhy_s->id[2] = clwhy_item / ", global[0] * global[1], "u; ");
    const std::string parameters = "(__private clwhy_state* s, uint d)";
    define("size_t", "clwhy_get_global_id" + parameters, "return s->id[d] + get_global_offset(d);");
    define("size_t", "clwhy_get_local_id" + parameters,
           "return s->id[d] - (uint)(get_group_id(d) * get_local_size(d));");
    for (const auto& [call, region] : survey_.calls)
      if (const llvm::StringRef name = built_in_called(call);
          name == "get_global_id" || name == "get_local_id") {
        copy_.replace(survey_.span_of(call->getCallee()), "clwhy_" + name.str());
        copy_.wrap(survey_.span_of(call->getArg(0)), "clwhy_s, ");
      }
  }

  void unroll() {
    for (size_t id = 0; id < outline_.regions.size(); id++)
      if (const RegionCode& code = survey_.regions[id]; outline_.regions[id].indexes_private)
        copy_.replace({code.whole.begin, survey_.span_of(code.owner).begin}, "\n#pragma unroll\n");
  }

  // Each group has a window of its own, so that cores do not fight over one cache line.
  void cheapen() {
    constexpr uint64_t window = 128, windows = WhatIf::cheapen_bytes / (4 * window);
    define("__global char*", "clwhy_near(__private clwhy_state* s, __global char* meant)",
           concat("return s->io + CLWHY_GROUP % ", windows, "u * ", 2 * window,
                  "u + ((uint)(size_t)meant & ", window - 1, "u);"));
    for (size_t i = 0; i < outline_.accesses.size(); i++)
      if (outline_.accesses[i].is_removable && is_subject(outline_.accesses[i].line))
        copy_.redirect(i, "clwhy_near", "clwhy_s");
    for (const Substitute& one : survey_.cheaper)
      if (is_subject(one.line)) copy_.replace(one.edit.span, one.edit.text);
  }

  Survey& survey_;
  const Outline& outline_;
  const WhatIf& what_if_;
  Copy copy_;
  std::string fields_, functions_, prologue_;
};

}  // namespace

std::string what_if_copy(Survey& survey, const WhatIf& what_if) {
  return WhatIfWriter(survey, what_if).write();
}

}  // namespace clwhy::kernel::profile
