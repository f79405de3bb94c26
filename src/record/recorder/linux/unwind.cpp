#include "record/recorder/sites/unwind.hpp"

#include <unwind.h>

#include "record/recorder/linux/module_list.hpp"
#include "record/recorder/support/words.hpp"

namespace clwhy::recorder {
namespace {

// Leaves out the Thumb bit and pointer signatures.
uintptr_t code_address(uintptr_t word) {
#if defined(__arm__)
  word &= ~uintptr_t{1};
#elif defined(__aarch64__)
  // Where a signature starts depends on the kernel. XPACLRI knows, and older processors skip it.
  asm("mov x30, %0\nhint 7\nmov %0, x30" : "+r"(word) : : "x30");
#endif
  return word;
}

struct UnwoundFrame {
  const uintptr_t* stack_pointer;
  const uintptr_t* frame_record;  // aarch64 only
};

UnwoundFrame frame_of(_Unwind_Context* context) {
#if defined(__arm__)
  return {reinterpret_cast<uintptr_t*>(_Unwind_GetGR(context, 13)), nullptr};
#elif defined(__aarch64__)
  return {reinterpret_cast<uintptr_t*>(_Unwind_GetCFA(context)),
          reinterpret_cast<uintptr_t*>(_Unwind_GetGR(context, 29))};
#else
  return {reinterpret_cast<uintptr_t*>(_Unwind_GetCFA(context)), nullptr};
#endif
}

// A function keeps its return address in its frame record, or else at the top of its frame.
const uintptr_t* find_home(uintptr_t address, const UnwoundFrame& callee, const uintptr_t* top) {
  constexpr ptrdiff_t deepest_home = 64;
  const auto holds_it = [&](const uintptr_t* word) {
    return word >= callee.stack_pointer && word < top && code_address(*word) == address;
  };
  if (callee.frame_record && holds_it(callee.frame_record + 1)) return callee.frame_record + 1;
  for (ptrdiff_t below = 1; below <= deepest_home; below++)
    if (holds_it(top - below)) return top - below;
  return nullptr;
}

// Its unwind table stands in for one that is missing. It has a body, so that it is not merged.
[[gnu::noinline]] void code_without_tables() { asm volatile("nop; nop; nop"); }

struct StackWalk {
  Stack stack;
  UnwoundFrame callee;  // all null while still in the recorder's frames
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* context, void* state) {
  auto& [stack, callee] = *static_cast<StackWalk*>(state);
  const uintptr_t address = code_address(_Unwind_GetIP(context));
  const bool is_last = _Unwind_GetRegionStart(context) == to_word(&code_without_tables);
  if (!callee.stack_pointer) {
    if (address == stack.addresses[0]) callee = frame_of(context);
    return is_last ? _URC_END_OF_STACK : _URC_NO_REASON;
  }
  const UnwoundFrame frame = frame_of(context);
  const uintptr_t* home = address ? find_home(address, callee, frame.stack_pointer) : nullptr;
  if (!home) return _URC_END_OF_STACK;
  stack.addresses[stack.depth] = address;
  stack.homes[stack.depth++] = home;
  callee = frame;
  return stack.depth < max_frames && !is_last ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

// Where it finds no table, libgcc reads the code at the return address. At the top of a coroutine's
// stack, that address may be any leftover.
#if defined(CLWHY_WRAPS_FIND_FDE) && !defined(__arm__)
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const void* __real__Unwind_Find_FDE(void* address, void* bases);
extern "C" const void* __wrap__Unwind_Find_FDE(void* address, void* bases) {
  const void* table = __real__Unwind_Find_FDE(address, bases);
  return table ? table
               : __real__Unwind_Find_FDE(reinterpret_cast<void*>(&code_without_tables), bases);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
#endif

Stack unwind_from(const void* caller) {
  StackWalk walk{{1, {code_address(to_word(caller))}, {}}, {}};
  const ForkDelay delay;  // before glibc 2.35, the unwinder walks the list of modules
  _Unwind_Backtrace(visit_frame, &walk);
  return walk.stack;
}

}  // namespace clwhy::recorder
