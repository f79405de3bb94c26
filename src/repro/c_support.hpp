// The helpers that a reproducer's C calls.
#pragma once

#include <string>
#include <string_view>

namespace clwhy::repro {

// The text of support.h, with only the helpers that `program` names.
std::string support_header(std::string_view program);

extern const std::string_view repro_cmake_lists;

}  // namespace clwhy::repro
