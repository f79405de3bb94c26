// The recorder's side of the bridge.
#pragma once

#include <string_view>

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder::checker {

// Whether the process was started under `clwhy check`.
[[gnu::visibility("hidden")]] extern constinit bool is_wanted;

// Stands for forward_special. The first call loads the checker.
uint64_t forward(Call& call);
void add_header(uint64_t program, std::string_view path, std::string_view contents);

}  // namespace clwhy::recorder::checker
