#include "record/collect/program.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include "record/collect/failure.hpp"
#include "record/collect/files.hpp"
#include "record/drain/system.hpp"

namespace clwhy::collect {
namespace {

constexpr int not_runnable = 126, not_found = 127;

[[noreturn]] void cannot_run(const std::string& name, const std::string& why, int status) {
  throw CannotStart("cannot run " + name + ": " + why, status);
}

bool is_runnable(const std::string& path) {
  return is_regular_file(path) && access(path.c_str(), X_OK) == 0;
}

std::string search_path(const std::string& name) {
  for (const std::string& folder : split_at(environment_value("PATH", "/bin:/usr/bin"), ":"))
    if (std::string path = (folder.empty() ? "." : folder) + "/" + name; is_runnable(path))
      return path;
  if (is_regular_file(name))
    cannot_run(name, "it is not on the PATH; did you mean ./" + name + "?", not_found);
  if (name.find(' ') != std::string::npos)
    cannot_run("`" + name + "`", "no such program; give its arguments as separate words",
               not_found);
  cannot_run("`" + name + "`", "no such program on the PATH", not_found);
}

// The file itself is known to exist, so "no such file" would mislead.
std::string explain_exec_error(const std::string& file, int error) {
  if (error == ENOEXEC) return "it was built for another processor, or is no program";
  if (error != ENOENT) return strerror(error);
  char front[256];
  const std::string_view text = drain::read_front(file.c_str(), front);
  if (!text.starts_with("#!")) return "the dynamic linker that it names is not installed";
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.ends_with('\r')) return "its #! line ends in a carriage return; save it with LF endings";
  return "the interpreter in its first line is missing (" + std::string(line) + ")";
}

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); i++) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

// As in a shell, a text file without a #! line is a shell script.
bool is_text(const std::string& file) {
  char front[128];
  return drain::read_front(file.c_str(), front).find('\0') == std::string_view::npos;
}

}  // namespace

std::string find_program(const std::string& name) {
  if (name.find('/') == std::string::npos) return search_path(name);
  if (access(name.c_str(), F_OK) != 0) cannot_run(name, strerror(errno), not_found);
  if (is_folder(name)) cannot_run(name, "it is a folder", not_runnable);
  if (!is_runnable(name)) cannot_run(name, "it is not executable (chmod +x)", not_runnable);
  return name;
}

Program::Program(const std::string& file, const std::vector<std::string>& command,
                 const std::vector<std::string>& environment, std::atomic<uint32_t>& wake)
    : signals_(wake) {
  const std::vector<char*> arguments = c_strings(command), variables = c_strings(environment);
  const auto execute = is_text(file) ? execvpe : execve;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) fail("cannot start " + command[0]);
  const drain::Descriptor errors(ends[0]);
  if (const drain::Descriptor report(ends[1]); (pid_ = signals_.fork_undisturbed()) == 0) {
    execute(file.c_str(), arguments.data(), variables.data());
    _exit(write(report.get(), &errno, sizeof errno) > 0 ? not_runnable : not_found);
  }
  if (pid_ < 0) fail("cannot start " + command[0]);
  if (int error = 0; read(errors.get(), &error, sizeof error) > 0) {
    waitpid(pid_, nullptr, 0);
    cannot_run(command[0], explain_exec_error(file, error), not_runnable);
  }
}

std::optional<Ending> Program::check() {
  using How = trace::run_end::How;
  if (ending_) return ending_;
  signals_.pass_on(pid_);
  if (int status = 0; waitpid(pid_, &status, WNOHANG) == pid_)
    ending_ = WIFSIGNALED(status) ? Ending{How::signalled, WTERMSIG(status)}
                                  : Ending{How::exited, WEXITSTATUS(status)};
  return ending_;
}

}  // namespace clwhy::collect
