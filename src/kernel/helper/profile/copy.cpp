#include "kernel/helper/profile/copy.hpp"

#include <clang/AST/Attr.h>

#include "kernel/helper/check/parse.hpp"

namespace clwhy::kernel::profile {

std::string space_suffix(const AccessCode& access) {
  const std::string keyword = check::space_keyword(access.type);
  return keyword.empty() ? "generic" : keyword.substr(2, keyword.size() - 3);
}

void Copy::wrap(Span span, std::string before, std::string after) {
  if (!span) throw check::Refusal("a built-in macro hides part of an expression");
  wraps_.push_back({span, std::move(before), std::move(after)});
}

void Copy::replace(Span span, std::string text) {
  replacements_.push_back({span, std::move(text)});
}

// `0[pointer]` is an lvalue that starts with no parenthesis, which a cast before it could take for
// the start of a vector literal.
void Copy::redirect(size_t access, const std::string& function, const std::string& arguments) {
  const AccessCode& code = survey_.accesses[access];
  const std::string start = concat("(", survey_.splicer.name_of(code.type, "*"), ")", function, "(",
                                   arguments, ", (", check::space_keyword(code.type), "char*)");
  if (code.index) {
    wrap({code.index.begin, code.span.end}, concat("0, ", start, "((size_t)("), ")))");
    replace({code.index.end, code.span.begin}, concat(") * ", code.step, " + ("));
  } else if (code.is_pointer) {
    wrap(code.span, start + "(", "))");
  } else if (code.lane) {
    const Span whole = survey_.span_of(code.whole);
    wrap(whole, "0[" + start + "&(", ")]");
    replace({code.span.end, whole.end},
            concat(") + ", (code.lane - 1) * survey_.bytes_of(code.type)));
  } else {
    wrap(code.span, "0[" + start + "&(", "))]");
  }
}

void Copy::change_declaration(const clang::FunctionDecl* function) {
  const clang::FunctionDecl* definition = function->getDefinition();
  const check::Splicer& splicer = survey_.splicer;
  if (!std::ranges::count(survey_.flow.functions, definition)) {
    if (function == definition)
      replace(splicer.span_of(function->getBody()->getSourceRange()), ";");
    return;
  }
  const clang::FunctionTypeLoc signature = function->getFunctionTypeLoc();
  if (!signature)
    throw check::Refusal("`" + function->getName().str() + "` is declared through a typedef");
  const size_t name = splicer.span_of(function->getLocation()).begin;
  const Span head{survey_.expansion.start_of_declaration(name), name};
  const bool is_kernel = definition == &survey_.flow.kernel;
  // The counters take registers, and could otherwise lower the largest work-group.
  if (const auto& local = survey_.request.local;
      is_kernel && local[0] && !survey_.request.what_if.kind &&
      !definition->hasAttr<clang::ReqdWorkGroupSizeAttr>())
    wrap(head,
         concat("__attribute__((",
                check::call_text("reqd_work_group_size", local[0], local[1], local[2]), ")) "));
  if (!is_kernel && definition->hasAttr<clang::OpenCLKernelAttr>())
    replace(head, "void ");
  else if (!is_kernel && definition->isInlineSpecified() &&
           !definition->hasAttr<clang::NoInlineAttr>())
    wrap(head, "__attribute__((always_inline)) ");  // or it may have no definition to call
  const std::string hidden =
      is_kernel ? "__global uint* clwhy_io" : "__private clwhy_state* clwhy_s, uint clwhy_when";
  const size_t open = splicer.span_of(signature.getLParenLoc()).end;
  const size_t close = splicer.span_of(signature.getRParenLoc()).begin;
  replace({function->getNumParams() ? close : open, close},
          (function->getNumParams() ? ", " : "") + hidden);
}

std::string Copy::finish(const std::string& runtime, const std::string& prologue,
                         const std::function<std::string(const CallCode&)>& when) {
  for (const clang::Decl* declaration : survey_.ast.getTranslationUnitDecl()->decls())
    if (const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
        function && !function->isImplicit() && survey_.splicer.span_of(function->getLocation()))
      change_declaration(function);
  // A call that is never evaluated, as in `sizeof`, needs the arguments too.
  std::map<const clang::CallExpr*, std::string> whens;
  for (const CallCode& code : survey_.calls) whens[code.call] = when(code);
  for (const clang::FunctionDecl* function : survey_.flow.functions)
    check::walk(function->getBody(), [&](const clang::Stmt* statement) {
      const auto* call = dyn_cast<clang::CallExpr>(statement);
      if (!call || !check::definition_of_callee(call)) return;
      std::string& value = whens.try_emplace(call, "0").first->second;
      const Span close = survey_.splicer.span_of(call->getRParenLoc());
      if (!value.empty())
        replace(close,
                concat(call->getNumArgs() ? ", " : "", "clwhy_s, ", std::exchange(value, ""), ")"));
    });

  // At one offset, what ends comes before what begins, and inner text is nearest to the program's.
  std::ranges::stable_sort(wraps_, std::greater(),
                           [](const Wrap& it) { return it.span.end - it.span.begin; });
  const size_t body = survey_.regions[0].span.begin + 1;
  std::vector<check::Edit> edits{
      {{body, body},
       " clwhy_state clwhy_own; __private clwhy_state* clwhy_s = &clwhy_own; "
       "const uint clwhy_when = 0; " +
           prologue}};
  for (auto it = wraps_.rbegin(); it != wraps_.rend(); ++it)
    edits.push_back({{it->span.end, it->span.end}, it->after});
  for (const Wrap& it : wraps_) edits.push_back({{it.span.begin, it.span.begin}, it.before});
  edits.insert(edits.end(), replacements_.begin(), replacements_.end());
  return check::require_assumptions(survey_.expansion) + runtime +
         survey_.splicer.apply({0, survey_.expansion.text().size()}, std::move(edits)) + "\n";
}

}  // namespace clwhy::kernel::profile
