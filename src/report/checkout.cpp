#include "report/checkout.hpp"

#include <fmt/core.h>

#include "os/paths.hpp"
#include "text/paths.hpp"
#include "text/patterns.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

constexpr size_t largest_source_file = 16 << 20;

// Without blanks, in UTF-16.
void append_hashed_units(std::u16string& units, std::string_view line) {
  for (size_t at = 0; at < line.size();) {
    const auto lead = static_cast<uint8_t>(line[at++]);
    int more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : lead >= 0xC0 ? 1 : 0;
    uint32_t point = more ? lead & 0x3FU >> more : lead;
    for (; more && at < line.size() && (line[at] & 0xC0) == 0x80; more--)
      point = point << 6 | (line[at++] & 0x3F);
    if (more || (lead & 0xC0) == 0x80) point = 0xFFFD;
    if (point > 0xFFFF) units += static_cast<char16_t>(0xD7C0 + (point >> 10));
    if (point != ' ' && point != '\t')
      units += static_cast<char16_t>(point > 0xFFFF ? 0xDC00 | (point & 0x3FF) : point);
  }
}

}  // namespace

Checkout::Checkout(std::string root, std::string run_folder)
    : root_(std::move(root)), run_folder_(std::move(run_folder)) {}

std::string Checkout::whole_path(const std::string& recorded) const {
  return text::uniform_path(recorded, run_folder_);
}

std::optional<std::string> Checkout::find(const std::string& recorded) const {
  if (recorded.empty() || recorded.starts_with('<')) return std::nullopt;
  const std::string path = whole_path(recorded);
  if (os::is_regular_file(text::native_path(path))) {
    if (auto below = text::path_below(root_, path)) return below;
    if (auto below =
            text::path_below(root_, text::uniform_path(os::real_path(text::native_path(path)))))
      return below;
    // Unless the run was in another copy of the checkout, the file is somebody else's.
    if (text::path_below(root_, whole_path("x")) || !text::path_below(whole_path("."), path))
      return std::nullopt;
  }
  // A run in this checkout with a file outside it: that is a library's, which was built elsewhere.
  if (text::path_below(root_, whole_path("x")) && !text::path_below(root_, path))
    return std::nullopt;
  // It was built or run in another place, such as a container.
  for (size_t at = 0; at != std::string::npos; at = path.find('/', at + 1))
    if (std::string tail = path.substr(at + (path[at] == '/'));
        !tail.starts_with("../") && os::is_regular_file(text::native_path(tail, root_)))
      return tail;
  return std::nullopt;
}

const std::vector<std::string>& Checkout::lines_of(const std::string& file) {
  const auto [found, is_new] = files_.try_emplace(file);
  if (!is_new) return found->second;
  const std::string text =
      os::read_file(text::native_path(file, root_), largest_source_file).value_or("");
  for (size_t at = 0, end = 0; end != std::string::npos;) {
    end = text.find_first_of("\r\n", at);
    found->second.push_back(text.substr(at, end - at));
    at = end + (end != std::string::npos && text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return found->second;
}

std::string Checkout::line_text(const std::string& file, size_t line) {
  const std::vector<std::string>& lines = lines_of(file);
  return line && line <= lines.size() ? lines[line - 1] : "";
}

size_t Checkout::find_kernel_line(const std::string& file, const std::string& kernel,
                                  const std::string& text) {
  const std::string_view wanted = text::trim(text);
  std::vector<size_t> anywhere, in_kernel;
  bool is_in_kernel = false;
  for (size_t number = 0; const std::string& line : lines_of(file)) {
    number++;
    if (line.find("kernel ") != std::string::npos || line.find("void ") != std::string::npos)
      is_in_kernel = line.find(" " + kernel + "(") != std::string::npos ||
                     line.find(" " + kernel + " (") != std::string::npos;
    if (wanted.empty() || line.find(wanted) == std::string::npos) continue;
    anywhere.push_back(number);
    if (is_in_kernel) in_kernel.push_back(number);
  }
  return anywhere.size() == 1 ? anywhere[0] : in_kernel.size() == 1 ? in_kernel[0] : 0;
}

// A polynomial over the 100 characters from the line's start, and which of its equals it is.
std::string Checkout::line_hash(const std::string& file, size_t line) {
  constexpr size_t length = 100, base = 37;
  const std::vector<std::string>& lines = lines_of(file);
  if (!line || line > lines.size()) return "";
  std::u16string units;
  std::vector<size_t> starts;
  for (size_t i = 0; i < std::min(lines.size(), line + length); i++) {
    starts.push_back(units.size());
    append_hashed_units(units, lines[i]);
    units += i + 1 < lines.size() ? u'\n' : u'\xFFFF';
  }
  units.append(length, 0);
  const auto from_line = [&](size_t i) {
    return std::u16string_view(units).substr(starts[i], length);
  };
  uint64_t hash = 0, equals = 0;
  for (const char16_t unit : from_line(line - 1)) hash = hash * base + unit;
  for (size_t i = 0; i < line; i++) equals += from_line(i) == from_line(line - 1);
  return fmt::format("{:x}:{}", hash, equals);
}

}  // namespace clwhy::report
