// Hands thunks to programs that open OpenCL at run time.
//
// What dlsym finds depends on who called it, which it learns from its return address. So the hook
// only chooses a function, and a few lines of assembly jump to it with the caller's frame intact.
#include <dlfcn.h>

#include "os/linux/c_library.hpp"
#include "record/recorder/calls/thread.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/entry/thunks.hpp"
#include "record/recorder/linux/module_list.hpp"
#include "record/recorder/linux/pointer_loader.hpp"

namespace clwhy::recorder {
namespace {

// Programs fetch a hundred functions in a row, and a table takes as many look-ups.
const Library* library_holding(void* handle, Api api, void* function) {
  static std::atomic<const Library*> latest;
  const Library* library = latest;
  if (!library || library->find(api) != function) latest = library = library_of_handle(handle);
  return library;
}

// Fails as dlsym does, with a message for dlerror().
void* fail_to_find(const char* name) {
  void* volatile none = real_dlsym()(RTLD_NEXT, name);  // no tail call: "next" is after us
  return none;
}

// A loader that is linked into the program, or bound past the recorder, starts up outside any call.
// It asks each driver for two functions only, where a program would want more.
bool is_loaders_question(const Library& library, Api api) {
  const void* first_function = library.find(Api::clGetPlatformIDs);
  if (!first_function) return true;
  return (api == Api::clGetExtensionFunctionAddress || api == Api::clGetPlatformInfo) &&
         !has_role(module_at(to_word(first_function)), Module::Role::library) &&
         !has_thunks(library);
}

// A loader that dlmopen has put in another namespace has its own copy of us for a layer.
bool has_own_recorder(void* handle) {
  constexpr int namespace_query = 1;
  long space = 0;
  return os::c_library() == os::CLibrary::glibc &&
         os::extra::dlinfo(handle, namespace_query, &space) == 0 && space != 0;
}

void* dlsym_in_handle(void* handle, const char* name) {
  Api api{};
  find_api(name, api);
  void* function = real_dlsym()(handle, name);
  if (!function) return nullptr;
  if (is_in_recorder(function)) return fail_to_find(name) ? function : nullptr;
  if (has_own_recorder(handle)) return function;
  const Library* library = library_holding(handle, api, function);
  if (!library || is_loaders_question(*library, api)) return function;
  return wrap_function(api, function, library);
}

// The global scope has no such function but ours, which must not show unless the caller's own
// dependencies have one.
[[gnu::noinline]] void* dlsym_in_callers_scope(void* /*handle*/, const char* name) {
  Api api{};
  find_api(name, api);
  const char* caller = module_path_of(__builtin_return_address(0));
  void* function = function_seen_by(caller, api);
  return function ? wrap_function(api, function, library_seen_by(caller)) : fail_to_find(name);
}

bool is_loaded_before_recorder(const void* address) {
  bool comes_first = false;
  find_module([&](const dl_phdr_info& module) {
    if (holds(module, &targets)) return true;
    return comes_first = holds(module, address);
  });
  return comes_first;
}

[[gnu::noinline]] Dlsym* choose_for_opencl(void* handle, const char* name, const void* caller) {
  Api api{};
  if (!find_api(name, api)) return real_dlsym();
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
    return local().inside ? real_dlsym() : dlsym_in_handle;  // a loader or driver sets itself up
  const bool would_find_ours =
      handle == RTLD_NEXT ? is_loaded_before_recorder(caller) : !find_symbol(RTLD_DEFAULT, name);
  return would_find_ours && !find_symbol(RTLD_NEXT, name) ? dlsym_in_callers_scope : real_dlsym();
}

void* dlsym_of_pointer_loader(void* handle, const char* name) {
  return wrap_pointer_loader(real_dlsym()(handle, name));
}

[[gnu::noinline]] Dlsym* choose_for_pointer_loader(void* handle) {
  return handle == RTLD_DEFAULT || handle == RTLD_NEXT || local().inside ? real_dlsym()
                                                                         : dlsym_of_pointer_loader;
}

}  // namespace

// Runs before any constructor, and before a sanitizer can serve the libc calls that it intercepts.
extern "C" __attribute__((used, no_sanitize("address", "thread"))) Dlsym* clwhy_choose_dlsym(
    void* handle, const char* name, const void* caller) {
  if (!name) return real_dlsym();  // Android answers that with an error
  if (name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z')
    return choose_for_opencl(handle, name, caller);
  for (size_t i = 0; name[i] == pointer_loader_name[i]; i++)
    if (!name[i]) return choose_for_pointer_loader(handle);
  return real_dlsym();
}

}  // namespace clwhy::recorder

#if defined(__x86_64__)
#define CLWHY_DLSYM_BODY         \
  ".cfi_startproc\n"             \
  "endbr64\n"                    \
  "mov (%rsp), %rdx\n"           \
  "sub $24, %rsp\n"              \
  ".cfi_adjust_cfa_offset 24\n"  \
  "mov %rdi, (%rsp)\n"           \
  "mov %rsi, 8(%rsp)\n"          \
  "call clwhy_choose_dlsym\n"    \
  "mov (%rsp), %rdi\n"           \
  "mov 8(%rsp), %rsi\n"          \
  "add $24, %rsp\n"              \
  ".cfi_adjust_cfa_offset -24\n" \
  "jmp *%rax\n"                  \
  ".cfi_endproc\n"
#elif defined(__aarch64__)
#define CLWHY_DLSYM_BODY            \
  ".cfi_startproc\n"                \
  "hint 34\n" /* a branch target */ \
  "stp x29, x30, [sp, -32]!\n"      \
  ".cfi_adjust_cfa_offset 32\n"     \
  ".cfi_offset x30, -24\n"          \
  "stp x0, x1, [sp, 16]\n"          \
  "mov x2, x30\n"                   \
  "bl clwhy_choose_dlsym\n"         \
  "mov x16, x0\n"                   \
  "ldp x0, x1, [sp, 16]\n"          \
  "ldp x29, x30, [sp], 32\n"        \
  ".cfi_adjust_cfa_offset -32\n"    \
  ".cfi_restore x30\n"              \
  "br x16\n"                        \
  ".cfi_endproc\n"
#else  // assembles as ARM or as Thumb-2, whichever the rest of the file is
#define CLWHY_DLSYM_BODY    \
  "push {r0, r1, r4, lr}\n" \
  "mov r2, lr\n"            \
  "bl clwhy_choose_dlsym\n" \
  "mov ip, r0\n"            \
  "pop {r0, r1, r4, lr}\n"  \
  "bx ip\n"
#endif

asm(".pushsection .text\n"
    ".globl dlsym\n"
    ".type dlsym, %function\n"
    ".p2align 4\n"
#if defined(__thumb__)
    ".syntax unified\n"
    ".thumb_func\n"
#endif
    "dlsym:\n" CLWHY_DLSYM_BODY
    ".size dlsym, . - dlsym\n"
    ".popsection\n");
