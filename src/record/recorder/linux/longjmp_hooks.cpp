// Sees a jump before it is taken, to learn whether it leaves an open call.
#include <bit>
#include <csetjmp>

#include "record/recorder/calls/abandoned.hpp"
#include "record/recorder/entry/linker.hpp"

namespace clwhy::recorder {
namespace {

// glibc keeps the stack pointer in one word of a jmp_buf, XORed with a secret and perhaps rotated.
#if defined(__x86_64__)
#define CLWHY_READ_STACK_POINTER "mov %%rsp, %0"
constexpr int stack_pointer_word = 6, rotation = 17;
#elif defined(__aarch64__)
#define CLWHY_READ_STACK_POINTER "mov %0, sp"
constexpr int stack_pointer_word = 13, rotation = 0;
#else
#define CLWHY_READ_STACK_POINTER "mov %0, sp"
constexpr int stack_pointer_word = 0, rotation = 0;
#endif

uintptr_t masked_stack_pointer(const void* buffer) {
  return std::rotr(static_cast<const uintptr_t*>(buffer)[stack_pointer_word], rotation);
}

// A buffer of our own gives the secret away.
[[gnu::noinline]] uintptr_t stack_pointer_in(const void* buffer) {
  jmp_buf here;
  _setjmp(here);
  uintptr_t stack_pointer = 0;
  asm volatile(CLWHY_READ_STACK_POINTER : "=r"(stack_pointer));
  return masked_stack_pointer(buffer) ^ masked_stack_pointer(here) ^ stack_pointer;
}

using Jump = void(void*, int);

void before_jump(const void* buffer) {
  if (local().inside || local().callback) abandon_frames_below(stack_pointer_in(buffer));
}

}  // namespace

// The real ones are looked up at the start, since a signal handler cannot.
#define CLWHY_JUMP_HOOK(name)                                                          \
  static NextFunction<Jump> next_##name;                                               \
  [[gnu::constructor]] static void find_##name() { next_##name(#name); }               \
  [[gnu::visibility("default")]] void hook_##name(void* buffer, int value) asm(#name); \
  void hook_##name(void* buffer, int value) {                                          \
    before_jump(buffer);                                                               \
    next_##name(#name)(buffer, value);                                                 \
  }
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
CLWHY_JUMP_HOOK(longjmp)
CLWHY_JUMP_HOOK(_longjmp)
CLWHY_JUMP_HOOK(siglongjmp)
CLWHY_JUMP_HOOK(__longjmp_chk)
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace clwhy::recorder
