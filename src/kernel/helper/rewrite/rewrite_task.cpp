// The task "rewrite": a RewriteRequest under "rewrite" is answered with a Rewritten.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>

#include "kernel/helper/frontend.hpp"
#include "kernel/helper/macro_watcher.hpp"
#include "kernel/helper/rewrite/rewrite.hpp"
#include "kernel/helper/tasks.hpp"

namespace clwhy::kernel::rewrite {
namespace {

constexpr size_t most_assumptions = 6;

class ParseForRewrite final : public clang::ASTFrontendAction {
 public:
  using Use = std::function<void(const clang::ASTContext&)>;
  ParseForRewrite(const Source& source, Conditions& conditions, Use use)
      : source_(source), conditions_(conditions), use_(std::move(use)) {}

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef) override {
    watch_macros(compiler.getPreprocessor(), source_, conditions_, option_uses_);
    return std::make_unique<clang::ASTConsumer>();
  }
  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    use_(getCompilerInstance().getASTContext());
  }

  const Source& source_;
  Conditions& conditions_;
  OptionUses option_uses_;
  Use use_;
};

// The kernel, if no other code of the program depends on its name, parameters or work-items.
const clang::FunctionDecl& sole_kernel(const clang::ASTContext& ast, const std::string& name) {
  const clang::FunctionDecl* kernel = nullptr;
  if (ast.getLangOpts().CPlusPlus) throw Refusal("it is written in C++ for OpenCL");
  for (const clang::Decl* declaration : ast.getTranslationUnitDecl()->decls()) {
    const auto* function = dyn_cast<clang::FunctionDecl>(declaration);
    if (!function || function->getNameAsString() != name) continue;
    if (kernel) throw Refusal("it is declared twice");
    kernel = function;
  }
  if (!kernel || !kernel->hasBody() || !kernel->hasAttr<clang::OpenCLKernelAttr>())
    throw Refusal("clang does not find it in its program's source");
  if (kernel->isReferenced()) throw Refusal("another kernel calls it");
  return *kernel;
}

void refuse_what_cannot_be_followed(const Code& code) {
  if (!code.facts.doubt.empty()) throw Refusal(code.facts.doubt);
  if (code.facts.may_use(Kernel::stored_pointers) || code.facts.may_use(Kernel::program_variables))
    throw Refusal("it uses memory that is none of its arguments");
  if (!all_of_type<clang::BlockExpr>(code.body).empty()) throw Refusal("it has blocks");
}

// The plan under one assumption about the macros that only the driver knows.
class PlanRun {
 public:
  PlanRun(Source source, const RewriteRequest& request, const std::string& preamble)
      : source_(std::move(source)), request_(request) {
    settings_.preamble = preamble;
  }

  Rewritten carry_out(RewritePlan plan) {
    add_guards(plan);
    bool is_independent = false;
    for (const Rewrite* rewrite : rewrites) {
      // On the user's own statements, before any are replaced.
      if (rewrite == after_ids() && !is_independent && llvm::any_of(plan, reorders))
        with_kernel([&](Work& work) {
          require_independent_work_items(work);
          is_independent = true;
        });
      for (const RewriteStep& step : plan)
        if (step.rewrite == rewrite->name) take(*rewrite, step);
    }
    if (result_.plan.size() != plan.size()) throw Refusal("the plan names an unknown rewrite");
    with_kernel([&](Work& work) {  // the last text must parse, too
      if (!has_seen_groups_) result_.needs_local |= needs_its_local_size(work);
      if (result_.needs_local) work.require_same_local_size();
    });
    result_.text = source_.text;
    return result_;
  }

  Rewritten find_offers() {
    // The others are judged on the kernel that these leave.
    std::string dependence;
    for (const Rewrite* rewrite : rewrites) {
      if (rewrite == after_ids())
        with_kernel([&](Work& work) {
          dependence = obstacle_to([&] { require_independent_work_items(work); }).value_or("");
        });
      if (rewrite->role != RewriteOffer::Role::enabling) continue;
      const auto obstacle = obstacle_to([&] { take(*rewrite, {rewrite->name}); });
      result_.offers.push_back({rewrite->name, 0, std::vector<uint32_t>(obstacle ? 0 : 1),
                                rewrite->role, rewrite->title, obstacle.value_or("")});
    }
    with_kernel([&](Work& work) {
      for (const Rewrite* rewrite : rewrites)
        if (rewrite->role != RewriteOffer::Role::enabling && rewrite != &guard)
          add_offers(work, *rewrite, rewrite->reorders ? dependence : "");
    });
    return {.offers = result_.offers};
  }

  Conditions macros;

 private:
  static const Rewrite* after_ids() { return rewrites[1]; }

  static bool reorders(const RewriteStep& step) {
    return llvm::any_of(rewrites,
                        [&](auto* it) { return it->name == step.rewrite && it->reorders; });
  }

  static bool needs_its_local_size(const Work& work) {
    return work.code.facts.sees_groups() ||
           work.code.function.hasAttr<clang::ReqdWorkGroupSizeAttr>();
  }

  static std::optional<std::string> obstacle_to(const std::function<void()>& attempt) {
    try {
      attempt();
      return std::nullopt;
    } catch (const Refusal& refusal) {
      return refusal.what();
    }
  }

  void add_offers(Work& work, const Rewrite& rewrite, const std::string& obstacle) {
    for (uint32_t d = 0; d < (rewrite.factors ? work.range().dimensions : 1); d++) {
      RewriteOffer offer{rewrite.name, d,
                         rewrite.factors ? rewrite.factors(work, d) : std::vector{0U}, rewrite.role,
                         rewrite.title};
      if (offer.factors.empty()) continue;
      Rewritten scratch;
      scratch.change.guarded.fill(true);
      Work trial(work.code, source_, request_, scratch);
      const auto found = !obstacle.empty() ? obstacle : obstacle_to([&] {
        rewrite.apply(trial, {rewrite.name, d, offer.factors[0]});
        trial.edits.applied(source_.text, {0, source_.text.size()});
      });
      if (found) offer.factors.clear();
      offer.obstacle = found.value_or("");
      result_.offers.push_back(std::move(offer));
    }
  }

  // Where work-items do not divide evenly among the new ones.
  void add_guards(RewritePlan& plan) const {
    std::erase_if(plan, [](const RewriteStep& step) { return step.rewrite == guard.name; });
    std::ranges::sort(plan);
    Extent merged{1, 1, 1};
    for (const RewriteStep& step : plan)
      if (step.rewrite == vectorize.name || step.rewrite == interleave.name)
        merged.at(step.dimension) *= step.factor;
    for (uint32_t d = 0; d < merged.size(); d++)
      if (llvm::any_of(request_.launches,
                       [&](const Launch& it) { return it.range.global[d] % merged[d]; }))
        plan.push_back({guard.name, d});
  }

  void take(const Rewrite& rewrite, const RewriteStep& step) {
    std::string text;
    Rewritten next = result_;
    with_kernel([&](Work& before) {
      // What later steps add, such as a barrier, suits any local size.
      if (&rewrite != &global_id && !std::exchange(has_seen_groups_, true))
        result_.needs_local = next.needs_local = needs_its_local_size(before);
      Work work(before.code, source_, request_, next);
      next.steps.push_back(rewrite.apply(work, step));
      text = work.edits.applied(source_.text, {0, source_.text.size()});
    });
    next.plan.push_back(step);
    result_ = std::move(next);
    source_.text = std::move(text);
  }

  void with_kernel(const std::function<void(Work&)>& use) {
    std::vector<CompileError> errors;
    std::optional<std::string> obstacle = "clang cannot read it";
    // Nothing may be thrown through clang.
    ParseForRewrite action(source_, macros, [&](const clang::ASTContext& ast) {
      obstacle = obstacle_to([&] {
        if (!errors.empty())
          throw Refusal(cat("clang stops at line ", errors[0].line,
                            result_.plan.empty() ? "" : " of the new text", ": ",
                            errors[0].message));
        const Code code(ast, sole_kernel(ast, request_.kernel), source_.text);
        if (result_.plan.empty()) refuse_what_cannot_be_followed(code);
        Work work(code, source_, request_, result_);
        if (result_.plan.empty()) refuse_sums_that_may_fuse(work);
        use(work);
      });
    });
    run_frontend(source_, action, settings_, errors);
    if (obstacle) throw Refusal(*obstacle);
  }

  Source source_;
  const RewriteRequest& request_;
  FrontendSettings settings_;
  Rewritten result_;
  bool has_seen_groups_ = false;
};

std::string with_line_ends(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to) {
  llvm::SmallVector<llvm::StringRef> lines;
  text.split(lines, from);
  return llvm::join(lines, to);
}

// The driver may define macros that the source tests, so the result must not depend on them.
void require_same_under_other_macros(const Source& source, const RewriteRequest& request,
                                     const Conditions& macros, const Rewritten& first) {
  size_t tried = 0;
  for (const auto& [name, values] : macros.open_macros)
    for (const MacroValue& value : values) {
      if (name == language_macro) continue;
      const std::string doubt = cat("it depends on ", name, ", which only the driver knows");
      if (++tried > most_assumptions) throw Refusal(doubt);
      const std::string preamble =
          cat("#undef ", name, "\n", value ? cat("#define ", name, " ", *value, "\n") : "");
      try {
        if (Json(PlanRun(source, request, preamble).carry_out(*request.plan)) != Json(first))
          throw Refusal(doubt);
      } catch (const Refusal& refusal) {
        // The driver did build the source, so it is none under which that fails.
        const llvm::StringRef why = refusal.what();
        if (!why.startswith("clang stops") || why.contains("new text")) throw Refusal(doubt);
      }
    }
}

Rewritten answer_request(Source source, const RewriteRequest& request) {
  source.text.erase(source.text.find_last_not_of('\0') + 1);
  const llvm::StringRef text = source.text;
  const bool has_crlf = text.contains('\n') && text.count("\r\n") == text.count('\n');
  if (has_crlf) source.text = with_line_ends(text, "\r\n", "\n");
  PlanRun run(source, request, "");
  if (!request.plan) return run.find_offers();
  Rewritten result = run.carry_out(*request.plan);
  require_same_under_other_macros(source, request, run.macros, result);
  if (has_crlf) result.text = with_line_ends(result.text, "\n", "\r\n");
  return result;
}

}  // namespace
}  // namespace clwhy::kernel::rewrite

namespace clwhy::kernel {

Json rewrite_task(const Source& source, const Json& request) {
  try {
    return rewrite::answer_request(source, request.at("rewrite").get<RewriteRequest>());
  } catch (const rewrite::Refusal& refusal) {
    return Rewritten{.obstacle = *refusal.what() ? refusal.what() : "it has nothing to change"};
  }
}

}  // namespace clwhy::kernel
