// Does with a trace all that the commands do, short of running its kernels.
#pragma once

#include <string_view>

namespace clwhy::fuzz {

// Returns if the trace was handled or refused as bad input. Throws for a broken promise.
void consume(std::string_view trace);

}  // namespace clwhy::fuzz
