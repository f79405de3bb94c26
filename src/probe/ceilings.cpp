#include "probe/ceilings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "os/paths.hpp"

namespace clwhy::probe {
namespace {

constexpr std::string_view line_start = "version=1\t";

struct Figure {
  std::string_view key;
  uint64_t Ceilings::*value;
  const char *label, *unit;  // no unit: nanoseconds
};
constexpr Figure figures[] = {
    {"bytes_per_second", &Ceilings::bytes_per_second, "Memory bandwidth", "B"},
    {"flops_per_second", &Ceilings::flops_per_second, "float, one dependent chain", "FLOP"},
    {"peak_flops_per_second", &Ceilings::peak_flops_per_second, "float, independent chains",
     "FLOP"},
    {"double_flops_per_second", &Ceilings::double_flops_per_second, "double", "FLOP"},
    {"integer_operations_per_second", &Ceilings::integer_operations_per_second, "int", "OP"},
    {"launch_latency_ns", &Ceilings::launch_latency_ns, "Launch latency", nullptr},
    {"round_trip_ns", &Ceilings::round_trip_ns, "Empty launch and wait", nullptr},
};

// Drivers pad names with spaces and NULs, and a field can hold neither tab nor newline.
std::string as_field(std::string text) {
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

bool read_number(std::string_view text, uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

std::string cache_path() {
  const std::string folder = os::cache_folder();
  return folder.empty() ? "" : folder + "/ceilings";
}

std::string three_digits(double value) {
  char text[32];
  snprintf(text, sizeof text, "%.*f", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value);
  return text;
}

}  // namespace

bool DeviceIdentity::matches(const DeviceIdentity& other) const {
  return as_field(name) == as_field(other.name) && as_field(driver) == as_field(other.driver) &&
         compute_units == other.compute_units;
}

std::string to_line(const Ceilings& ceilings) {
  std::string line = std::string(line_start) + "device=" + as_field(ceilings.device.name) +
                     "\tdriver=" + as_field(ceilings.device.driver) +
                     "\tcompute_units=" + std::to_string(ceilings.device.compute_units) +
                     "\tbusy_percent=" + std::to_string(ceilings.busy_percent) +
                     "\tkernels_skipped=" + std::to_string(ceilings.kernels_skipped);
  for (const Figure& figure : figures)
    line.append("\t").append(figure.key).append("=").append(std::to_string(ceilings.*figure.value));
  return line;
}

std::optional<Ceilings> parse_ceilings(std::string_view line) {
  if (!line.starts_with(line_start)) return std::nullopt;
  if (line.ends_with('\r')) line.remove_suffix(1);
  Ceilings ceilings;
  while (!line.empty()) {
    std::string_view value = take_until(line, '\t');
    const std::string_view key = take_until(value, '=');
    if (key == "device") ceilings.device.name = value;
    if (key == "driver") ceilings.device.driver = value;
    uint64_t* number = key == "compute_units" ? &ceilings.device.compute_units : nullptr;
    if (key == "busy_percent") number = &ceilings.busy_percent;
    if (key == "kernels_skipped") number = &ceilings.kernels_skipped;
    for (const Figure& figure : figures)
      if (key == figure.key) number = &(ceilings.*figure.value);
    if (number && !read_number(value, *number)) return std::nullopt;
  }
  if (!ceilings.bytes_per_second || !ceilings.flops_per_second) return std::nullopt;
  return ceilings;
}

std::optional<Ceilings> find_ceilings(const std::vector<std::string>& lines,
                                      const DeviceIdentity& device) {
  for (const std::string& line : lines)
    if (auto ceilings = parse_ceilings(line); ceilings && ceilings->device.matches(device))
      return ceilings;
  return std::nullopt;
}

std::vector<std::pair<std::string_view, uint64_t>> figures_of(const Ceilings& ceilings) {
  std::vector<std::pair<std::string_view, uint64_t>> all;
  for (const Figure& figure : figures) all.emplace_back(figure.key, ceilings.*figure.value);
  return all;
}

std::string rate_text(double per_second, std::string_view unit) {
  static constexpr const char* prefixes[] = {" ", " k", " M", " G", " T", " P"};
  size_t step = 0;
  for (; per_second >= 999.5 && step + 1 < std::size(prefixes); step++) per_second /= 1000;
  return three_digits(per_second).append(prefixes[step]).append(unit).append("/s");
}

std::vector<std::pair<std::string, std::string>> describe(const Ceilings& ceilings) {
  std::vector<std::pair<std::string, std::string>> rows;
  for (const Figure& figure : figures)
    if (const auto value = static_cast<double>(ceilings.*figure.value))
      rows.emplace_back(figure.label, figure.unit ? rate_text(value, figure.unit)
                                                  : three_digits(value / 1000) + " µs");
  if (ceilings.disturbed())
    rows.emplace_back("Too low, since other programs took",
                      std::to_string(ceilings.busy_percent) + "% of the processor");
  if (ceilings.kernels_skipped)
    rows.emplace_back("Perhaps too low, since time ran out for",
                      std::to_string(ceilings.kernels_skipped) + " of the probe's kernels");
  return rows;
}

std::vector<std::string> cached_lines() {
  // Some 200 devices, newest first.
  std::string content = os::read_file(cache_path(), size_t{64} << 10).value_or("");
  content.erase(content.rfind('\n') + 1);
  std::vector<std::string> lines;
  for (std::string_view rest = content; !rest.empty();)
    if (const std::string_view line = take_until(rest, '\n'); line.starts_with("version="))
      lines.emplace_back(line);
  return lines;
}

bool store_in_cache(const Ceilings& ceilings) {
  const std::string path = cache_path();
  if (path.empty()) return false;
  std::string content = to_line(ceilings) + '\n';
  for (const std::string& line : cached_lines())
    if (!find_ceilings({line}, ceilings.device)) content += line + '\n';
  return os::replace_file(path, content);
}

}  // namespace clwhy::probe
