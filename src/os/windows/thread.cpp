#include "os/thread.hpp"

#include <atomic>
#include <cerrno>

#include "os/windows/win32.hpp"

namespace clwhy::os {
namespace {

struct KeyOnRecord {
  DWORD index;
  std::atomic<void (*)(void*)> on_exit;
};
constinit KeyOnRecord keys[4] = {};
constinit std::atomic<size_t> key_count = 0;

// A fiber's callback would run when any fiber is deleted. As in POSIX, a handler that sets its
// value again is called again.
void NTAPI on_thread_event(void* /*module*/, DWORD event, void* /*unused*/) {
  constexpr int rounds = 4;
  for (int round = 0; event == DLL_THREAD_DETACH && round < rounds; round++)
    for (const KeyOnRecord& key : keys)
      if (void* value = key.on_exit ? TlsGetValue(key.index) : nullptr) {
        TlsSetValue(key.index, nullptr);
        key.on_exit.load()(value);
      }
}
[[gnu::used, gnu::section(".CRT$XLY")]] const PIMAGE_TLS_CALLBACK thread_callback = on_thread_event;

}  // namespace

uint64_t thread_id() { return GetCurrentThreadId(); }

void get_thread_name(std::span<char, 16> name) {
  auto* get = system_function<HRESULT(HANDLE, wchar_t**)>(L"kernelbase", "GetThreadDescription");
  wchar_t* wide = nullptr;
  if (!get || FAILED(get(GetCurrentThread(), &wide))) return;
  for (size_t size = wcsnlen(wide, name.size()); size && to_utf8({wide, size}, name).empty();)
    size--;
  LocalFree(wide);
}

void set_thread_name(const char* name) {
  if (auto* set =
          system_function<HRESULT(HANDLE, const wchar_t*)>(L"kernelbase", "SetThreadDescription"))
    set(GetCurrentThread(), Wide(name));
}

// Both kinds of function take one pointer, and nobody asks for the result.
bool start_thread(void* (*work)(void*), void* argument) {
  const auto start = reinterpret_cast<LPTHREAD_START_ROUTINE>(reinterpret_cast<void*>(work));
  return bool(owned(CreateThread(nullptr, 0, start, argument, 0, nullptr)));
}

bool ThreadKey::create(void (*on_exit)(void*)) {
  if (exists_) return true;
  const size_t place = key_count++;
  if (place >= std::size(keys) || (key_ = TlsAlloc()) == TLS_OUT_OF_INDEXES) return false;
  keys[place].index = key_;
  keys[place].on_exit = on_exit;
  return exists_ = true;
}

bool ThreadKey::set(void* value) const { return exists_ && TlsSetValue(key_, value); }

void on_forked_child(void (* /*handler*/)()) {}
// A library's exit handlers run when other threads are already gone, and are not told the status.
bool on_process_exit(void (* /*handler*/)(int, void*)) { return false; }

ThreadStateGuard::ThreadStateGuard()
    : errno_(errno), cancel_state_(static_cast<int>(GetLastError())) {}

ThreadStateGuard::~ThreadStateGuard() {
  errno = errno_;
  SetLastError(cancel_state_);
}

}  // namespace clwhy::os
