#include "os/paths.hpp"

#include <fcntl.h>
#include <io.h>

#include <algorithm>

#include "os/clock.hpp"
#include "os/windows/spawn.hpp"

namespace clwhy::os {
namespace {

Stream stream_of(File file, int flags, const char* mode) {
  const int descriptor = file ? _open_osfhandle(file.release(), flags | _O_BINARY) : -1;
  return {descriptor < 0 ? nullptr : _fdopen(descriptor, mode), fclose};
}

}  // namespace

std::string name_of(const std::string& path) { return path.substr(path.find_last_of("/\\:") + 1); }

std::string folder_of(const std::string& path) {
  std::string folder = path.substr(0, path.size() - name_of(path).size());
  if (folder.size() > 1 && !folder.ends_with(':') && folder.end()[-2] != ':') folder.pop_back();
  return folder.empty() ? "." : folder;
}

std::string program_at(const std::string& path) {
  const std::string found = find_on_path(path);
  return found.empty() ? path : found;
}

std::vector<std::string> list_folder(const std::string& folder) {
  std::vector<std::string> paths;
  WIN32_FIND_DATAW entry;
  const HANDLE listing =
      folder.empty() ? INVALID_HANDLE_VALUE : FindFirstFileW(Wide(folder + "\\*"), &entry);
  if (listing == INVALID_HANDLE_VALUE) return paths;
  for (bool more = true; more; more = FindNextFileW(listing, &entry))
    if (entry.cFileName[0] != '.') paths.push_back(folder + "\\" + narrowed(entry.cFileName));
  FindClose(listing);
  std::ranges::sort(paths);
  return paths;
}

bool make_folders(const std::string& path) {
  for (size_t slash = 0; slash != std::string::npos;)
    CreateDirectoryW(Wide(path.substr(0, slash = path.find_first_of("/\\", slash + 1))), nullptr);
  return is_folder(path);
}

Draft::Draft(const std::string& target) : target_(target) {
  if (!may(Access::write, target_.c_str()) && errno != ENOENT) return;
  if (status_of(target.c_str(), false).id != status_of(target.c_str()).id)
    if (const File linked = File::open(target.c_str(), File::Mode::write))
      target_ = path_of(handle_of(linked));
  std::string name = target_.substr(0, target_.size() - name_of(target_).size()) + ".clwhy-" +
                     std::to_string(GetCurrentProcessId()) + "-" + std::to_string(monotonic_ns());
  file_ = File::open(name.c_str(), File::Mode::create_new);
  if (file_) path_ = std::move(name);
}

ReadWatch::ReadWatch(const std::string& /*path*/) {}
bool ReadWatch::has_seen_a_read() const { return false; }

Stream open_stream(const std::string& path) {
  return stream_of(File::open(path.c_str(), File::Mode::read), _O_RDONLY, "rb");
}

Stream temporary_stream() { return stream_of(temporary_file(), _O_RDWR, "w+b"); }

std::string temporary_folder() {
  wchar_t folder[MAX_PATH + 1];
  return folder_of(narrowed({folder, GetTempPathW(std::size(folder), folder)}));
}

std::string path_of_stream(FILE* stream) {
  return path_of(reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))));
}

std::string cache_folder() {
  const std::string parent =
      environment_value("XDG_CACHE_HOME", environment_value("LOCALAPPDATA").c_str());
  return parent.empty() ? "" : parent + "\\clwhy";
}

}  // namespace clwhy::os
