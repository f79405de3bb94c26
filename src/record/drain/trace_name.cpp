#include "record/drain/trace_name.hpp"

#include <fcntl.h>

#include <cstdio>

#include "record/drain/facts.hpp"

namespace clwhy::drain {

Descriptor create_numbered_trace(const char* stem, Path& path) {
  const char* rank = job_rank();
  for (unsigned number = 1;; number++) {
    char infix[16] = "";
    if (number > 1) snprintf(infix, sizeof infix, ".%u", number);
    const size_t size = snprintf(path, sizeof path, "%s%s%s%s.clwhy", stem, infix,
                                 rank ? ".rank" : "", rank ? rank : "");
    errno = ENAMETOOLONG;
    Descriptor file =
        size < sizeof path ? open_file(path, O_WRONLY | O_CREAT | O_EXCL) : Descriptor();
    if (file || errno != EEXIST) return file;
  }
}

}  // namespace clwhy::drain
