#include "kernel/helper/check/splice.hpp"

#include <clang/Lex/Lexer.h>

#include <algorithm>

#include "kernel/helper/check/expand.hpp"
#include "kernel/helper/check/flow.hpp"

namespace clwhy::kernel::check {

std::string sequence(const std::vector<std::string>& steps) {
  std::string text;
  for (const std::string& step : steps)
    if (!step.empty()) text += (text.empty() ? "" : ", ") + step;
  return "((" + text + "))";
}

std::string space_keyword(clang::QualType type) {
  switch (space_of(type)) {
    case trace::Space::global: return "__global ";
    case trace::Space::local: return "__local ";
    case trace::Space::constant: return "__constant ";
    case trace::Space::private_: return "__private ";
    default: return "";
  }
}

Span Splicer::span_of(clang::SourceRange range) const {
  if (range.isInvalid()) return {};
  const clang::SourceManager& sources = ast_.getSourceManager();
  const clang::CharSourceRange found = clang::Lexer::makeFileCharRange(
      clang::CharSourceRange::getTokenRange(range), sources, ast_.getLangOpts());
  if (found.isInvalid() || !sources.isWrittenInMainFile(found.getBegin())) return {};
  return {sources.getFileOffset(found.getBegin()), sources.getFileOffset(found.getEnd())};
}

Span Splicer::span_of(const clang::Stmt* statement) const {
  Span span = span_of(statement->getSourceRange());
  // The macro `as_float` puts parentheses of its own around its argument.
  if (!span && clang::isa<clang::ImplicitCastExpr, clang::ParenExpr>(statement))
    return span_of(*statement->child_begin());
  // Clang ends `(float4)(x)` before its last parenthesis.
  int open = 0;
  char quote = 0;
  for (size_t at = span.begin; at < text_.size() && (at < span.end || open > 0); at++) {
    const char c = text_[at];
    if (quote && c == '\\') {
      at++;
    } else if (quote ? c == quote : c == '"' || c == '\'') {
      quote ^= c;
    } else if (!quote) {
      open += (c == '(') - (c == ')');
    }
    span.end = std::max(span.end, at + 1);
  }
  return span;
}

std::string Splicer::copy(size_t begin, size_t end) const {
  std::string out;
  for (auto tag = tags_.lower_bound(begin); tag != tags_.end() && tag->first < end; ++tag) {
    out += text_.substr(begin, tag->first - begin) + tag->second + " ";
    begin = tag->first;
  }
  return out + text_.substr(begin, end - begin);
}

std::string Splicer::apply(Span whole, std::vector<Edit> edits) const {
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return edit.span.begin; });
  std::string out;
  size_t at = whole.begin;
  for (const Edit& edit : edits) {
    // A designated range gives one initializer to several elements.
    if (edit.span.begin < at || edit.span.end > whole.end) continue;
    out += copy(at, edit.span.begin) + edit.text;
    at = edit.span.end;
  }
  return out + copy(at, whole.end);
}

std::string Splicer::base_name_of(const clang::Type& type) {
  if (const auto* vector = type.getAs<clang::VectorType>())
    return concat(base_name_of(*vector->getElementType()), vector->getNumElements());
  if (const auto* atomic = type.getAs<clang::AtomicType>())
    return "atomic_" + base_name_of(*atomic->getValueType());
  if (const auto* enumeration = type.getAs<clang::EnumType>())
    return base_name_of(*enumeration->getDecl()->getIntegerType());
  if (const clang::RecordDecl* record = type.getAsRecordDecl()) {
    const std::string keyword = record->isUnion() ? "union " : "struct ";
    if (record->getIdentifier()) return keyword + record->getName().str();
    const Span brace = span_of(record->getBraceRange());
    if (!brace && record->getTypedefNameForAnonDecl())
      return record->getTypedefNameForAnonDecl()->getName().str();
    return keyword + (tags_[brace.begin] = concat("clwhy_tag_", brace.begin));
  }
  if (type.isBooleanType()) return "bool";
  const std::string name =
      clang::QualType(&type, 0).getCanonicalType().getAsString(ast_.getPrintingPolicy());
  const bool has_short_name = name.starts_with("unsigned ") && name.rfind(' ') == 8;
  return has_short_name ? "u" + name.substr(9) : name;
}

std::string Splicer::name_of(clang::QualType type, const std::string& declarator) {
  if (const clang::ArrayType* array = ast_.getAsArrayType(type)) {
    const auto* sized = clang::dyn_cast<clang::ConstantArrayType>(array);
    return name_of(array->getElementType(),
                   concat(declarator.empty() ? "" : "(" + declarator + ")", "[",
                          sized ? concat(sized->getSize().getZExtValue()) : "", "]"));
  }
  const std::string qualifiers = concat(
      type.getCanonicalType().hasAddressSpace() ? space_keyword(type) : "",
      type.isConstQualified() ? "const " : "", type.isVolatileQualified() ? "volatile " : "");
  if (type->isPointerType()) return name_of(type->getPointeeType(), "*" + qualifiers + declarator);
  return qualifiers + base_name_of(*type) + declarator;
}

std::string Splicer::value_name_of(clang::QualType type) {
  return name_of(clang::QualType(type.getCanonicalType().getTypePtr(), 0));
}

}  // namespace clwhy::kernel::check
