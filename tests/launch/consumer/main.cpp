// The library's introductory calls, as a user's program with nothing of the project's build.

#include <clwhy/launch.hpp>
#include <cstdio>

using namespace clwhy;

int main() {
  const char* source = R"(
    __kernel void saxpy(__global float* y, __global const float* x, float a, int n) {
      const int g = get_global_id(0);
      for (int i = g * BLOCK_LEN; i < min((g + 1) * BLOCK_LEN, n); ++i) y[i] += a * x[i];
    })";
  const std::size_t n = 1000;
  std::vector<float> host_x(n, 1.0f), host_y(n, 3.0f);

  Context context;
  Queue queue = context.queue(Mode::out_of_order, Mode::profiling);
  Buffer<float> x = context.buffer(host_x), y = context.buffer(host_y);
  Kernel saxpy = context.build(source).kernel("saxpy");
  saxpy.set_args(y, x, 2.0f, n);

  EventList done;
  done.push_back(saxpy.enqueue(queue, n, CpuAdjust::on));
  done.push_back(saxpy.enqueue(queue, n, 250, CpuAdjust::off, after(done)));
  queue.read(y, host_y, after(done)).wait();
  Timing t = done[0].timing();

  std::printf("%g %g %d\n", host_y.front(), host_y.back(), t.run.count() > 0);
}
