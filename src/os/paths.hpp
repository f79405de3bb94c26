// Files by name, and the places where clwhy keeps its own. Without <filesystem>, which is large for
// a board.
#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.hpp"

namespace clwhy::os {

// Throws std::system_error, whose message is "WHAT: No such file or directory".
[[noreturn]] void fail(const std::string& what, int error = errno);

std::string real_path(const std::string& path);  // empty if there is no such file
std::string folder_of(const std::string& path);
std::string name_of(const std::string& path);
bool exists(const std::string& path);
bool is_regular_file(const std::string& path);
bool is_folder(const std::string& path);
bool is_same_file(const std::string& one, const std::string& other);
std::string find_on_path(const std::string& name);  // a program; empty if there is none

std::string program_at(const std::string& path);  // with the ending that a user may leave out

// The paths of a folder's entries, sorted, without hidden ones.
std::vector<std::string> list_folder(const std::string& folder);
bool make_folders(const std::string& path);  // new ones are private to the user

// Up to `most` bytes of a regular file.
std::optional<std::string> read_file(const std::string& path, size_t most = SIZE_MAX);
// Writes a file as a Draft, and the folders that it needs.
bool replace_file(const std::string& path, std::string_view bytes);

// A new file, private to the user, that takes the place of `target` only at commit(). Until then it
// has a hidden name in the same folder, and without a commit it is removed. A link stays a link.
class Draft {
 public:
  explicit Draft(const std::string& target);  // on failure, file() is empty and errno says why
  Draft(const Draft&) = delete;
  ~Draft();

  const File& file() const { return file_; }
  const std::string& path() const { return path_; }  // for a library that opens the file itself
  bool commit();

 private:
  std::string target_, path_;
  File file_;
};

// Notices if any process reads a file from now on, where the system can tell.
class ReadWatch {
 public:
  explicit ReadWatch(const std::string& path);
  bool has_seen_a_read() const;

 private:
  File events_;
};

using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;
Stream open_stream(const std::string& path);  // reads bytes, and lets others replace the file
Stream temporary_stream();                    // nothing is left of it, however we end
std::string temporary_folder();
// A path by which this process and its children open the stream's file, even if it has no name.
std::string path_of_stream(FILE* stream);

std::string environment_value(const char* name, const char* otherwise = "");  // unless empty

// A library or helper that is installed or built with this executable, such as `clwhy-kernel` or
// `libclwhy-recorder.so`. Empty if it is missing.
std::string find_own_file(const std::string& name);
// clwhy's folder in the user's cache, which may not exist yet. Empty if the user has no home.
std::string cache_folder();
// A folder for small files that must last until the machine restarts, which no other user can
// touch. Empty if none can be made.
std::string private_runtime_folder();
bool make_link(const std::string& target, const std::string& link);

}  // namespace clwhy::os
