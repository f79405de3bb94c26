#include "record/collect/injection.hpp"

#include <sys/stat.h>

#include "record/collect/failure.hpp"
#include "record/collect/files.hpp"
#include "record/drain/pool.hpp"

namespace clwhy::collect {
namespace {

constexpr char recorder_name[] = "libclwhy-recorder.so";

std::string locate_recorder() {
  if (const std::string chosen = environment_value("CLWHY_RECORDER"); !chosen.empty()) {
    if (!is_regular_file(chosen))
      throw std::runtime_error("CLWHY_RECORDER names " + chosen + ", which is not a file");
    return real_path(chosen);
  }
  const std::string home = folder_of(real_path("/proc/self/exe"));
  for (const char* folder : {".", CLWHY_RECORDER_FOLDER, "../lib"})
    if (const std::string path = home + "/" + folder + "/" + recorder_name; is_regular_file(path))
      return real_path(path);
  throw std::runtime_error("cannot find " + std::string(recorder_name) + " in " + home + " or " +
                           home + "/" CLWHY_RECORDER_FOLDER "; reinstall clwhy");
}

// The link stays, since children may be started after we are gone.
std::string link_by_plain_path(const std::string& recorder) {
  for (const char* parent : {"/tmp", "/dev/shm"}) {
    const std::string folder = parent + ("/clwhy-" + std::to_string(geteuid()));
    mkdir(folder.c_str(), 0700);
    struct stat status {};
    const bool is_ours_alone = lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
                               status.st_uid == geteuid() && !(status.st_mode & 077);
    std::string link = folder + "/" +
                       std::to_string(trace::crc32_of(recorder.data(), recorder.size())) + "-" +
                       recorder_name;
    if (is_ours_alone && (symlink(recorder.c_str(), link.c_str()) == 0 || errno == EEXIST) &&
        real_path(link) == recorder)
      return link;
  }
  throw std::runtime_error("LD_PRELOAD cannot hold the path " + recorder +
                           ", and no link to it could be made in /tmp; move clwhy to a path "
                           "without spaces or colons");
}

// Leaves out the recorder of an enclosing `clwhy run`, which would count every call again.
std::string users_libraries(const char* variable, std::string_view separators) {
  std::string kept;
  for (const std::string& library : split_at(environment_value(variable), separators))
    if (!library.empty() && !library.ends_with(recorder_name))
      kept += (kept.empty() ? "" : ":") + library;
  return kept;
}

std::string colon_joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

}  // namespace

std::string find_recorder() {
  const std::string recorder = locate_recorder();
  return recorder.find_first_of(" :$") == std::string::npos ? recorder
                                                            : link_by_plain_path(recorder);
}

std::vector<std::string> recording_environment(const std::string& recorder, const char* pool_path) {
  // The first preload and the last layer are nearest to the program.
  std::vector<std::string> entries = {
      "LD_PRELOAD=" + colon_joined(recorder, users_libraries("LD_PRELOAD", " :")),
      "OPENCL_LAYERS=" + colon_joined(users_libraries("OPENCL_LAYERS", ":"), recorder),
      // AddressSanitizer would refuse to start behind any preload.
      "ASAN_OPTIONS=" + colon_joined("verify_asan_link_order=0", environment_value("ASAN_OPTIONS")),
      std::string(trace::pool_variable) + "=" + pool_path};
  const size_t ours = entries.size();
  for (char** entry = environ; *entry; entry++) {
    const std::string_view name(*entry, strcspn(*entry, "=") + 1);
    bool is_replaced = false;
    for (size_t i = 0; i < ours; i++) is_replaced |= entries[i].starts_with(name);
    if (!is_replaced) entries.emplace_back(*entry);
  }
  return entries;
}

}  // namespace clwhy::collect
