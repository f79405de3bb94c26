// Under `clwhy run --apply`, a tuned kernel takes the place of a twin.
#pragma once

#include "check/call.hpp"

namespace clwhy::check::apply {

// Makes the call. A launch that no tuning is valid for runs as it is, and the trace says why.
void make_call(Call& call);

}  // namespace clwhy::check::apply
