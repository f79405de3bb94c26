// The task "twin": a TwinRequest under "twin" is answered with a Twin.
#include "kernel/helper/check/parse.hpp"
#include "kernel/helper/check/rewriter.hpp"
#include "kernel/helper/tasks.hpp"

namespace clwhy::kernel {

Json twin_task(const Source& source, const Json& message) {
  const auto request = message.at("twin").get<TwinRequest>();
  const bool assumes_finite = source.options.find("-cl-fast-relaxed-math") != std::string::npos ||
                              source.options.find("-cl-finite-math-only") != std::string::npos;
  check::Expansion expansion;
  Twin twin;
  try {
    check::parse_kernel(
        source, request.linked, request.macros, request.kernel, expansion,
        [&](const clang::ASTContext& ast, const clang::FunctionDecl& kernel) {
          twin = check::Rewriter(ast, expansion, request, kernel, assumes_finite).run();
        });
  } catch (const check::Refusal& refusal) {
    twin.obstacle = refusal.what();
  }
  twin.assumed.assign(expansion.assumed().begin(), expansion.assumed().end());
  return twin;
}

}  // namespace clwhy::kernel
