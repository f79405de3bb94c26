#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace clwhy::detail {

/// 64-bit FNV-1a, as 16 hexadecimal digits. It names files and finds damage; keys are compared
/// whole.
std::string fingerprint(std::string_view bytes);

/// Values by key, one file each, shared between processes. It never throws: whatever is damaged,
/// foreign or unreadable is a miss, and a write that fails is dropped.
class DiskCache {
 public:
  /// In CLWHY_CACHE_DIR, or else the user's cache folder. "off" disables it.
  static DiskCache from_environment();
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  bool enabled() const { return !folder_.empty(); }
  std::optional<std::string> load(std::string_view shelf, const std::string& key) const;
  void store(std::string_view shelf, const std::string& key, std::string_view value) const;

 private:
  std::filesystem::path folder_;
};

/// The whole of a regular file.
std::optional<std::string> read_file(const std::filesystem::path& path);

}  // namespace clwhy::detail
