#include <clang/Basic/CharInfo.h>

#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {
namespace {

bool has_word(const std::string& text, const std::string& word) {
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; at++)
    if ((!at || !clang::isAsciiIdentifierContinue(text[at - 1])) &&
        !clang::isAsciiIdentifierContinue(text[at + word.size()]))
      return true;
  return false;
}

}  // namespace

bool Work::always_holds(const Condition& condition) const {
  return llvm::all_of(request.launches, [&](const Launch& it) { return condition.holds(it); });
}

void Work::require(const Condition& condition) {
  if (!always_holds(condition))
    throw Refusal(cat("it needs that ", condition.text, ", and a recorded launch breaks that"));
  if (!llvm::is_contained(result.conditions, condition)) result.conditions.push_back(condition);
}

void Work::require_no_offset(uint32_t dimension) {
  require({Condition::Kind::offset_is, {dimension}, 0, "the launch has no offset"});
}

void Work::require_multiple(uint32_t dimension, uint64_t of) {
  if (of > 1)
    require({Condition::Kind::global_multiple,
             {dimension},
             of,
             cat("the global size", range().dimensions > 1 ? cat(" in dimension ", dimension) : "",
                 " is a multiple of ", of)});
}

void Work::require_ids_to_fit(uint32_t dimension, uint64_t times) {
  const unsigned bits = 30 - llvm::Log2_64_Ceil(times);
  require({Condition::Kind::global_at_most,
           {dimension},
           uint64_t{1} << bits,
           cat("the global size is at most 2^", bits)});
}

Condition Work::separation_of(const VarDecl* buffer) const {
  const uint32_t own = cast<clang::ParmVarDecl>(buffer)->getFunctionScopeIndex();
  const std::vector<Parameter>& all = code.facts.parameters;
  Condition condition{Condition::Kind::separate, {own}};
  std::vector<std::string> names;
  for (uint32_t i = 0; i < all.size(); i++)
    if (i != own && all[i].takes_memory() && (all[own].may_change() || all[i].may_change()) &&
        !code.about(code.function.getParamDecl(i)).references.empty()) {
      condition.of.push_back(i);
      names.push_back(all[i].name);
    }
  condition.text = cat("`", all[own].name, "` does not overlap ", listed(names, "or"));
  return condition;
}

void Work::require_separate(const VarDecl* buffer) {
  const Condition own = separation_of(buffer);
  if (facts_of(buffer).may_change()) return own.of.size() > 1 ? require(own) : void();
  // Said of the written buffers, it takes fewer words.
  for (const uint32_t written : llvm::drop_begin(own.of))
    if (const Condition theirs = separation_of(code.function.getParamDecl(written));
        always_holds(theirs))
      require(theirs);
    else
      require(own);
}

void Work::require_same_local_size() {
  const Range& launched = range();
  std::vector<std::string> sizes;
  for (uint32_t d = 0; launched.local && d < launched.dimensions; d++)
    sizes.push_back(cat((*launched.local)[d]));
  for (uint32_t d = 0; d < launched.dimensions; d++)
    require({Condition::Kind::local_is,
             {d},
             launched.local ? (*launched.local)[d] : 0,
             launched.local ? "the local size is " + joined(sizes, "x")
                            : "the launch has no local size"});
}

void Work::refuse_conditionals(const Stmt* within) const {
  if (text.has_conditionals(text.span(within->getSourceRange())))
    throw Refusal("it has directives such as #if inside, and other builds would be left wrong");
}

const Parameter& Work::facts_of(const VarDecl* parameter) const {
  return code.facts.parameter(cast<clang::ParmVarDecl>(parameter)->getFunctionScopeIndex());
}

std::string Work::new_name(const std::string& wanted) {
  const std::string own = text.of(text.span(code.body->getSourceRange()));
  const auto is_taken = [&](const std::string& name) {
    const auto known = code.ast.Idents.find(name);
    if (new_names_.contains(name) || has_word(own, name) ||
        source_.options.find(name) != std::string::npos)
      return true;
    if (known == code.ast.Idents.end()) return false;
    const clang::IdentifierInfo* word = known->getValue();
    // A name that only other functions use is free, unless a macro brings it here.
    const auto is_it = [&](const clang::NamedDecl* it) { return it->getIdentifier() == word; };
    return word->hadMacroDefinition() || word->getTokenID() != clang::tok::identifier ||
           !code.ast.getTranslationUnitDecl()->lookup(word).empty() ||
           llvm::any_of(code.function.parameters(), is_it) ||
           llvm::any_of(all_of_type<clang::DeclRefExpr>(code.body),
                        [&](const clang::DeclRefExpr* it) { return is_it(it->getDecl()); });
  };
  std::string name = wanted;
  for (int number = 2; is_taken(name); number++) name = cat(wanted, number);
  return *new_names_.insert(name).first;
}

}  // namespace clwhy::kernel::rewrite
