// Threads, processes, callbacks and destructors.
#include <link.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>
#include <vector>

#include "scene.hpp"

namespace {

void ask_for_platforms() {
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(0, nullptr, &count));
}

void flush_by_path(unsigned path, int depth) {
  if (depth == 0) return void(clFlush(nullptr));
  if (path % 2) return flush_by_path(path / 2, depth - 1);
  flush_by_path(path / 2, depth - 1);
}

struct CallsWhenDestroyed {
  bool armed = false;
  ~CallsWhenDestroyed() {
    if (!armed) return;
    const clwhy::Phase phase("destructor");
    ask_for_platforms();
  }
} static_object;

std::atomic<int> callbacks_run;

template <class Handle, class... Status>
void CL_CALLBACK call_from_callback(Handle /*object*/, Status... /*status*/, void* data) {
  const clwhy::Phase phase(static_cast<const char*>(data));
  ask_for_platforms();
  callbacks_run++;
}

}  // namespace

SCENE(callbacks) {
  char names[][10] = {"queued", "inline", "buffer", "build"};
  cl_event event, gate = user_event(rig);
  const example::Launch tiny = rig.tiny();
  ENQUEUE(rig.queue, tiny, &event);
  const auto on_event = [](cl_event it, cl_int, void* name) {
    call_from_callback<cl_event>(it, name);
  };
  CHECK(clSetEventCallback(event, CL_COMPLETE, on_event, names[0]));
  CHECK(clFinish(rig.queue));
  CHECK(clSetEventCallback(gate, CL_COMPLETE, on_event, names[1]));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  cl_mem buffer = rig.buffer(4);
  CHECK(clSetMemObjectDestructorCallback(buffer, call_from_callback<cl_mem>, names[2]));
  CHECK(clReleaseMemObject(buffer));
  const char* source = "kernel void nothing() {}";
  CHECK(clBuildProgram(clCreateProgramWithSource(rig.context, 1, &source, nullptr, nullptr), 0,
                       nullptr, nullptr, call_from_callback<cl_program>, names[3]));
  while (callbacks_run < 4) example::sleep_ms(1);
  std::printf("without a function: %d\n", clSetEventCallback(event, CL_COMPLETE, nullptr, nullptr));
}

SCENE(destructors) {
  static_object.armed = true;
  std::thread([] {
    thread_local CallsWhenDestroyed object;
    object.armed = true;
  }).join();
}

SCENE(forks) {
  std::atomic<bool> done = false;
  std::thread busy([&] {
    while (!done) ask_for_platforms(), std::this_thread::sleep_for(std::chrono::microseconds(50));
  });
  for (int i = 0; i < 8; i++) {
    const pid_t child = fork();
    if (child == 0) {
      clwhy_range_begin("child");
      ask_for_platforms();
      if (i == 0) execl("/proc/self/exe", "again", "helpers", nullptr);
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    std::printf("%d\n", status);
  }
  done = true;
  busy.join();
}

// The recorder walks the list of modules for each new stack, and so does a child's dlopen.
SCENE(forks_among_new_stacks) {
  const std::jthread busy([](const std::stop_token& stop) {
    for (unsigned path = 0; !stop.stop_requested(); path++) flush_by_path(path, 12);
  });
  int ended_well = 0;
  for (int status = 0; status == 0 && ended_well < 20; ended_well += status == 0) {
    if (fork() == 0) {
      alarm(30);
      _exit(dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 0; }, nullptr));
    }
    wait(&status);
  }
  std::printf("%d\n", ended_well);
}

// As in a coroutine library that leaves anything at all above its first frame.
SCENE(wild_return_address) {
  static ucontext_t home, coroutine;
  static char stack[1 << 17];
  getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = stack, .ss_size = sizeof stack};
  const auto body = +[] {
    static_cast<uintptr_t*>(__builtin_frame_address(0))[1] = 0x4141'4141;
    const clwhy::Phase phase("scene");
    ask_for_platforms();
    setcontext(&home);
  };
  makecontext(&coroutine, body, 0);
  swapcontext(&home, &coroutine);
}

SCENE(many_threads) {
  cl_program program = rig.build("kernel void one(global int* out) { *out = 1; }");
  const auto launch_some = [&](cl_command_queue queue) {
    const example::Launch launch{rig.kernel(program, "one"), 1, 1};
    example::set_arguments(launch.kernel, rig.buffer(4));
    const clwhy::Phase phase("scene");
    for (int i = 1; i <= 50; i++) {
      cl_event event = nullptr;
      ENQUEUE(queue, launch, i % 2 ? &event : nullptr);
      if (i % 5 == 0) CHECK(event ? clWaitForEvents(1, &event) : clFinish(queue));
      if (event) CHECK(clReleaseEvent(event));
    }
  };
  std::vector<std::thread> threads(64);
  for (size_t i = 0; i < threads.size(); i++)
    threads[i] = std::thread(launch_some, i % 2 ? rig.queue : rig.new_queue());
  for (std::thread& thread : threads) thread.join();
}

// Queues come and go, and each event is released by another thread than the one that asked for it.
SCENE(objects_change_hands) {
  cl_program program = rig.build("kernel void one(global int* out) { *out = 1; }");
  std::atomic<cl_event> handed_on = user_event(rig);
  const auto work = [&] {
    for (int round = 0; round < 40; round++) {
      cl_command_queue queue = rig.new_queue(round % 2 ? CL_QUEUE_PROFILING_ENABLE : 0);
      const example::Launch launch{rig.kernel(program, "one"), 1, 1};
      example::set_arguments(launch.kernel, rig.buffer(4));
      const clwhy::Phase phase("scene");
      cl_event event;
      ENQUEUE(queue, launch, nullptr);
      ENQUEUE(queue, launch, &event);
      CHECK(clRetainEvent(event));
      const auto release = [](cl_event it, cl_int, void*) {
        CHECK(clReleaseEvent(it));
        callbacks_run++;
      };
      CHECK(clSetEventCallback(event, CL_COMPLETE, release, nullptr));
      ask<cl_uint>(clGetEventInfo, CL_EVENT_REFERENCE_COUNT, event);
      cl_event anothers = handed_on.exchange(event);
      CHECK(clReleaseEvent(anothers));
      CHECK(round % 3 ? clFlush(queue) : clFinish(queue));
      if (round == 20) example::sleep_ms(250);  // the recorder's own thread gets a turn
      CHECK(clReleaseCommandQueue(queue));
    }
  };
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  while (callbacks_run < 8 * 40) example::sleep_ms(1);
  example::sleep_ms(20);
}

SCENE(short_threads) {
  for (int i = 0; i < 10'000; i++) std::thread([&] { clFlush(rig.queue); }).join();
}
