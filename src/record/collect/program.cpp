#include "record/collect/program.hpp"

#include <cstring>

#include "os/paths.hpp"

namespace clwhy::collect {
namespace {

// The file itself is known to exist, so "no such file" would mislead.
std::string explain_exec_error(const std::string& file, int error) {
  if (error == ENOEXEC) return "it was built for another processor, or is no program";
  if (error != ENOENT) return strerror(error);
  const std::string text = os::read_file(file, 256).value_or("");
  if (!text.starts_with("#!")) return "the dynamic linker that it names is not installed";
  const std::string line = text.substr(0, text.find('\n'));
  if (line.ends_with('\r')) return "its #! line ends in a carriage return; save it with LF endings";
  return "the interpreter in its first line is missing (" + line + ")";
}

}  // namespace

std::string find_program(const std::string& name) {
  if (os::name_of(name) == name) {
    if (std::string path = os::find_on_path(name); !path.empty()) return path;
    if (os::is_regular_file(name))
      throw CannotStart(name, "it is not on the PATH; did you mean ./" + name + "?", not_found);
    throw CannotStart("`" + name + "`",
                      name.find(' ') == std::string::npos
                          ? "no such program on the PATH"
                          : "no such program; give its arguments as separate words",
                      not_found);
  }
  std::string file = os::program_at(name);
  if (!os::exists(file)) throw CannotStart(name, strerror(errno), not_found);
  if (os::is_folder(file)) throw CannotStart(name, "it is a folder", not_runnable);
  if (!os::is_regular_file(file) || !os::may(os::Access::run, file.c_str()))
    throw CannotStart(name, "it is not executable (chmod +x)", not_runnable);
  return file;
}

void explain_failed_start(const std::string& name, const std::string& file, int error) {
  throw CannotStart(name, explain_exec_error(file, error), not_runnable);
}

}  // namespace clwhy::collect
