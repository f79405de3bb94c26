#include "os/paths.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "os/linux/c_library.hpp"
#include "os/process.hpp"

namespace clwhy::os {

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }
std::vector<std::string> list_folder(const std::string& folder) {
  std::vector<std::string> paths;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr)
    if (entry->d_name[0] != '.') paths.push_back(folder + "/" + entry->d_name);
  std::sort(paths.begin(), paths.end());
  return paths;
}

bool make_folders(const std::string& path) {
  for (size_t slash = 0; slash != std::string::npos;)
    mkdir(path.substr(0, slash = path.find('/', slash + 1)).c_str(), 0700);
  return is_folder(path);
}

Draft::Draft(const std::string& target) : target_(target) {
  Path link;
  for (ssize_t size, left = 40;
       left-- && (size = readlink(target_.c_str(), link, sizeof link)) > 0;)
    target_ = (*link == '/' ? "" : folder_of(target_) + "/") + std::string(link, size);
  if (!may(Access::write, target_.c_str()) && errno != ENOENT) return;
  std::string name = folder_of(target_) + "/.clwhy-XXXXXX";
  file_ = File(mkostemp(name.data(), O_CLOEXEC));
  if (file_) path_ = std::move(name);
}

ReadWatch::ReadWatch(const std::string& path) : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  // Opening counts, since a file that is mapped is never read.
  inotify_add_watch(events_.descriptor(), path.c_str(), IN_OPEN | IN_ACCESS);
}

bool ReadWatch::has_seen_a_read() const {
  inotify_event event;
  return read(events_.descriptor(), &event, sizeof event) > 0 && event.mask & (IN_OPEN | IN_ACCESS);
}

Stream open_stream(const std::string& path) { return {fopen(path.c_str(), "rbe"), fclose}; }
Stream temporary_stream() { return {tmpfile(), fclose}; }
std::string temporary_folder() { return environment_value("TMPDIR", "/tmp"); }
std::string program_at(const std::string& path) { return path; }

std::string path_of_stream(FILE* stream) {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fileno(stream));
}

std::string cache_folder() {
  const std::string cache = environment_value("XDG_CACHE_HOME"), home = environment_value("HOME");
  if (!cache.empty()) return cache + "/clwhy";
  // The home of Android's shell cannot be written to.
  if (c_library() == CLibrary::bionic && !may(Access::write, home.c_str()))
    return "/data/local/tmp/.clwhy/cache";
  return home.empty() ? "" : home + "/.cache/clwhy";
}

std::string private_runtime_folder() {
  for (const char* parent : {"/tmp", "/dev/shm"}) {
    std::string folder = parent + ("/clwhy-" + std::to_string(geteuid()));
    mkdir(folder.c_str(), 0700);
    const FileStatus status = status_of(folder.c_str(), false);
    if (status.kind == FileStatus::Kind::folder && status.is_mine && status.is_private)
      return folder;
  }
  return "";
}

bool make_link(const std::string& target, const std::string& link) {
  return symlink(target.c_str(), link.c_str()) == 0;
}

}  // namespace clwhy::os
