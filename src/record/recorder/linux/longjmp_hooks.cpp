// Sees a jump before it is taken, to learn whether it leaves an open call.
#include <bit>
#include <csetjmp>

#include "os/linux/c_library.hpp"
#include "record/recorder/calls/abandoned.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/linux/hook.hpp"

namespace clwhy::recorder {
namespace {

// One word of a jmp_buf has the stack pointer, perhaps XORed with a secret and then rotated.
struct JumpLayout {
  int word, rotation = 0;
  uintptr_t pushed = 0;  // bytes of setjmp's own call that the stored pointer includes
};

// For glibc, musl and bionic.
#if defined(__x86_64__)
#define CLWHY_READ_STACK_POINTER "mov %%rsp, %0"
constexpr JumpLayout jump_layouts[] = {{6, 17}, {6}, {6, 0, 8}};
#elif defined(__aarch64__)
#define CLWHY_READ_STACK_POINTER "mov %0, sp"
constexpr JumpLayout jump_layouts[] = {{13}, {13}, {3}};
#else
#define CLWHY_READ_STACK_POINTER "mov %0, sp"
constexpr JumpLayout jump_layouts[] = {{0}, {8}, {}};  // 32-bit Android is not built for
#endif

// A buffer of our own gives the secret away.
[[gnu::noinline]] uintptr_t stack_pointer_in(const void* buffer) {
  jmp_buf here;
  _setjmp(here);
  uintptr_t stack_pointer = 0;
  asm volatile(CLWHY_READ_STACK_POINTER : "=r"(stack_pointer));
  const JumpLayout layout = jump_layouts[static_cast<size_t>(os::c_library())];
  const auto masked = [&](const void* in) {
    return std::rotr(static_cast<const uintptr_t*>(in)[layout.word], layout.rotation);
  };
  return (masked(buffer) ^ masked(here) ^ (stack_pointer - layout.pushed)) + layout.pushed;
}

using Jump = void(void*, int);

void before_jump(const void* buffer) {
  if (local().inside || local().callback) abandon_frames_below(stack_pointer_in(buffer));
}

}  // namespace

// The real ones are looked up at the start, since a signal handler cannot.
#define CLWHY_JUMP_HOOK(name)                                            \
  static NextFunction<Jump> next_##name;                                 \
  [[gnu::constructor]] static void find_##name() { next_##name(#name); } \
  CLWHY_HOOK(void, name, void* buffer, int value) {                      \
    before_jump(buffer);                                                 \
    next_##name(#name)(buffer, value);                                   \
  }
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
CLWHY_JUMP_HOOK(longjmp)
CLWHY_JUMP_HOOK(_longjmp)
CLWHY_JUMP_HOOK(siglongjmp)
CLWHY_JUMP_HOOK(__longjmp_chk)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace clwhy::recorder
