#include "kernel/helper/profile/survey.hpp"

#include <bit>
#include <numeric>

namespace clwhy::kernel::profile {
namespace {

constexpr size_t most_probes = 1 << 16;
constexpr uint64_t most_marked_sectors = CountingLayout::table_bytes / 4;

Outline::Object describe_object(const Survey& survey, uint32_t id) {
  const std::vector<uint64_t>& sizes = survey.request.argument_sizes;
  Outline::Object object{.name = "other memory",
                         .size = std::accumulate(sizes.begin(), sizes.end(), uint64_t{})};
  if (const auto& [variable, is_argument, space] = survey.flow.objects[id]; variable) {
    object.name = variable->getName().str();
    if (is_argument) {
      object.argument = clang::cast<clang::ParmVarDecl>(variable)->getFunctionScopeIndex() + 1;
      object.size = object.argument <= sizes.size() ? sizes[object.argument - 1] : 0;
    } else {
      object.size = survey.bytes_of(variable->getType());
      const clang::ArrayType* array = survey.ast.getAsArrayType(variable->getType());
      if (array && array->getElementType()->isArrayType())
        object.row_bytes = survey.bytes_of(array->getElementType());
    }
  }
  object.sample_shift =
      std::bit_width(object.size / (CountingLayout::sector_bytes * most_marked_sectors + 1));
  return object;
}

// The size of all accesses to an object, if they agree, and each is known to reach it alone.
uint32_t granule_of(const Survey& survey, uint32_t id) {
  if (id < TwinObject::first || survey.flow.escaped.contains(id)) return 0;
  uint32_t granule = 0;
  for (const AccessCode& code : survey.accesses) {
    if (!code.targets.contains(id)) continue;
    const uint32_t bytes = survey.bytes_of(code.type);
    if (code.targets.size() > 1 || !code.span || code.index || (granule && granule != bytes) ||
        check::space_of(code.type) == Space::unknown)
      return 0;
    granule = bytes;
  }
  return granule;
}

void find_objects(Survey& survey) {
  for (size_t i = 0; i < survey.accesses.size(); i++) {
    const check::Targets& targets = survey.accesses[i].targets;
    const auto known = targets.lower_bound(TwinObject::first);
    const uint32_t id = known == targets.end() ? TwinObject::unknown : *known;
    const auto found = std::ranges::find(survey.flow_objects, id);
    survey.outline.accesses[i].object = static_cast<int32_t>(found - survey.flow_objects.begin());
    if (found != survey.flow_objects.end()) continue;
    survey.flow_objects.push_back(id);
    survey.outline.objects.push_back(describe_object(survey, id));
    survey.outline.objects.back().granule = granule_of(survey, id);
  }
}

}  // namespace

Survey::Survey(const clang::ASTContext& ast, const check::Expansion& expansion,
               const OutlineRequest& request, const clang::FunctionDecl& kernel)
    : ast(ast),
      expansion(expansion),
      request(request),
      flow(ast, kernel),
      splicer(ast, expansion.text()) {
  walk_functions(*this, find_steering(flow));
  if (regions.size() + accesses.size() > most_probes) throw check::Refusal("it is too large");
  find_objects(*this);
  find_kept_accesses(*this);
}

uint32_t Survey::bytes_of(clang::QualType type) const {
  return type.isNull() || type->isIncompleteType() ? 1 : ast.getTypeSizeInChars(type).getQuantity();
}

uint32_t Survey::line_at(size_t offset) {
  TwinPlace place = expansion.place_of(offset);
  place.column = 0;
  const auto [found, is_new] =
      line_numbers_.try_emplace({place.unit, place.file, place.line}, outline.lines.size());
  if (is_new) outline.lines.push_back(std::move(place));
  return found->second;
}

}  // namespace clwhy::kernel::profile
