// The lines in which two texts differ.
#pragma once

#include <string>
#include <vector>

namespace clwhy::tune {

// Each line of either text, with its line end, and marked ' ', '-' or '+'.
using EditScript = std::vector<std::pair<char, std::string_view>>;
EditScript edit_script(std::string_view old_text, std::string_view new_text);

// A unified diff without the files' names.
std::string unified_hunks(std::string_view before, std::string_view after);

}  // namespace clwhy::tune
