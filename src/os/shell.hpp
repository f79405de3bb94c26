// Command lines, as users of this system type them.
#pragma once

#include <string>
#include <string_view>

namespace clwhy::os {

std::string quoted_for_shell(std::string_view word);  // unchanged if it needs no quotes

}  // namespace clwhy::os
