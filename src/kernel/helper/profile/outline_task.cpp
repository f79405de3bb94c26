// The task "outline": an OutlineRequest under "outline" is answered with an OutlineReply.
#include "kernel/helper/check/parse.hpp"
#include "kernel/helper/profile/copy.hpp"
#include "kernel/helper/tasks.hpp"

namespace clwhy::kernel {

Json outline_task(const Source& source, const Json& message) {
  const auto request = message.at("outline").get<OutlineRequest>();
  check::Expansion expansion;
  OutlineReply reply;
  const auto write = [&](const clang::ASTContext& ast, const clang::FunctionDecl& kernel) {
    profile::Survey survey(ast, expansion, request, kernel);
    reply.text = request.what_if.kind ? profile::what_if_copy(survey, request.what_if)
                                      : profile::counting_copy(survey);
    reply.outline = std::move(survey.outline);
  };
  try {
    check::parse_kernel(source, request.linked, request.macros, request.kernel, expansion, write);
  } catch (const check::Refusal& refusal) {
    reply.obstacle = refusal.what();
  }
  reply.assumed.assign(expansion.assumed().begin(), expansion.assumed().end());
  return reply;
}

}  // namespace clwhy::kernel
