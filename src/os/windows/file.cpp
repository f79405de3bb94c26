#include "os/file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <cwchar>

#include "os/windows/win32.hpp"

namespace clwhy::os {
namespace {

// Windows keeps others from reading locked bytes, so ours lie far beyond the end of any file.
constexpr uint64_t whole_file_byte = uint64_t{1} << 62, first_lock_byte = whole_file_byte + 1;
constexpr size_t most_bytes_at_once = size_t{1} << 30;

OVERLAPPED place_of(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = offset >> 32;
  return place;
}

// False only if another has it.
bool take_lock(const File& file, uint64_t byte, File::Lock kind, DWORD flags = 0) {
  OVERLAPPED place = place_of(byte);
  if (kind == File::Lock::exclusive) flags |= LOCKFILE_EXCLUSIVE_LOCK;
  return LockFileEx(handle_of(file), flags, 0, 1, 0, &place) ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

void release_lock(const File& file, uint64_t byte) {
  OVERLAPPED place = place_of(byte);
  UnlockFileEx(handle_of(file), 0, 1, 0, &place);
}

bool is_on_disk(const File& file) { return GetFileType(handle_of(file)) == FILE_TYPE_DISK; }

File open_name(const char* path, DWORD access, DWORD flags = 0) {
  flags |= FILE_FLAG_BACKUP_SEMANTICS;
  File file = open_file(path, access, OPEN_EXISTING, flags);
  if (file || GetLastError() != ERROR_CANT_ACCESS_FILE) return file;
  // The alias of an app from the Store, such as python.exe, can be run but not followed.
  return open_file(path, access, OPEN_EXISTING, flags | FILE_FLAG_OPEN_REPARSE_POINT);
}

bool move_in_one_step(const char* from, const char* to) {
  return succeeded(MoveFileExW(Wide(from), Wide(to), MOVEFILE_REPLACE_EXISTING));
}

}  // namespace

File File::open(const char* path, Mode mode) {
  constexpr DWORD both = GENERIC_READ | GENERIC_WRITE;
  constexpr DWORD write = GENERIC_WRITE | FILE_READ_ATTRIBUTES;
  constexpr DWORD ways[][2] = {
      {GENERIC_READ, OPEN_EXISTING}, {write, OPEN_EXISTING}, {write, OPEN_ALWAYS},
      {both, OPEN_EXISTING},         {both, CREATE_NEW},     {both, OPEN_EXISTING}};
  const auto& [access, disposition] = ways[static_cast<int>(mode)];
  return open_file(path, access, disposition,
                   mode == Mode::update ? FILE_FLAG_OPEN_REPARSE_POINT : 0);
}

File::File(int descriptor) : descriptor_(descriptor) {}

File::~File() {
  if (*this) CloseHandle(handle_of(*this));
}

size_t File::read(std::span<char> buffer) const {
  size_t size = 0;
  for (DWORD got = 0; size < buffer.size(); size += got) {
    const size_t wanted = std::min(buffer.size() - size, most_bytes_at_once);
    if (!ReadFile(handle_of(*this), buffer.data() + size, wanted, &got, nullptr) || !got) break;
  }
  return size;
}

bool File::write(std::string_view bytes) const {
  for (DWORD written = 0; !bytes.empty(); bytes.remove_prefix(written))
    if (!succeeded(WriteFile(handle_of(*this), bytes.data(),
                             std::min(bytes.size(), most_bytes_at_once), &written, nullptr)))
      return false;
  return true;
}

bool File::write_at(uint64_t offset, std::string_view bytes) const {
  if (is_on_disk(*this))
    SetFilePointerEx(handle_of(*this), {.QuadPart = static_cast<int64_t>(offset)}, nullptr,
                     FILE_BEGIN);
  return write(bytes);
}

uint64_t File::size() const {
  LARGE_INTEGER size{};
  return GetFileSizeEx(handle_of(*this), &size) ? size.QuadPart : 0;
}

bool File::has_name() const {
  FILE_STANDARD_INFO status{};
  return is_on_disk(*this) &&
         GetFileInformationByHandleEx(handle_of(*this), FileStandardInfo, &status, sizeof status) &&
         !status.DeletePending && status.NumberOfLinks;
}

void File::make_private() const {}  // a file has the rights of its folder

bool File::resize(uint64_t size) const {
  FILE_END_OF_FILE_INFO end{{.QuadPart = static_cast<int64_t>(size)}};
  // A mapped file cannot be resized, even to its own size.
  return size == this->size() || succeeded(SetFileInformationByHandle(
                                     handle_of(*this), FileEndOfFileInfo, &end, sizeof end));
}

bool File::allocate(uint64_t size) const { return resize(size); }

bool File::reserve(uint64_t offset, uint64_t size) const {
  if (offset + size <= this->size()) return true;  // less room would cut the file
  FILE_ALLOCATION_INFO room{{.QuadPart = static_cast<int64_t>(offset + size)}};
  return succeeded(SetFileInformationByHandle(handle_of(*this), FileAllocationInfo, &room,
                                              sizeof room)) ||
         errno != ENOSPC;
}

void File::lock() const { take_lock(*this, whole_file_byte, Lock::exclusive); }
void File::unlock() const { release_lock(*this, whole_file_byte); }

bool File::try_lock(Lock kind) const {
  return take_lock(*this, whole_file_byte, kind, LOCKFILE_FAIL_IMMEDIATELY);
}

// It waits, since `byte_is_locked` holds the byte for a moment.
bool File::lock_byte(uint64_t offset, Lock kind) const {
  return *this && take_lock(*this, first_lock_byte + offset, kind);
}

bool File::byte_is_locked(uint64_t offset) const {
  if (!take_lock(*this, first_lock_byte + offset, Lock::exclusive, LOCKFILE_FAIL_IMMEDIATELY))
    return true;
  release_lock(*this, first_lock_byte + offset);
  return false;
}

FileStatus status_of(const char* path, bool follow_link) {
  using Kind = FileStatus::Kind;
  const File file =
      open_name(path, FILE_READ_ATTRIBUTES, follow_link ? 0 : FILE_FLAG_OPEN_REPARSE_POINT);
  if (!file) return {};
  BY_HANDLE_FILE_INFORMATION it{};
  if (!is_on_disk(file) || !GetFileInformationByHandle(handle_of(file), &it)) return {Kind::other};
  const auto joined = [](uint64_t high, DWORD low) { return high << 32 | low; };
  constexpr int64_t ticks_per_second = 10'000'000, seconds_before_1970 = 11'644'473'600;
  const uint64_t written =
      joined(it.ftLastWriteTime.dwHighDateTime, it.ftLastWriteTime.dwLowDateTime);
  // Each user has a temporary folder of their own, and only there does the owner matter.
  return {.kind = it.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? Kind::folder : Kind::regular,
          .size = joined(it.nFileSizeHigh, it.nFileSizeLow),
          .modified = static_cast<int64_t>(written / ticks_per_second) - seconds_before_1970,
          .is_mine = true,
          .id = {it.dwVolumeSerialNumber, joined(it.nFileIndexHigh, it.nFileIndexLow)}};
}

bool may(Access access, const char* path) {
  return bool(open_name(path, access == Access::write ? GENERIC_WRITE : GENERIC_READ));
}

// DeleteFile refuses a file that is mapped.
bool remove_file(const char* path) {
  return bool(open_name(path, DELETE, FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT));
}

// A file that is open cannot be replaced, but it can be moved aside.
bool move_file(const char* from, const char* to) {
  if (move_in_one_step(from, to)) return true;
  if (errno != EACCES || status_of(to).kind != FileStatus::Kind::regular) return false;
  Path aside;
  snprintf(aside, sizeof aside, "%.4000s.old-%lu-%lu", to, GetCurrentProcessId(), GetTickCount());
  if (!move_in_one_step(to, aside)) return false;
  const bool is_moved = move_in_one_step(from, to);
  const int error = errno;
  is_moved ? remove_file(aside) : move_in_one_step(aside, to);
  errno = error;
  return is_moved;
}

bool is_absolute(std::string_view path) {
  return path.starts_with('/') || path.starts_with('\\') || (path.size() > 2 && path[1] == ':');
}

bool resolve_path(const char* path, Path& absolute) {
  wchar_t whole[sizeof absolute];
  const DWORD size = GetFullPathNameW(Wide(path), std::size(whole), whole, nullptr);
  return status_of(path).kind != FileStatus::Kind::missing && size < std::size(whole) &&
         !to_utf8({whole, size}, absolute).empty();
}

// As cmd does, this looks in the current folder first, and only there for a name with a folder.
bool find_on_path(const char* name, Path& found) {
  const char* list = strpbrk(name, "/\\:") ? nullptr : getenv("PATH");
  for (std::string_view folder, rest = list ? list : "";;) {
    for (const char* ending : {".com", ".exe", ".bat", ".cmd", ""}) {
      Path tried;
      snprintf(tried, sizeof tried, "%.*s%s%s%s", static_cast<int>(folder.size()), folder.data(),
               folder.empty() ? "" : "\\", name, ending);
      // A file without any ending may be a script for another shell.
      if ((*ending || strchr(name, '.')) && status_of(tried).kind == FileStatus::Kind::regular)
        return resolve_path(tried, found);
    }
    if (rest.empty()) return false;
    folder = {rest.data(), std::min(rest.find(';'), rest.size())};
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    if (folder.size() > 1 && folder.starts_with('"') && folder.ends_with('"'))
      folder = {folder.data() + 1, folder.size() - 2};
  }
}

bool gains_privileges(const char* /*program*/) { return false; }  // it would not start at all

uint64_t file_size_limit() { return UINT64_MAX; }

}  // namespace clwhy::os
