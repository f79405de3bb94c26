// An entry is the line "clwhy-cache 1 KEY_BYTES CHECKSUM", the key, and then the value.

#include "launch/disk_cache.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <random>
#include <tuple>
#include <vector>

#include "launch/driver.hpp"
#include "launch/system.hpp"

namespace clwhy::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t shelf_limit = 256 << 20;

std::string entry_header(const std::string& key, std::string_view value) {
  return "clwhy-cache 1 " + std::to_string(key.size()) + " " + fingerprint(value) + "\n";
}

// Removes the oldest files beyond the limit.
void trim_shelf(const fs::path& shelf) {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::uintmax_t total = 0;
  std::error_code error;
  for (fs::directory_iterator at(shelf, error), end; !error && at != end; at.increment(error)) {
    std::error_code gone;
    const std::uintmax_t size = at->file_size(gone);
    if (gone || to_utf8(at->path().filename()).find(".entry") != 16) continue;
    files.emplace_back(at->last_write_time(gone), size, at->path());
    total += size;
  }
  std::sort(files.begin(), files.end());
  for (const auto& [time, size, path] : files) {
    if (total <= shelf_limit) break;
    fs::remove(path, error);
    total -= size;
  }
}

}  // namespace

std::string fingerprint(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  char digits[17];
  std::snprintf(digits, sizeof digits, "%016" PRIx64, hash);
  return digits;
}

std::optional<std::string> read_file(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  // The size is the open file's, since another process may put a new one in its place.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const auto size = static_cast<std::uintmax_t>(file.tellg());
  if (!file.seekg(0) || size > shelf_limit) return std::nullopt;
  std::string bytes(static_cast<std::size_t>(size), '\0');
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) return std::nullopt;
  return bytes;
}

DiskCache DiskCache::from_environment() {
  constexpr std::pair<const char*, const char*> places[] = {{"CLWHY_CACHE_DIR", ""},
                                                            {"XDG_CACHE_HOME", "/clwhy"},
                                                            {"HOME", "/.cache/clwhy"},
                                                            {"LOCALAPPDATA", "/clwhy"}};
  for (const auto& [variable, below] : places) {
    fs::path folder = path_from_environment(variable);
    if (folder.empty()) continue;
    return DiskCache(normalized(to_utf8(folder)) == "off" ? fs::path() : folder += below);
  }
  return DiskCache("");
}

std::optional<std::string> DiskCache::load(std::string_view shelf, const std::string& key) const {
  if (!enabled()) return std::nullopt;
  const auto entry = read_file(folder_ / shelf / (fingerprint(key) + ".entry"));
  const std::size_t value_start = entry_header(key, "").size() + key.size();
  if (!entry || entry->size() < value_start) return std::nullopt;
  std::string value = entry->substr(value_start);
  if (entry->compare(0, value_start, entry_header(key, value) + key) != 0) return std::nullopt;
  return value;
}

void DiskCache::store(std::string_view shelf, const std::string& key,
                      std::string_view value) const {
  if (!enabled()) return;
  const fs::path folder = folder_ / shelf;
  const fs::path target = folder / (fingerprint(key) + ".entry");
  std::error_code error;
  fs::create_directories(folder, error);
  // Renaming is atomic, so other processes see a whole entry or none.
  const fs::path draft = fs::path(target) += "." + std::to_string(std::random_device()());
  std::ofstream file(draft, std::ios::binary);
  file << entry_header(key, value) << key << value;
  file.close();
  if (file) fs::rename(draft, target, error);
  fs::remove(draft, error);
  trim_shelf(folder);
}

}  // namespace clwhy::detail
