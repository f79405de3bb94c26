// What is the same on every system.
#include "os/paths.hpp"

#include <algorithm>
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

Draft::~Draft() {
  if (!path_.empty()) remove_file(path_.c_str());
}

bool Draft::commit() {
  if (!move_file(path_.c_str(), target_.c_str())) return false;
  path_.clear();
  return true;
}

std::string environment_value(const char* name, const char* otherwise) {
  const char* value = variable(name);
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

}  // namespace clwhy::os
