#include "replay/tune/oclgrind.hpp"

#include <unistd.h>

#include <cstdlib>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::replay::tune {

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

}  // namespace clwhy::replay::tune
