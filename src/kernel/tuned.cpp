#include "kernel/tuned.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>

namespace clwhy::kernel {
namespace {

bool share_bytes(const Launch::Argument& one, const Launch::Argument& other) {
  if (!one.memory || !other.memory) return false;
  if (std::max(one.memory, other.memory) == Launch::Argument::unknown_memory) return true;
  return one.memory == other.memory && one.begin < other.begin + other.size &&
         other.begin < one.begin + one.size;
}

bool holds_for_arguments(const Condition& condition, const Launch& launch) {
  using Kind = Condition::Kind;
  const std::vector<uint32_t>& of = condition.of;
  if (std::ranges::max(of) >= launch.arguments.size()) return false;
  const Launch::Argument &first = launch.arguments[of[0]], &last = launch.arguments[of.back()];
  if (condition.kind == Kind::argument_is) return first.value == condition.value;
  if (condition.kind == Kind::separate)
    return std::none_of(of.begin() + 1, of.end(), [&](uint32_t other) {
      return share_bytes(first, launch.arguments[other]);
    });
  if (first.memory == Launch::Argument::unknown_memory) return false;
  if (condition.kind == Kind::bytes_at_most) return !first.pointer && first.size <= condition.value;
  return first.memory == last.memory && first.begin + first.pointer == last.begin + last.pointer;
}

}  // namespace

uint64_t scalar_value(std::string_view bytes) {
  uint64_t value = 0;
  if (bytes.size() > sizeof value) return XXH3_64bits(bytes.data(), bytes.size());
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

bool Condition::holds(const Launch& launch) const {
  const Range& range = launch.range;
  if (kind == Kind::dimensions) return range.dimensions == value;
  if (kind == Kind::unknown || of.empty()) return false;
  if (kind < Kind::dimensions) return holds_for_arguments(*this, launch);
  if (of[0] >= range.global.size()) return false;
  const uint64_t global = range.global[of[0]];
  switch (kind) {
    case Kind::offset_is: return range.offset[of[0]] == value;
    case Kind::global_is: return global == value;
    case Kind::global_multiple: return value && global % value == 0;
    case Kind::global_at_most: return global <= value;
    default: return (range.local ? (*range.local)[of[0]] : 0) == value;
  }
}

Range LaunchChange::applied_to(const Range& range) const {
  Range changed{.dimensions = range.dimensions, .local = local};
  for (uint32_t d = 0; d < range.dimensions; d++) {
    const uint32_t from = order[d];
    const uint64_t group = guarded[from] && local ? (*local)[d] : 1, step = group * divisor[from];
    changed.global[d] = (range.global[from] + step - 1) / step * group;
    changed.offset[d] = range.offset[from];
  }
  return changed;
}

std::vector<uint32_t> LaunchChange::further_arguments(const Range& range) const {
  std::vector<uint32_t> values;
  for (size_t d = 0; d < guarded.size(); d++)
    if (guarded[d]) values.push_back(static_cast<uint32_t>(range.global[d]));
  return values;
}

const Condition* Tuned::broken_by(const Launch& launch) const {
  for (const Condition& condition : conditions)
    if (!condition.holds(launch)) return &condition;
  return nullptr;
}

std::vector<Range> Tuned::ranges_for(const Range& range) const {
  if (ranges.size() > 1) return ranges;
  return {change.applied_to(ranges.empty() ? range : ranges[0])};
}

std::vector<uint32_t> Tuned::further_arguments(const Range& range) const {
  return change.further_arguments(ranges.empty() ? range : ranges[0]);
}

std::string fingerprint(const Source& source) {
  std::vector<std::string> parts;
  for (const Header& header : source.headers) parts.push_back(header.contents);
  std::ranges::sort(parts);
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  // Programs often count a final NUL, or more, into the length.
  std::string text = source.text.substr(0, source.text.find_last_not_of('\0') + 1);
  // PyOpenCL adds a last line with a random name.
  if (const size_t line = text.rfind("\n\n__constant int pyopencl_defeat_cache_");
      line != text.npos && text.find('\n', line + 2) == text.npos)
    text.resize(line);
  parts.push_back(std::move(text));
  for (const std::string& option : split_options(source.options)) parts.push_back(option);
  XXH128_hash_t hash{};
  for (const std::string& part : parts)
    hash = XXH3_128bits_withSeed(part.data(), part.size(), hash.low64 + hash.high64);
  return std::to_string(hash.high64) + "-" + std::to_string(hash.low64);
}

}  // namespace clwhy::kernel
