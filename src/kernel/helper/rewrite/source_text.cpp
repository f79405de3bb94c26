#include "kernel/helper/rewrite/source_text.hpp"

#include <clang/AST/TypeLoc.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>

namespace clwhy::kernel::rewrite {

using namespace clang;

std::string joined(const std::vector<std::string>& parts, const std::string& separator) {
  return llvm::join(parts, separator);
}

std::string listed(std::vector<std::string> names, const std::string& last_word) {
  for (std::string& name : names) name = cat("`", name, "`");
  if (names.size() < 2) return joined(names, "");
  return cat(joined({names.begin(), names.end() - 1}, ", "), " ", last_word, " ", names.back());
}

void Edits::replace(Span span, std::string text) {
  std::pair edit(span, std::move(text));
  if (!llvm::is_contained(edits_, edit)) edits_.push_back(std::move(edit));
}

std::string Edits::applied(const std::string& source, Span part) const {
  auto edits = edits_;
  std::ranges::stable_sort(edits, {}, [](const auto& edit) { return edit.first; });
  std::string result;
  size_t at = part.begin;
  for (const auto& [span, text] : edits) {
    if (span.begin < at || span.end > part.end)
      throw Refusal("a macro uses its argument in ways that need different changes");
    result += source.substr(at, span.begin - at) + text;
    at = span.end;
  }
  return result + source.substr(at, part.end - at);
}

std::string Edits::take(const std::string& source, Span part) {
  Edits inside;
  std::erase_if(edits_, [&](const auto& edit) {
    if (part.holds(edit.first.begin)) inside.edits_.push_back(edit);
    return part.holds(edit.first.begin);
  });
  return inside.applied(source, part);
}

SourceText::SourceText(const ASTContext& ast, const std::string& all, const Stmt& body)
    : all(all), ast_(ast), sources_(ast.getSourceManager()) {
  if (body.getBeginLoc().isMacroID() || body.getEndLoc().isMacroID())
    throw Refusal("a macro writes the kernel");
  if (!find(body.getSourceRange())) throw Refusal("the kernel lies in an included file");
  const size_t brace = span(body.getBeginLoc()).begin;
  const size_t next = all.find_first_not_of(" \t\r", brace + 1);
  const bool ends_line = all[next] == '\n' || all.compare(next, 2, "//") == 0;
  first_line = ends_line ? all.find('\n', next) : brace + 1;
  const std::string outer = margin_at(brace);
  braces_on_own_line = starts_line(brace);
  // The margin that most of its statements have.
  std::map<std::string, int> margins{{outer + "  ", 0}};
  for (const Stmt* statement : body.children())
    if (const size_t at =
            sources_.getFileOffset(sources_.getExpansionLoc(statement->getBeginLoc()));
        at < all.size() && starts_line(at)) {
      margins[margin_at(at)]++;
      body_margin = margin_at(at);
    }
  for (const auto& [margin, count] : margins)
    if (count > margins[body_margin] || body_margin.empty()) body_margin = margin;
  level = body_margin.size() > outer.size() ? body_margin.substr(outer.size()) : "  ";
  if (level.find('\t') != std::string::npos) level = "\t";
}

std::optional<Span> SourceText::find(SourceRange range) const {
  const CharSourceRange bytes =
      Lexer::makeFileCharRange(CharSourceRange::getTokenRange(range), sources_, ast_.getLangOpts());
  if (bytes.isInvalid() || sources_.getFileID(bytes.getBegin()) != sources_.getMainFileID())
    return std::nullopt;
  Span found{sources_.getFileOffset(bytes.getBegin()), sources_.getFileOffset(bytes.getEnd())};
  // Clang's range for `(int2)(1)` lacks the last parenthesis.
  const std::string text = of(found);
  for (auto open = std::ranges::count(text, '(') - std::ranges::count(text, ')');
       open > 0 && text.find("/*") == text.npos && text.find("//") == text.npos; open--)
    found.end = after_token(found.end, tok::r_paren);
  return found;
}

Span SourceText::span(SourceRange range) const {
  if (const auto found = find(range)) return *found;
  throw Refusal("it would have to change a part of a macro");
}

// Just `offset` if the next token is another.
size_t SourceText::after_token(size_t offset, tok::TokenKind kind) const {
  Token token;
  const SourceLocation start = sources_.getLocForStartOfFile(sources_.getMainFileID());
  Lexer(start, ast_.getLangOpts(), all.data(), all.data() + offset, all.data() + all.size())
      .LexFromRawLexer(token);
  return token.is(kind) ? sources_.getFileOffset(token.getEndLoc()) : offset;
}

Span SourceText::statement(const Stmt* statement) const {
  if (const auto* marked = dyn_cast<AttributedStmt>(statement)) {
    Span whole = this->statement(marked->getSubStmt());
    const size_t attribute = sources_.getFileOffset(sources_.getExpansionLoc(marked->getAttrLoc()));
    const size_t line = all.rfind('\n', attribute) + 1 + margin_at(attribute).size();
    if (all[line] != '#' || line > whole.begin) throw Refusal("a loop has an attribute");
    whole.begin = line;
    return whole;
  }
  Span whole = span(statement->getSourceRange());
  const Stmt* last = statement;
  while (isa<IfStmt, ForStmt, WhileStmt, SwitchStmt, SwitchCase, LabelStmt, AttributedStmt>(last))
    for (const Stmt* child : last->children())
      if (child) last = child;
  if (!isa<CompoundStmt, DeclStmt, NullStmt>(last)) whole.end = after_token(whole.end, tok::semi);
  return whole;
}

std::string SourceText::quoted(const Expr* expression) const {
  constexpr size_t longest = 40;
  std::istringstream words(of(expression));
  const std::string text = joined({std::istream_iterator<std::string>(words), {}}, " ");
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

unsigned SourceText::line_of(const Stmt* statement) const {
  return sources_.getExpansionLineNumber(statement->getBeginLoc());
}

std::string SourceText::margin_at(size_t offset) const {
  const size_t line = offset ? all.rfind('\n', offset - 1) + 1 : 0;
  return all.substr(line, std::min(offset, all.find_first_not_of(" \t", line)) - line);
}

bool SourceText::starts_line(size_t offset) const {
  const size_t before = offset ? all.find_last_not_of(" \t", offset - 1) : std::string::npos;
  return before == std::string::npos || all[before] == '\n';
}

std::string SourceText::indented(const std::string& lines) const {
  std::string result;
  for (size_t i = 0; i < lines.size(); i++) {
    result += lines[i];
    const bool continues = i && lines[i - 1] == '\\';
    const size_t next = lines.find_first_not_of(" \t", i + 1);
    if (lines[i] == '\n' && !continues && (next == lines.npos || lines[next] != '\n'))
      result += level;
  }
  return result;
}

std::string SourceText::line_before(size_t offset, const std::string& first) const {
  const std::string line = "\n" + margin_at(offset);
  return (starts_line(offset) ? "" : line) + first + line;
}

bool SourceText::has_conditionals(Span span) const {
  for (size_t at = all.find('#', span.begin); at < span.end; at = all.find('#', at + 1))
    if (starts_line(at) && !StringRef(all).substr(at + 1).ltrim().startswith("pragma")) return true;
  return false;
}

std::string SourceText::type_name(const VarDecl& variable, bool of_target) const {
  TypeLoc place = variable.getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc();
  QualType type = ast_.getBaseElementType(variable.getType());
  if (of_target) type = type->getPointeeType();
  for (bool goes_in = true; goes_in && place.getNextTypeLoc();) {
    goes_in = place.getAs<ArrayTypeLoc>() || place.getAs<AttributedTypeLoc>() ||
              place.getAs<MacroQualifiedTypeLoc>() || (of_target && place.getAs<PointerTypeLoc>());
    if (goes_in) place = place.getNextTypeLoc().getUnqualifiedLoc();
  }
  // One word may be a macro or a typedef, which should stay. It must not bring a qualifier.
  const auto written = find(place.getSourceRange());
  if (written && place.getBeginLoc() == place.getEndLoc() && !type->isPointerType() &&
      !place.getType().getCanonicalType().hasQualifiers() &&
      ast_.hasSameUnqualifiedType(place.getType(), type))
    return of(*written);
  return type_name(type);
}

std::string SourceText::type_name(QualType type) const {
  type = type.getUnqualifiedType();
  if (type->isBuiltinType() && type->isUnsignedIntegerType() && !type->isBooleanType() &&
      !type->getAs<TypedefType>())
    return "u" + type.getAsString().substr(strlen("unsigned "));
  PrintingPolicy policy = ast_.getPrintingPolicy();
  policy.Bool = true;
  return type.getAsString(policy);
}

}  // namespace clwhy::kernel::rewrite
