#include "os/file.hpp"

#include <fcntl.h>
#include <linux/falloc.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifndef F_OFD_GETLK  // older headers than Linux 3.15's
#define F_OFD_GETLK 36
#define F_OFD_SETLK 37
#endif

namespace clwhy::os {
namespace {

struct flock one_byte(uint64_t offset, short type) {
  struct flock range {};
  range.l_type = type;
  range.l_start = static_cast<off_t>(offset);
  range.l_len = 1;
  return range;
}

}  // namespace

File File::open(const char* path, Mode mode) {
  constexpr int flags[] = {O_RDONLY | O_NONBLOCK,     O_WRONLY,
                           O_WRONLY | O_CREAT,        O_RDWR | O_NOFOLLOW,
                           O_RDWR | O_CREAT | O_EXCL, O_RDWR};
  return File(::open(path, flags[static_cast<int>(mode)] | O_CLOEXEC | O_NOCTTY, 0600));
}

File::File(int descriptor) : descriptor_(descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return;
  descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
}

File::~File() {
  const int error = errno;
  if (*this) close(descriptor_);
  errno = error;
}

size_t File::read(std::span<char> buffer) const {
  size_t size = 0;
  for (ssize_t got; (got = ::read(descriptor_, buffer.data() + size, buffer.size() - size)) > 0;)
    size += got;
  return size;
}

bool File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool File::write_at(uint64_t offset, std::string_view bytes) const {
  lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET);
  return write(bytes);
}

uint64_t File::size() const {
  struct stat status {};
  return fstat(descriptor_, &status) == 0 ? status.st_size : 0;
}

bool File::has_name() const {
  struct stat status {};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink;
}

void File::make_private() const { fchmod(descriptor_, 0600); }

bool File::resize(uint64_t size) const {
  return ftruncate(descriptor_, static_cast<off_t>(size)) == 0;
}

bool File::allocate(uint64_t size) const {
  while ((errno = posix_fallocate(descriptor_, 0, static_cast<off_t>(size))) == EINTR) continue;
  return errno == 0;
}

bool File::reserve(uint64_t offset, uint64_t size) const {
  return fallocate(descriptor_, FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                   static_cast<off_t>(size)) == 0 ||
         (errno != ENOSPC && errno != EDQUOT);
}

void File::lock() const { flock(descriptor_, LOCK_EX); }
void File::unlock() const { flock(descriptor_, LOCK_UN); }

bool File::try_lock(Lock kind) const {
  return flock(descriptor_, LOCK_NB | (kind == Lock::shared ? LOCK_SH : LOCK_EX)) == 0 ||
         errno != EWOULDBLOCK;
}

bool File::lock_byte(uint64_t offset, Lock kind) const {
  struct flock range = one_byte(offset, kind == Lock::shared ? F_RDLCK : F_WRLCK);
  return fcntl(descriptor_, F_OFD_SETLK, &range) == 0;
}

bool File::byte_is_locked(uint64_t offset) const {
  struct flock range = one_byte(offset, F_WRLCK);
  return fcntl(descriptor_, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

std::string_view read_front(const char* path, std::span<char> buffer) {
  const File file = File::open(path, File::Mode::read);
  const size_t size = file ? file.read(buffer.first(buffer.size() - 1)) : 0;
  buffer[size] = '\0';
  return {buffer.data(), size};
}

FileStatus status_of(const char* path, bool follow_link) {
  using Kind = FileStatus::Kind;
  struct stat it {};
  if ((follow_link ? stat(path, &it) : lstat(path, &it)) != 0) return {};
  const Kind unless_regular = S_ISDIR(it.st_mode) ? Kind::folder : Kind::other;
  return {.kind = S_ISREG(it.st_mode) ? Kind::regular : unless_regular,
          .size = static_cast<uint64_t>(it.st_size),
          .modified = it.st_mtime,
          .is_mine = it.st_uid == geteuid(),
          .is_private = !(it.st_mode & 077),
          .id = {it.st_dev, it.st_ino}};
}

bool may(Access access, const char* path) {
  constexpr int bits[] = {R_OK, W_OK, X_OK};
  return ::access(path, bits[static_cast<int>(access)]) == 0;
}

bool remove_file(const char* path) { return remove(path) == 0; }
bool move_file(const char* from, const char* to) { return rename(from, to) == 0; }

bool is_absolute(std::string_view path) { return path.starts_with('/'); }

bool resolve_path(const char* path, Path& absolute) { return realpath(path, absolute); }

bool find_on_path(const char* name, Path& found) {
  const char* folder = getenv("PATH");
  if (!folder || !*folder) folder = "/bin:/usr/bin";
  for (;; folder++) {
    const int size = static_cast<int>(strcspn(folder, ":"));
    snprintf(found, sizeof found, "%.*s%s/%s", size, folder, size ? "" : ".", name);
    if (status_of(found).kind == FileStatus::Kind::regular && may(Access::run, found)) return true;
    if (!*(folder += size)) return false;
  }
}

bool gains_privileges(const char* program) {
  struct stat status {};
  stat(program, &status);
  return getuid() != geteuid() || getgid() != getegid() ||
         (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
         (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
         (getuid() != 0 && getxattr(program, "security.capability", nullptr, 0) > 0);
}

uint64_t file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

}  // namespace clwhy::os
