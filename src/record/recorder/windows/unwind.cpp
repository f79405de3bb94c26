#include "record/recorder/sites/unwind.hpp"

#include "os/windows/win32.hpp"

namespace clwhy::recorder {

Stack unwind_from(const void* caller) {
  Stack stack{1, {reinterpret_cast<uintptr_t>(caller)}, {}};
  ULONG_PTR lowest = 0, highest = 0;
  GetCurrentThreadStackLimits(&lowest, &highest);
  CONTEXT frame;
  RtlCaptureContext(&frame);
  for (bool is_in_program = false; stack.depth < max_frames;) {
    DWORD64 base = 0, established = 0;
    void* handler_data = nullptr;
    const DWORD64 below = frame.Rsp;
    // A coroutine's stack is not the system's, and what lies above its top may be anything.
    RUNTIME_FUNCTION* function = below >= lowest && below < highest
                                     ? RtlLookupFunctionEntry(frame.Rip, &base, nullptr)
                                     : nullptr;
    if (!function) break;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, frame.Rip, function, &frame, &handler_data,
                     &established, nullptr);
    if (!frame.Rip || frame.Rsp <= below || frame.Rsp > highest) break;
    const uintptr_t* home = reinterpret_cast<uintptr_t*>(frame.Rsp) - 1;
    if (*home != frame.Rip) break;
    if (is_in_program) {
      stack.addresses[stack.depth] = frame.Rip;
      stack.homes[stack.depth++] = home;
    }
    is_in_program |= frame.Rip == stack.addresses[0];
  }
  return stack;
}

}  // namespace clwhy::recorder
