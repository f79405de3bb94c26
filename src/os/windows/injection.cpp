#include "os/windows/injection.hpp"

namespace clwhy::os {
namespace {

// Null on failure. It stays, as a page that nobody uses.
void* copy_into(HANDLE process, const char* text) {
  const Wide wide(text);
  const size_t size = (wcslen(wide) + 1) * sizeof(wchar_t);
  void* copy = VirtualAllocEx(process, nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  return copy && WriteProcessMemory(process, copy, wide.letters, size, nullptr) ? copy : nullptr;
}

// Kernel32 lies at the same address in all processes of one architecture. Unlike QueueUserAPC, this
// passes a second argument.
bool queue_call(HANDLE thread, const char* function, void* first, void* second = nullptr) {
  auto* queue =
      system_function<LONG(HANDLE, void*, void*, void*, void*)>(L"ntdll", "NtQueueApcThread");
  return first &&
         queue(thread, system_function<void>(L"kernel32", function), first, second, nullptr) >= 0;
}

}  // namespace

bool can_inject_into(HANDLE process) {
  if (BOOL is_32_bit = FALSE; !IsWow64Process(process, &is_32_bit) || is_32_bit) return false;
  // Windows 11 answers this, and only it runs us beside ARM programs.
  constexpr int machine_type = 9;
  USHORT machine[4] = {};
  auto* ask =
      system_function<BOOL(HANDLE, int, void*, DWORD)>(L"kernel32", "GetProcessInformation");
  return !ask || !ask(process, machine_type, machine, sizeof machine) ||
         machine[0] != IMAGE_FILE_MACHINE_ARM64;
}

bool inject(HANDLE process, HANDLE main_thread, const char* library, const char* variable,
            const char* value) {
  if (!can_inject_into(process)) return false;
  void* name = variable ? copy_into(process, variable) : nullptr;
  queue_call(main_thread, "SetEnvironmentVariableW", name,
             name ? copy_into(process, value) : nullptr);
  const bool is_queued = queue_call(main_thread, "LoadLibraryW", copy_into(process, library));
  queue_call(main_thread, "SetEnvironmentVariableW", name);
  return is_queued;
}

}  // namespace clwhy::os
