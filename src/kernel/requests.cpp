// The helper's tasks with their types, so that their JSON is compiled once.
#include "kernel/client.hpp"
#include "kernel/outline.hpp"
#include "kernel/protocol.hpp"
#include "kernel/rewrite.hpp"

namespace clwhy::kernel {

Twin ask_twin(const Source& source, const TwinRequest& request) {
  return ask_helper("twin", source, {{"twin", request}}).get<Twin>();
}

OutlineReply ask_outline(const Source& source, const OutlineRequest& request) {
  return ask_helper("outline", source, {{"outline", request}}).get<OutlineReply>();
}

Rewritten ask_rewrite(const Source& source, const RewriteRequest& request) {
  return ask_helper("rewrite", source, {{"rewrite", request}}).get<Rewritten>();
}

}  // namespace clwhy::kernel
