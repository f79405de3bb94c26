// Calls and callbacks that never return, and programs that go on all the same.
#include <csetjmp>
#include <csignal>

#include "scene.hpp"

namespace {

sigjmp_buf landing;

void jump(int /*signal*/) { siglongjmp(landing, 1); }

// From deeper in the stack than the call that was left.
[[gnu::noinline]] void go_on(const example::Rig& rig) {
  volatile char room[16384];
  room[0] = 0;
  const clwhy::Phase phase("after");
  CHECK(clFlush(rig.queue));
  std::printf("went on %d\n", room[0]);
}

// Its callback runs within the call.
void build_with(const example::Rig& rig, void (*callback)(cl_program, void*)) {
  const char* source = "kernel void k() {}";
  clBuildProgram(clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr), 0, nullptr,
                 nullptr, callback, const_cast<example::Rig*>(&rig));
}

}  // namespace

SCENE(jump_from_call) {
  std::signal(SIGSEGV, jump);
  if (!sigsetjmp(landing, 1))
    clGetDeviceInfo(rig.device, CL_DEVICE_NAME, 256, reinterpret_cast<void*>(8), nullptr);
  example::sleep_ms(1500);
  go_on(rig);
}

SCENE(jump_from_callback) {
  if (!sigsetjmp(landing, 0)) build_with(rig, [](cl_program, void*) { jump(0); });
  go_on(rig);
}

SCENE(jump_within_callback) {
  build_with(rig, [](cl_program, void* it) {
    if (!sigsetjmp(landing, 0)) jump(0);
    go_on(*static_cast<example::Rig*>(it));
  });
}

SCENE(throw_from_callback) {
  try {
    build_with(rig, [](cl_program, void*) { throw 1; });
  } catch (int) {
    go_on(rig);
  }
}
