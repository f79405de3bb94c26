// Linux has three C libraries: glibc, musl and Android's bionic. What only some of them offer is a
// weak reference here, and null where it is lacking. So one source builds against each, and a
// recorder that was built against glibc also loads into a musl program.
#pragma once

#include <cstdint>

#define CLWHY_IF_PRESENT(symbol) asm(#symbol) __attribute__((weak, visibility("default")))

namespace clwhy::os {
namespace extra {

using ForkHandler = void();

// glibc.
const char* glibc_version() CLWHY_IF_PRESENT(gnu_get_libc_version);
int on_exit(void (*handler)(int, void*), void* argument) CLWHY_IF_PRESENT(on_exit);

// glibc and bionic.
void* dlvsym(void* handle, const char* name, const char* version) CLWHY_IF_PRESENT(dlvsym);
int register_atfork(ForkHandler* before, ForkHandler* in_parent, ForkHandler* in_child,
                    void* module) CLWHY_IF_PRESENT(__register_atfork);

// glibc and musl.
int dlinfo(void* handle, int request, void* answer) CLWHY_IF_PRESENT(dlinfo);
int set_cancel_state(int state, int* before) CLWHY_IF_PRESENT(pthread_setcancelstate);

// musl. The others define it in a static library, by way of `register_atfork`.
int atfork(ForkHandler* before, ForkHandler* in_parent, ForkHandler* in_child)
    CLWHY_IF_PRESENT(pthread_atfork);

// bionic. A value has up to 92 bytes. The other is dlopen in the linker namespace of `caller`.
int system_property(const char* name, char* value) CLWHY_IF_PRESENT(__system_property_get);
void* dlopen_as(const char* path, int flags, const void* caller) CLWHY_IF_PRESENT(__loader_dlopen);

}  // namespace extra

enum class CLibrary : uint8_t { glibc, musl, bionic };

// The one that this process runs on. Inlined, for code that runs before a sanitizer has started.
[[gnu::always_inline]] inline CLibrary c_library() {
  if (extra::glibc_version) return CLibrary::glibc;
  return extra::system_property ? CLibrary::bionic : CLibrary::musl;
}

// As pthread_atfork, for code that is never unloaded.
inline void on_fork(extra::ForkHandler* before, extra::ForkHandler* in_parent,
                    extra::ForkHandler* in_child) {
  if (extra::register_atfork)
    extra::register_atfork(before, in_parent, in_child, nullptr);
  else
    extra::atfork(before, in_parent, in_child);
}

}  // namespace clwhy::os

#undef CLWHY_IF_PRESENT
