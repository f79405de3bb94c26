#include "record/recorder/entry/linker.hpp"

#include <dlfcn.h>
#include <link.h>

// The linker defines these around this library's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];

namespace clwhy::recorder {
namespace {

// The version of the oldest glibc on each processor, which all later ones still define.
#if defined(__x86_64__)
constexpr char first_glibc[] = "GLIBC_2.2.5";
#elif defined(__aarch64__)
constexpr char first_glibc[] = "GLIBC_2.17";
#elif defined(__arm__)
constexpr char first_glibc[] = "GLIBC_2.4";
#else
#error "The recorder runs on x86-64, aarch64 and 32-bit ARM"
#endif

const link_map* link_map_of(const void* address) {
  Dl_info info;
  void* map = nullptr;
  return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) ? static_cast<link_map*>(map) : nullptr;
}

}  // namespace

// Sanitizers call dlsym before they have started, so this must not be instrumented.
__attribute__((no_sanitize("address", "thread"))) Dlsym* real_dlsym() {
  static void* known;
  void* function = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!function) {
    function = dlvsym(RTLD_NEXT, "dlsym", first_glibc);
    __atomic_store_n(&known, function, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<Dlsym*>(function);
}

void* next_definition_of(const char* name) { return real_dlsym()(RTLD_NEXT, name); }

int real_dlclose(void* handle) {
  static NextFunction<int(void*)> next;
  return next("dlclose")(handle);
}

void* find_symbol(void* handle, const char* name) {
  void* symbol = real_dlsym()(handle, name);
  if (!symbol) dlerror();
  return is_in_recorder(symbol) ? nullptr : symbol;
}

bool is_in_recorder(const void* address) {
  const auto at = reinterpret_cast<uintptr_t>(address);
  return at >= reinterpret_cast<uintptr_t>(__ehdr_start) &&
         at < reinterpret_cast<uintptr_t>(_etext);
}

const char* module_path_of(const void* address) {
  const link_map* map = link_map_of(address);
  return map ? map->l_name : nullptr;
}

void keep_loaded(const void* address) {
  const char* path = module_path_of(address);
  if (path && *path && !dlopen(path, RTLD_LAZY | RTLD_NOLOAD)) dlerror();
}

OpenModule::OpenModule(const char* path)
    : handle_(path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
  if (!handle_) dlerror();
}

OpenModule::~OpenModule() {
  if (handle_) real_dlclose(handle_);
}

}  // namespace clwhy::recorder
