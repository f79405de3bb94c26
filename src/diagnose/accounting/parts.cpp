#include <algorithm>
#include <numeric>

#include "diagnose/accounting/accounting.hpp"

namespace clwhy::diagnose {

std::string_view key_of(Part part) {
  static constexpr std::string_view keys[part_count] = {
      "host",      "startup", "build",   "launch_compile", "allocation",
      "transfers", "kernels", "latency", "recorder",       "unknown"};
  return keys[static_cast<size_t>(part)];
}

std::string_view label_of(Part part) {
  static constexpr std::string_view labels[part_count] = {
      "host code",        "start-up",  "building", "compiling at launch",
      "allocation",       "transfers", "kernels",  "launch and sync latency",
      "clwhy's own work", "unknown"};
  return labels[static_cast<size_t>(part)];
}

model::Duration Parts::total() const {
  return std::accumulate(times_.begin(), times_.end(), model::Duration{});
}

Parts& Parts::operator+=(const Parts& other) {
  for (const Part part : all_parts) (*this)[part] += other[part];
  return *this;
}

Part Parts::largest() const {
  return all_parts[std::max_element(times_.begin(), times_.end()) - times_.begin()];
}

std::vector<Part> Parts::ranked() const {
  std::vector<Part> parts;
  for (const Part part : all_parts)
    if ((*this)[part].count() > 0) parts.push_back(part);
  std::stable_sort(parts.begin(), parts.end(),
                   [&](Part a, Part b) { return (*this)[a] > (*this)[b]; });
  return parts;
}

}  // namespace clwhy::diagnose
