// The calls that wait for the device on some drivers, made while it has 100 ms of work.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "maps.hpp"

namespace clwhy::bench {
namespace {

double milliseconds_of(const std::function<void()>& action) {
  const auto begin = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begin)
      .count();
}

constexpr const char* stall_source = R"(
__kernel void spin(__global uint* out, uint rounds) {
  uint x = 1;
  for (uint n = 0; n < rounds; ++n) x = x * x + n;
  *out = x;
}
__kernel void touch(__global uint* data) { data[get_global_id(0)] += 1; })";

}  // namespace

void compare_stalls(const Context& context) {
  const Queue queue = context.queue();
  const Program program = context.build(stall_source);
  Kernel spin = program.kernel("spin").set_args(context.buffer<cl_uint>(1), 1000000);
  Kernel touch = program.kernel("touch").set_args(context.buffer<cl_uint>(256));
  const auto run_spin = [&] { spin.enqueue(queue, 1, CpuAdjust::off).wait(); };
  touch.submit(queue, 256, CpuAdjust::off);
  run_spin();
  spin.set_arg(1, static_cast<cl_uint>(1e8 / milliseconds_of(run_spin)));

  const auto while_busy = [&](const std::function<void()>& action) {
    std::array<double, 3> times{};
    for (double& time : times) {
      spin.submit(queue, 1, CpuAdjust::off);
      queue.flush();
      time = milliseconds_of(action);
      queue.finish();
    }
    std::sort(times.begin(), times.end());
    return times[1];
  };
  const auto use = [&](const Buffer<cl_uint>& buffer) {
    touch.set_args(buffer).submit(queue, 256, CpuAdjust::off);
  };

  std::puts("| Host's ms | Bytes | C API | Library |\n|---|--:|--:|--:|");
  for (const std::size_t bytes : {4096, 16 << 20, 128 << 20}) {
    std::vector<cl_uint> host(bytes / sizeof(cl_uint));
    const auto create = [&](bool filled) {
      return clCreateBuffer(context.get(), filled ? CL_MEM_COPY_HOST_PTR : 0, bytes,
                            filled ? host.data() : nullptr, nullptr);
    };
    const auto print = [&](const char* what, double c_api, double library) {
      std::printf("| %s | %zu | %.2f | %.2f |\n", what, bytes, c_api, library);
    };
    std::vector<cl_mem> raw;
    std::vector<Buffer<cl_uint>> own;
    const double first_use =
        while_busy([&] { use(Buffer<cl_uint>::wrap(context, raw.emplace_back(create(true)))); });
    print("make from host data, and launch", first_use,
          while_busy([&] { use(own.emplace_back(context.buffer(host))); }));

    touch.set_args(nullptr);
    const double release = while_busy([&] {
      clReleaseMemObject(raw.back());
      raw.pop_back();
    });
    print("release", release, while_busy([&] { own.pop_back(); }));

    const double churn = while_busy([&] {
      const cl_mem temporary = create(false);
      use(Buffer<cl_uint>::wrap(context, temporary));
      touch.set_args(nullptr);
      clReleaseMemObject(temporary);
    });
    print("make a temporary, launch, let it go", churn, while_busy([&] {
            use(queue.temporary<cl_uint>(host.size()));
            touch.set_args(nullptr);
          }));
  }
  std::puts("");
}

}  // namespace clwhy::bench
