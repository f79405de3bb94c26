// What the helper can be asked. Each task gets the request and its source, and gives the reply.
#pragma once

#include "kernel/protocol.hpp"

namespace clwhy::kernel {

Json facts_task(const Source& source, const Json& request);
Json rewrite_task(const Source& source, const Json& request);
Json outline_task(const Source& source, const Json& request);
Json twin_task(const Source& source, const Json& request);

}  // namespace clwhy::kernel
