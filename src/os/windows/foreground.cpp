#include "os/foreground.hpp"

#include <cstring>
#include <stdexcept>

#include "os/memory.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"
#include "os/windows/injection.hpp"
#include "os/windows/spawn.hpp"

namespace clwhy::os {
namespace {

std::atomic<std::atomic<uint32_t>*> key_wake;
std::atomic<bool> has_had_key;

// The console tells the program too. When its window closes we are ended as soon as this returns,
// or after five seconds.
BOOL WINAPI note_console_event(DWORD event) {
  has_had_key = true;
  if (std::atomic<uint32_t>* wake = key_wake) announce_change(*wake);
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

template <class T>
T value_at(const std::string& bytes, size_t offset) {
  T value{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

}  // namespace

class Foreground::SignalRelay {
 public:
  explicit SignalRelay(std::atomic<uint32_t>& wake) {
    key_wake = &wake;
    has_had_key = false;
    SetConsoleCtrlHandler(note_console_event, TRUE);
  }
  SignalRelay(const SignalRelay&) = delete;
  ~SignalRelay() {
    if (end_watch) UnregisterWaitEx(end_watch, INVALID_HANDLE_VALUE);
    SetConsoleCtrlHandler(note_console_event, FALSE);
    key_wake = nullptr;
  }

  TerminalUse terminal{TerminalUse::programs};
  Spawned program;
  HANDLE end_watch = nullptr;
};

Foreground::Foreground(const std::string& file, const std::vector<std::string>& command,
                       const EnvironmentChanges& environment, const std::string& library,
                       std::atomic<uint32_t>& wake)
    : signals_(std::make_unique<SignalRelay>(wake)) {
  const Spawned& program = signals_->program = spawn(file, command, environment);
  inject(handle_of(program.process), handle_of(program.main_thread), library.c_str());
  RegisterWaitForSingleObject(
      &signals_->end_watch, handle_of(program.process),
      [](void* word, BOOLEAN) { announce_change(*static_cast<std::atomic<uint32_t>*>(word)); },
      &wake, INFINITE, WT_EXECUTEONLYONCE);
  ResumeThread(handle_of(program.main_thread));
}

Foreground::~Foreground() = default;

std::optional<Ending> Foreground::check() {
  const HANDLE process = handle_of(signals_->program.process);
  if (!ending_ && WaitForSingleObject(process, 0) == WAIT_OBJECT_0) ending_ = ending_of(process);
  return ending_;
}

bool Foreground::was_interrupted() const { return false; }  // the exit status says so
bool Foreground::has_had_interrupt() const { return has_had_key; }

uint32_t fork_into_background() { throw std::logic_error("Windows cannot fork"); }

Obstacle obstacle_in(const std::string& program_file) {
  const std::string front = read_file(program_file, 1 << 16).value_or("");
  const auto headers =
      value_at<IMAGE_NT_HEADERS32>(front, value_at<IMAGE_DOS_HEADER>(front, 0).e_lfanew);
  if (headers.Signature != IMAGE_NT_SIGNATURE ||
      headers.FileHeader.Machine == IMAGE_FILE_MACHINE_AMD64)
    return Obstacle::none;
  // A .NET program for any processor has a 32-bit header, and a 64-bit process.
  return headers.FileHeader.Machine == IMAGE_FILE_MACHINE_I386 &&
                 headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].Size
             ? Obstacle::none
             : Obstacle::not_x86_64;
}

}  // namespace clwhy::os
