#include "record/drain/trace_name.hpp"

#include <cerrno>
#include <cstdio>

#include "record/drain/facts.hpp"

namespace clwhy::drain {

os::File create_numbered_trace(const char* stem, os::Path& path) {
  const char* rank = job_rank();
  for (unsigned number = 1;; number++) {
    char infix[16] = "";
    if (number > 1) snprintf(infix, sizeof infix, ".%u", number);
    const size_t size = snprintf(path, sizeof path, "%s%s%s%s.clwhy", stem, infix,
                                 rank ? ".rank" : "", rank ? rank : "");
    errno = ENAMETOOLONG;
    os::File file =
        size < sizeof path ? os::File::open(path, os::File::Mode::create_new) : os::File();
    if (file || errno != EEXIST) return file;
  }
}

}  // namespace clwhy::drain
