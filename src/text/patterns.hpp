// Matching of names and paths.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clwhy::text {

// The rest of a path that lies in the folder. Both are as uniform_path() gives them.
std::optional<std::string> path_below(std::string_view folder, std::string_view path);

// `*` stands for any text, `?` for one byte, and `**/` for any number of folders.
bool fits_pattern(std::string_view text, std::string_view pattern);

}  // namespace clwhy::text
