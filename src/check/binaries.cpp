#include "check/binaries.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "kernel/protocol.hpp"
#include "os/paths.hpp"

namespace clwhy::check {
namespace {

// The number is the format's version.
std::string path_for_binary(std::string_view binary) {
  const std::string folder = os::cache_folder();
  const XXH128_hash_t hash = XXH3_128bits(binary.data(), binary.size());
  return folder + "/sources-1/" + std::to_string(hash.high64) + "-" + std::to_string(hash.low64);
}

// For a process without a cache folder that it may write.
struct UnsavedSources {
  std::mutex mutex;
  std::map<std::string, std::string> by_path;
};
UnsavedSources& unsaved_sources() {
  static auto* sources = new UnsavedSources;
  return *sources;
}

}  // namespace

void remember_source(std::string_view binary, const Code& code) {
  const std::string path = path_for_binary(binary);
  std::string bytes =
      kernel::encode_message({{"units", code.units}, {"link_options", code.link_options}});
  if (!os::cache_folder().empty() && os::replace_file(path, bytes)) return;
  const std::lock_guard lock(unsaved_sources().mutex);
  unsaved_sources().by_path[path] = std::move(bytes);
}

void recall_source(std::string_view binary, Code& code) {
  const std::string path = path_for_binary(binary);
  std::optional<std::string> bytes = os::read_file(path);
  if (const std::lock_guard lock(unsaved_sources().mutex); unsaved_sources().by_path.contains(path))
    bytes = unsaved_sources().by_path[path];
  const kernel::Json kept = kernel::try_decode_message(bytes.value_or(""));
  if (!kept.is_object()) return;
  code.link_options = kept.at("link_options");
  code.units = kept.at("units").get<std::vector<kernel::Source>>();
}

}  // namespace clwhy::check
