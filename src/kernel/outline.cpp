#include "kernel/outline.hpp"

#include "kernel/client.hpp"

namespace clwhy::kernel {

OutlineReply ask_outline(const Source& source, const OutlineRequest& request) {
  return ask_helper("outline", source, {{"outline", request}}).get<OutlineReply>();
}

}  // namespace clwhy::kernel
