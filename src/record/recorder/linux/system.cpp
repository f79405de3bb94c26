#include "record/recorder/support/system.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace clwhy::recorder::system {

String working_directory() {
  char* path = getcwd(nullptr, 0);
  String directory(path ? path : "");
  std::free(path);
  return directory;
}

// The raw calls are no cancellation points.
ReadResult read_file(const char* path, size_t most_bytes, String& contents) {
  struct stat about {};
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return ReadResult::absent;
  if (static_cast<uint64_t>(about.st_size) > most_bytes) return ReadResult::too_large;
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return ReadResult::failed;
  const auto size = static_cast<size_t>(about.st_size);
  size_t done = 0;
  for (char* bytes = contents.grow(size); bytes && done < size;) {
    const long count = syscall(SYS_read, file, bytes + done, size - done);
    if (count > 0)
      done += count;
    else if (count == 0 || errno != EINTR)
      break;
  }
  syscall(SYS_close, file);
  return done == size ? ReadResult::read : ReadResult::failed;
}

}  // namespace clwhy::recorder::system
