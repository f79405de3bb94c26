// One kernel for CPUs and GPUs, and where its time goes.

#include <clwhy/launch.hpp>
#include <cstdio>
#include <numeric>
#include <vector>

namespace {

constexpr const char* source = R"(
__kernel void add(__global int* sum, __global const int* a, __global const int* b, uint length) {
  const size_t first = get_global_id(0) * BLOCK_LEN;
  const size_t end = min(first + BLOCK_LEN, (size_t)length);
  for (size_t i = first; i < end; ++i) sum[i] = a[i] + b[i];
})";

void print_timing(const char* label, const clwhy::Timing& timing) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  std::printf("%-13s enqueue to submit %8.3f ms, submit to start %8.3f ms, run %8.3f ms\n", label,
              Milliseconds(timing.enqueue_to_submit).count(),
              Milliseconds(timing.submit_to_start).count(), Milliseconds(timing.run).count());
}

}  // namespace

int main() try {
  using namespace clwhy;
  constexpr std::size_t length = 1 << 20;
  std::vector<int> host(length);
  std::iota(host.begin(), host.end(), 0);

  const Context context;
  const Queue queue = context.queue(Mode::profiling);
  const Buffer<int> a = context.buffer(host);
  const Buffer<int> b = context.buffer(host);
  const Buffer<int> sum = context.buffer<int>(length);
  Kernel add = context.build(source).kernel("add");
  add.set_args(sum, a, b, length);

  // The first launch also pays for compiling and for touching new memory, so it is not the one to
  // quote.
  EventList launches;
  for (int n = 0; n < 3; ++n) launches.push_back(add.enqueue(queue, length, CpuAdjust::on));
  const std::vector<int> result = queue.to_vector(sum);

  std::printf("%s\n", context.device().name().c_str());
  print_timing("first launch:", launches[0].timing());
  print_timing("last launch:", launches.back().timing());
  for (std::size_t i = 0; i < length; ++i) {
    if (result[i] == 2 * host[i]) continue;
    std::fprintf(stderr, "element %zu is %d, not %d\n", i, result[i], 2 * host[i]);
    return 1;
  }
  std::printf("all %zu sums are right\n", length);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
