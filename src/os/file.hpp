// Open files, and facts about files. Needs libc alone; paths.hpp has what takes std::string.
// Where a function fails, errno says why.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

namespace clwhy::os {

using Path = char[4096];

// Closes on exec, is private to the user if created, and never takes the place of a closed stdin,
// stdout or stderr, where the program's or our own messages would land in it.
class File {
 public:
  enum class Mode {
    read,           // never waits, even for a pipe
    write,          // of a file that exists, which keeps its bytes
    create,         // the same, of a file that need not exist
    update,         // reads and writes a file that exists and is no link
    create_new,     // reads and writes, and fails with EEXIST
    update_linked,  // like `update`, and follows a link
  };
  static File open(const char* path, Mode mode);

  explicit File(int descriptor = -1);  // takes it over
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();
  int descriptor() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }
  explicit operator bool() const { return descriptor_ >= 0; }

  size_t read(std::span<char> buffer) const;  // fills it, or stops at the end or an error
  bool write(std::string_view bytes) const;
  bool write_at(uint64_t offset, std::string_view bytes) const;  // a pipe ignores the offset
  uint64_t size() const;
  bool has_name() const;  // it is a regular file, and has not been removed
  void make_private() const;
  bool resize(uint64_t size) const;
  bool allocate(uint64_t size) const;  // grows it, and takes the room now
  // Takes room beyond the end, where that can be done. False only if the disk is full.
  bool reserve(uint64_t offset, uint64_t size) const;

  // Locks belong to one opening of a file. They last until it is closed and unmapped, in forked
  // children too.
  enum class Lock { exclusive, shared };
  void lock() const;
  void unlock() const;
  bool try_lock(Lock kind = Lock::exclusive) const;  // false only if another has it
  // These are apart from the lock on the whole file, and some systems lack them.
  bool lock_byte(uint64_t offset, Lock kind) const;
  bool byte_is_locked(uint64_t offset) const;  // through another opening

 private:
  int descriptor_;
};

// As much of the file's front as fits; empty if it is unreadable. A NUL follows it.
std::string_view read_front(const char* path, std::span<char> buffer);

struct FileStatus {
  enum class Kind { missing, regular, folder, other } kind = Kind::missing;
  uint64_t size = 0;
  int64_t modified = 0;  // as from time()
  bool is_mine = false;
  bool is_private = false;           // other users have no rights to it
  std::pair<uint64_t, uint64_t> id;  // the same by any name or link
};
FileStatus status_of(const char* path, bool follow_link = true);

enum class Access { read, write, run };
bool may(Access access, const char* path);

// These also work on a file that is open. A move replaces what has that name.
bool remove_file(const char* path);
bool move_file(const char* from, const char* to);

bool is_absolute(std::string_view path);
bool resolve_path(const char* path, Path& absolute);  // without links; the file must exist
// The program that a shell would run for a name without a slash.
bool find_on_path(const char* name, Path& found);
// Whether running it changes the user's rights, so that no library can be injected.
bool gains_privileges(const char* program);

uint64_t file_size_limit();  // growing a file beyond this ends the process

}  // namespace clwhy::os
