#include "os/windows/win32.hpp"

#include <cerrno>

namespace clwhy::os {

Wide::Wide(std::string_view text) {
  letters[MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), letters,
                              std::size(letters) - 1)] = 0;
}

std::string_view to_utf8(std::wstring_view text, std::span<char> buffer) {
  const size_t size =
      WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), buffer.data(),
                          static_cast<int>(buffer.size() - 1), nullptr, nullptr);
  buffer[size] = '\0';
  return {buffer.data(), size};
}

File owned(HANDLE handle) {
  return succeeded(handle && handle != INVALID_HANDLE_VALUE) ? File(HandleToLong(handle)) : File();
}

File open_file(const char* path, DWORD access, DWORD disposition, DWORD flags) {
  return owned(CreateFileW(Wide(path), access,
                           FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                           disposition, flags, nullptr));
}

int errno_of(DWORD error) {
  constexpr DWORD elevation_required = 740;
  switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH: return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case elevation_required: return EACCES;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_COMMITMENT_LIMIT: return ENOMEM;
    case ERROR_BAD_EXE_FORMAT:
    case ERROR_EXE_MACHINE_TYPE_MISMATCH: return ENOEXEC;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA: return EPIPE;
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
    case ERROR_INVALID_PARAMETER: return EINVAL;
    default: return EIO;
  }
}

bool succeeded(BOOL result) {
  if (!result) errno = errno_of(GetLastError());
  return result;
}

}  // namespace clwhy::os
