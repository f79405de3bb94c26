#include "text/patterns.hpp"

#include <vector>

#include "text/paths.hpp"
#include "text/words.hpp"

namespace clwhy::text {

std::optional<std::string> path_below(std::string_view folder, std::string_view path) {
  if (folder.ends_with('/')) folder.remove_suffix(1);
  if (path.size() <= folder.size() || path[folder.size()] != '/') return std::nullopt;
  const std::string_view start = path.substr(0, folder.size());
  if (is_windows_path(path) ? lower_case(start) != lower_case(folder) : start != folder)
    return std::nullopt;
  return std::string(path.substr(folder.size() + 1));
}

bool fits_pattern(std::string_view text, std::string_view pattern) {
  // For each length: whether the pattern so far fits that much of the text.
  std::vector<char> fits(text.size() + 1);
  fits[0] = true;
  while (!pattern.empty()) {
    const bool is_folders = pattern.starts_with("**/");
    if (pattern[0] == '*') {
      bool fits_less = false;
      for (size_t length = 0; length <= text.size(); length++) {
        const bool grows = fits_less && (!is_folders || text[length - 1] == '/');
        fits_less = fits_less || fits[length];
        fits[length] = fits[length] || grows;
      }
    } else {
      for (size_t length = text.size(); length > 0; length--)
        fits[length] = fits[length - 1] && (pattern[0] == '?' || pattern[0] == text[length - 1]);
      fits[0] = false;
    }
    pattern.remove_prefix(is_folders ? 3 : 1);
  }
  return fits.back();
}

}  // namespace clwhy::text
