#include "experiment/engine/emulation.hpp"

#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::replay {
namespace {

constexpr char most_emulation_errors[] = "100000";
constexpr size_t most_log_bytes = size_t{128} << 20;

// "Invalid read of size 4 at global memory address 0x2000000000fa0": without the address, or the
// index of a static array, repeats fold.
std::string without_particulars(std::string what) {
  if (const size_t address = what.find(" address 0x"); address != std::string::npos) {
    what.erase(address);
    if (const size_t at = what.rfind(" at "); at != std::string::npos) what.replace(at, 4, " in ");
  }
  if (what.starts_with("Index (")) what.erase(5, what.find(')') - 4);
  return what;
}

void fold_error(std::vector<KernelError>& errors, KernelError error) {
  if (error.kernel.empty()) return;
  auto same = std::find_if(errors.begin(), errors.end(), [&](const KernelError& other) {
    return other.line == error.line && other.what == error.what && other.kernel == error.kernel;
  });
  if (same == errors.end()) same = errors.insert(same, std::move(error));
  same->count++;
}

// A message is a line at the margin, and then indented ones.
EmulationLog parse_emulation_log(const std::string& log) {
  EmulationLog parsed;
  KernelError error;
  bool code_follows = false;
  for (const std::string& raw : text::split(log, '\n')) {
    const std::string line(text::trim(raw));
    if (line.empty()) continue;
    if (!raw.starts_with('\t')) {
      fold_error(parsed.errors, std::exchange(error, {without_particulars(line)}));
      parsed.cut_short |= line.find("suppressing further errors") != std::string::npos;
      code_follows = false;
    } else if (std::exchange(code_follows, false)) {
      error.code = line;
    } else if (line.starts_with("Kernel:")) {
      error.kernel = text::trim(std::string_view(line).substr(7));
    } else if (line.starts_with("Entity: Global")) {
      error.work_item = line.substr(14, line.find(')') - 13);
    } else if (line.starts_with("At line ") && !error.line) {
      error.line = strtoul(line.c_str() + 8, nullptr, 10);
      code_follows = true;
    }
  }
  fold_error(parsed.errors, error);
  return parsed;
}

}  // namespace

std::string find_oclgrind() {
  const char* path = getenv("PATH");
  for (const std::string& folder : text::split(path ? path : "", ':')) {
    if (access((folder + "/oclgrind").c_str(), X_OK) != 0) continue;
    for (const char* libraries : {"/../lib/oclgrind", "/../lib", "/../lib64"})
      if (std::string library = folder + libraries + "/liboclgrind-rt.so";
          access(library.c_str(), R_OK) == 0)
        return library;
  }
  throw text::BadInput("Oclgrind is not installed (on Debian: apt install oclgrind)");
}

Cl open_oclgrind(const std::string& library) {
  setenv("OCLGRIND_MAX_WGSIZE", "8192", 0);
  setenv("OCLGRIND_LOCAL_MEM_SIZE", "4194304", 0);
  setenv("OCLGRIND_CONSTANT_MEM_SIZE", "1073741824", 0);
  setenv("OCLGRIND_GLOBAL_MEM_SIZE", "2147483647", 0);
  unsetenv("OCLGRIND_INTERACTIVE");
  unsetenv("OCLGRIND_LOG");
  return open_opencl(library);
}

Emulation::Emulation() : library_(find_oclgrind()), log_(tmpfile(), fclose) {
  if (!log_) throw std::system_error(errno, std::generic_category(), "cannot keep Oclgrind's log");
}

Cl Emulation::open() const {
  // Oclgrind's own log file would be emptied by each new context.
  dup2(fileno(log_.get()), STDERR_FILENO);
  setenv("OCLGRIND_MAX_ERRORS", most_emulation_errors, 0);
  return open_oclgrind(library_);
}

EmulationLog Emulation::log() const {
  fseek(log_.get(), 0, SEEK_END);
  std::string text(std::min<size_t>(ftell(log_.get()), most_log_bytes), '\0');
  fseek(log_.get(), 0, SEEK_SET);
  text.resize(fread(text.data(), 1, text.size(), log_.get()));
  return parse_emulation_log(text);
}

}  // namespace clwhy::replay
