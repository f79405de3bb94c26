#include "record/recorder/entry/linker.hpp"

#include <dlfcn.h>

#include <cstring>

#include "os/linux/c_library.hpp"
#include "record/recorder/linux/dynamic_section.hpp"
#include "record/recorder/linux/module_list.hpp"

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

void* next_export(const char* name) {
  void* found = nullptr;
  bool is_after_us = false;
  find_module([&](const dl_phdr_info& module) {
    if (is_after_us) found = DynamicSection(module).definition_of(name);
    is_after_us |= holds(module, __ehdr_start);
    return found != nullptr;
  });
  return found;
}

// Null if it is not loaded. Android's dlopen sees only the libraries of its caller's namespace, and
// a vendor's driver may be in another.
void* open_loaded(const char* path) {
  if (!path || !*path) return nullptr;
  const void* inside = nullptr;
  if (os::extra::dlopen_as)
    find_module([&](const dl_phdr_info& module) {
      if (std::strcmp(module.dlpi_name, path) == 0) inside = module.dlpi_phdr;
      return inside != nullptr;
    });
  constexpr int flags = RTLD_LAZY | RTLD_NOLOAD;
  void* handle = inside ? os::extra::dlopen_as(path, flags, inside) : dlopen(path, flags);
  if (!handle) dlerror();
  return handle;
}

}  // namespace

// Sanitizers call dlsym before they have started, so this must not be instrumented. On glibc, they
// also intercept the walk over the modules.
__attribute__((no_sanitize("address", "thread"))) Dlsym* real_dlsym() {
  static void* known;
  void* function = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!function) {
    function = os::c_library() == os::CLibrary::glibc
                   ? os::extra::dlvsym(RTLD_NEXT, "dlsym", first_glibc)
                   : next_export("dlsym");
    __atomic_store_n(&known, function, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<Dlsym*>(function);
}

void* next_definition_of(const char* name) { return find_symbol(RTLD_NEXT, name); }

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
  const char* path = nullptr;
  find_module([&](const dl_phdr_info& module) {
    if (holds(module, address)) path = module.dlpi_name;
    return path != nullptr;
  });
  return path;
}

void keep_loaded(const void* address) { open_loaded(module_path_of(address)); }

OpenModule::OpenModule(const char* path) : handle_(open_loaded(path)) {}

OpenModule::~OpenModule() {
  if (handle_) real_dlclose(handle_);
}

}  // namespace clwhy::recorder
