#include "os/paths.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "os/process.hpp"

namespace clwhy::os {

using Kind = FileStatus::Kind;

void fail(const std::string& what, int error) {
  throw std::system_error(error, std::generic_category(), what);
}

std::string real_path(const std::string& path) {
  Path real;
  return resolve_path(path.c_str(), real) ? real : "";
}

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }
bool exists(const std::string& path) { return status_of(path.c_str()).kind != Kind::missing; }
bool is_folder(const std::string& path) { return status_of(path.c_str()).kind == Kind::folder; }
bool is_regular_file(const std::string& path) {
  return status_of(path.c_str()).kind == Kind::regular;
}

bool is_same_file(const std::string& one, const std::string& other) {
  return exists(one) && status_of(one.c_str()).id == status_of(other.c_str()).id;
}

std::string find_on_path(const std::string& name) {
  Path found;
  return find_on_path(name.c_str(), found) ? found : "";
}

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

std::optional<std::string> read_file(const std::string& path, size_t most) {
  const File file = is_regular_file(path) ? File::open(path.c_str(), File::Mode::read) : File();
  if (!file) return std::nullopt;
  std::string bytes(std::min<uint64_t>(file.size(), most), '\0');
  bytes.resize(file.read(bytes));
  return bytes;
}

bool replace_file(const std::string& path, std::string_view bytes) {
  make_folders(folder_of(path));
  Draft draft(path);
  return draft.file() && draft.file().write(bytes) && draft.commit();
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

Draft::~Draft() {
  if (!path_.empty()) unlink(path_.c_str());
}

bool Draft::commit() {
  if (rename(path_.c_str(), target_.c_str()) != 0) return false;
  path_.clear();
  return true;
}

ReadWatch::ReadWatch(const std::string& path) : events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  // Opening counts, since a file that is mapped is never read.
  inotify_add_watch(events_.descriptor(), path.c_str(), IN_OPEN | IN_ACCESS);
}

bool ReadWatch::has_seen_a_read() const {
  inotify_event event;
  return read(events_.descriptor(), &event, sizeof event) > 0 && event.mask & (IN_OPEN | IN_ACCESS);
}

std::string path_of_stream(FILE* stream) {
  return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fileno(stream));
}

std::string environment_value(const char* name, const char* otherwise) {
  const char* value = getenv(name);
  return value && *value ? value : otherwise;
}

std::string find_own_file(const std::string& name) {
  const std::string home = folder_of(real_path(own_executable()));
  // As installed, and then as built, where the tests' programs lie beside bin/ and lib/.
  for (const char* folder : {".", CLWHY_PRIVATE_FOLDER, "../lib/clwhy", "../lib", "../bin"})
    if (const std::string path = home + "/" + folder + "/" + name; is_regular_file(path))
      return real_path(path);
  return "";
}

std::string cache_folder() {
  const std::string cache = environment_value("XDG_CACHE_HOME"), home = environment_value("HOME");
  if (!cache.empty()) return cache + "/clwhy";
  return home.empty() ? "" : home + "/.cache/clwhy";
}

std::string private_runtime_folder() {
  for (const char* parent : {"/tmp", "/dev/shm"}) {
    std::string folder = parent + ("/clwhy-" + std::to_string(geteuid()));
    mkdir(folder.c_str(), 0700);
    const FileStatus status = status_of(folder.c_str(), false);
    if (status.kind == Kind::folder && status.is_mine && status.is_private) return folder;
  }
  return "";
}

bool make_link(const std::string& target, const std::string& link) {
  return symlink(target.c_str(), link.c_str()) == 0;
}

}  // namespace clwhy::os
