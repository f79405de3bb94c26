// What the recorder does once it is in a process: it finds OpenCL libraries now and as they load,
// follows the program into its children, and learns of its exit while the drivers still run.
#include <algorithm>

#include "os/signals.hpp"
#include "os/thread.hpp"
#include "os/windows/injection.hpp"
#include "record/recorder/calls/thread.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/system.hpp"
#include "record/recorder/timing/watcher.hpp"
#include "record/recorder/transport/membership.hpp"
#include "record/recorder/windows/modules.hpp"
#include "record/recorder/windows/patches.hpp"

namespace clwhy::recorder {
namespace {

// Every way to start a program, and to exit, ends in one of these functions of ntdll.
using CreateUserProcess = LONG(HANDLE* process, HANDLE* thread, ACCESS_MASK, ACCESS_MASK, void*,
                               void*, ULONG, ULONG thread_flags, void*, void*, void*);
using ExitUserProcess = void(DWORD status);
constinit CreateUserProcess* real_create_process = nullptr;
constinit ExitUserProcess* real_exit_process = nullptr;

constinit os::Path own_path = {};
constinit Relaxed<uint64_t> images_loaded, images_unloaded;
constinit Relaxed<bool> is_cut_off;

void note_unrecorded(HANDLE process, const char* why) {
  wchar_t wide[MAX_PATH];
  DWORD size = std::size(wide);
  os::Path path = "a program";
  if (QueryFullProcessImageNameW(process, 0, wide, &size)) os::to_utf8({wide, size}, path);
  membership.pool.note_unrecordable(path, why);
}

template <class... Arguments>
LONG create_process(HANDLE* process, HANDLE* thread, ACCESS_MASK process_rights,
                    ACCESS_MASK thread_rights, void* process_attributes, void* thread_attributes,
                    ULONG process_flags, ULONG thread_flags, Arguments... rest) {
  const LONG status =
      real_create_process(process, thread, process_rights, thread_rights, process_attributes,
                          thread_attributes, process_flags, thread_flags, rest...);
  if (status < 0 || membership.pool.header().closed) return status;
  const os::ThreadStateGuard guard;
  constexpr ULONG is_suspended = 1;  // CreateProcess always asks for that, and resumes it later
  if (!os::can_inject_into(*process))
    note_unrecorded(*process, "it is not a 64-bit x86 program");
  else if (thread_flags & is_suspended &&
           os::inject(*process, *thread, own_path, parents_pool_variable, membership.pool.path()))
    membership.pool.note_exec(GetProcessId(*process));
  else
    note_unrecorded(*process, "the recorder could not be loaded into it");
  return status;
}

// Next, Windows ends all other threads, and only then tells the libraries.
void exit_process(DWORD status) {
  // Ctrl-C ends a program this way, and so does Microsoft's C library after a crash.
  is_cut_off = std::ranges::count(os::windows_endings, status, &os::WindowsEnding::status);
  stop_watcher();
  if (Stream* stream = membership.pid && !is_cut_off ? this_stream() : nullptr)
    stream->write(slot::rare, trace::Kind::process, ticks(), {0, 0, 0, 0, 0, 0, 0, true});
  real_exit_process(status);
}

void patch_all_imports() {
  find_image([](Image image, void*) { return patch_imports(image), false; });
}

// True if it is an OpenCL library, and so others may import from it.
bool patch_if_opencl(Image image) {
  const Module::Role role = role_of(image);
  if (role != Module::Role::library && role != Module::Role::driver) return false;
  if (!image.export_slot("clGetPlatformIDs")) return false;
  if (!patch_opencl_library(image, role == Module::Role::driver))
    note_unrecorded(GetCurrentProcess(), "its OpenCL functions could not be redirected");
  return true;
}

struct LoadNotice {
  ULONG flags;
  const void *path, *name;
  const void* base;
};

// Windows has mapped the image, and none of its code has run.
void CALLBACK on_image(ULONG event, const LoadNotice* notice, void* /*context*/) {
  constexpr ULONG loaded = 1;
  if (event != loaded) {
    images_unloaded.add(1);
    return void(code_generation.add(1));
  }
  const os::ThreadStateGuard guard;
  images_loaded.add(1);
  const Image image(notice->base);
  // Within a call, it is a loader that loads its drivers.
  if (!local().inside && patch_if_opencl(image)) patch_all_imports();
  patch_imports(image);
}

bool is_being_loaded_as_layer() {
  void* frames[60];
  return std::any_of(
      frames, frames + RtlCaptureStackBackTrace(0, std::size(frames), frames, nullptr),
      [](void* frame) { return has_role(module_at(to_word(frame)), Module::Role::library); });
}

// A driver that is here already has served a library that the program links, as that started.
void note_calls_before_us() {
  const auto has = [](Module::Role role) {
    return find_image(
        [](Image image, void* it) { return role_of(image) == *static_cast<Module::Role*>(it); },
        &role);
  };
  if (has(Module::Role::library) && has(Module::Role::driver) && !is_being_loaded_as_layer())
    note_unrecorded(GetCurrentProcess(),
                    "one of its libraries called OpenCL while loading, before the recorder could");
}

[[gnu::constructor]] void attach() {
  const os::ThreadStateGuard guard;
  find_launcher();
  // Within an outer `clwhy run`, the recorder that came first serves the inner one too.
  if (!membership.pool ||
      Image(GetModuleHandleW(L"clwhy-recorder.dll")).base() != Image::of_recorder().base())
    return;
  // A file system without locks leaves only the id to go by.
  if (membership.pool.reopen().byte_is_locked(0))
    membership.pool.forget_exec(GetCurrentProcessId());
  keep_loaded(own_path);
  Image::of_recorder().path(own_path);
  real_create_process = os::system_function<CreateUserProcess>(L"ntdll", "NtCreateUserProcess");
  real_exit_process = os::system_function<ExitUserProcess>(L"ntdll", "RtlExitUserProcess");
  CreateUserProcess* create = create_process<void*, void*, void*>;
  redirect(reinterpret_cast<void*>(real_create_process), reinterpret_cast<void*>(create));
  redirect(reinterpret_cast<void*>(real_exit_process), reinterpret_cast<void*>(exit_process));

  void* registration = nullptr;
  os::system_function<LONG(ULONG, decltype(&on_image), void*, void**)>(
      L"ntdll", "LdrRegisterDllNotification")(0, on_image, nullptr, &registration);
  note_calls_before_us();
  find_image([](Image image, void*) { return patch_if_opencl(image), false; });
  patch_all_imports();
}

}  // namespace

LinkerCounts linker_counts() { return {images_loaded, images_unloaded}; }

bool system::is_exit_orderly() { return !is_cut_off; }

}  // namespace clwhy::recorder
