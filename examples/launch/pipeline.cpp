// Five stages on an in-order queue, over a prime length, with no enqueue that waits for the device.

#include <algorithm>
#include <clwhy/launch.hpp>
#include <cmath>
#include <cstdio>
#include <vector>

namespace {

constexpr int length = 1000003;
constexpr int frames = 4;
constexpr float taps[] = {0.25f, 0.5f, 0.25f};

// It reads its neighbours, so it is a kernel of its own. It checks bounds, so it may be padded.
constexpr const char* blur_source = R"(
__kernel void blur(__global float* out, __global const float* in, __constant float* taps, int length) {
  const int i = get_global_id(0);
  if (i >= length) return;
  out[i] = taps[0] * in[max(i - 1, 0)] + taps[1] * in[i] + taps[2] * in[min(i + 1, length - 1)];
})";

float on_the_host(int i) {
  float total = 0;
  for (int frame = 0; frame < frames; ++frame) {
    const auto wave = [&](int at) {
      return std::sin(0.001f * std::clamp(at, 0, length - 1)) * (frame + 1);
    };
    total += std::max(taps[0] * wave(i - 1) + taps[1] * wave(i) + taps[2] * wave(i + 1), 0.0f);
  }
  return total;
}

}  // namespace

int main() try {
  using namespace clwhy;
  const Context context;
  const Queue queue = context.queue();
  Elementwise generate = context.elementwise("generate", "float* y", "y[i] = sin(0.001f * i);");
  Elementwise amplify = context.elementwise("amplify", "float* y, float gain", "y[i] *= gain;");
  Kernel blur = context.build(blur_source).kernel("blur").bounds_checked();
  Elementwise rectify = context.elementwise("rectify", "float* y", "if (y[i] < 0) y[i] = 0;");
  Elementwise gather =
      context.elementwise("gather", "float* total, const float* x", "total[i] += x[i];");

  // Made from host data and first used by the third stage: the C API's way stalls there on NVIDIA.
  const Buffer<float> weights = context.buffer(taps, Access::read_only);
  const Buffer<float> total = context.buffer<float>(length);
  const Pinned<float> result = context.pinned<float>(length);
  queue.fill(total, 0.0f);

  for (int frame = 0; frame < frames; ++frame) {
    // These return to the queue's pool, while the device may still be working on them.
    const Buffer<float> wave = queue.temporary<float>(length);
    const Buffer<float> smooth = queue.temporary<float>(length);
    generate.set_args(wave).submit(queue, length);
    amplify.set_args(wave, static_cast<float>(frame + 1)).submit(queue, length);
    blur.set_args(smooth, wave, weights, length).submit(queue, length);
    rectify.set_args(smooth).submit(queue, length);
    gather.set_args(total, smooth).submit(queue, length);
  }
  queue.read(total, result).wait();

  for (int i = 0; i < length; ++i) {
    if (std::abs(result[i] - on_the_host(i)) < 1e-4f) continue;
    std::fprintf(stderr, "element %d is %g, not %g\n", i, result[i], on_the_host(i));
    return 1;
  }
  std::printf("%s\ngenerate ran with %s\nall %d results are right\n",
              context.device().name().c_str(), to_string(generate.variant(length)).c_str(), length);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
