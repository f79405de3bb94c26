// Sorts the bytes of a text file within each chunk of 250, by two dependent launches of one kernel
// on an out-of-order profiling queue.
//
//   example-chunked-sort [INPUT [OUTPUT]]     without INPUT, it sorts made-up text

#include <algorithm>
#include <clwhy/launch.hpp>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <vector>

namespace {

using namespace clwhy;
using Text = std::vector<unsigned char>;

constexpr std::size_t global_size = 8388500;
constexpr std::size_t local_size = 250;

// Merges sorted runs of `run` bytes into sorted runs of `merged`. Each work-item finds its byte's
// place by counting, in every run, the bytes that go before it; equal bytes keep their order.
constexpr const char* source = R"(
__kernel void merge(__global uchar* out, __global const uchar* in, __local uchar* chunk,
                    uint run, uint merged) {
  const uint me = get_local_id(0);
  const uint mine = chunk[me] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint first = me - me % merged;
  uint place = first;
  for (uint start = first; start < first + merged; start += run) {
    uint at = start;
    for (uint left = run; left > 1; left -= left / 2) {
      const uint probe = at + left / 2;
      at = chunk[probe] < mine + (probe < me) ? probe : at;
    }
    place += at - start + (chunk[at] < mine + (at < me));
  }
  out[get_group_id(0) * get_local_size(0) + place] = mine;
})";

Text load_text(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(std::string("cannot read ") + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

Text made_up_text() {
  Text text(global_size);
  unsigned state = 1;
  for (unsigned char& letter : text) {
    state = state * 1664525 + 1013904223;
    letter = "etaoin shrdlu cmfwyp vbgkqjxz.,\n"[state >> 27];
  }
  return text;
}

Text sorted_on_the_host(Text text) {
  for (std::size_t at = 0; at < text.size(); at += local_size) {
    std::sort(text.data() + at, text.data() + std::min(at + local_size, text.size()));
  }
  return text;
}

void print_timings(const EventList& done) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  const char* const names[] = {"write", "first launch", "second launch", "read"};
  for (std::size_t n = 0; n < done.size(); ++n) {
    const Timing timing = done[n].timing();
    std::printf("%-13s enqueue to submit %9.3f ms, submit to start %9.3f ms, run %9.3f ms\n",
                names[n], Milliseconds(timing.enqueue_to_submit).count(),
                Milliseconds(timing.submit_to_start).count(), Milliseconds(timing.run).count());
  }
}

Text sorted_on_the_device(Text text) {
  const Context context;
  const Queue queue = context.queue(Mode::out_of_order, Mode::profiling);
  Kernel merge = context.build(source).kernel("merge");
  const Pinned<unsigned char> staged = context.pinned<unsigned char>(global_size);
  const Buffer<unsigned char> bytes = context.buffer<unsigned char>(global_size);
  const Buffer<unsigned char> halfway = context.buffer<unsigned char>(global_size);
  const Local<unsigned char> chunk(local_size);
  std::printf("%s\n", context.device().name().c_str());

  for (std::size_t at = 0; at < text.size(); at += global_size) {
    // The padding sorts to the end of the last chunk, past the bytes that are copied back.
    const std::size_t count = std::min(global_size, text.size() - at);
    std::fill(std::copy_n(&text[at], count, staged.begin()), staged.end(), 0xFF);

    // One list is both the conditions of each command and the place where its event goes. A launch
    // captures the arguments, so they can be set again while it is still waiting.
    EventList done;
    done.push_back(queue.write(bytes, staged));
    merge.set_args(halfway, bytes, chunk, 1, 25);
    done.push_back(merge.enqueue(queue, global_size, local_size, CpuAdjust::off, after(done)));
    merge.set_args(bytes, halfway, chunk, 25, local_size);
    done.push_back(merge.enqueue(queue, global_size, local_size, CpuAdjust::off, after(done)));
    done.push_back(queue.read(bytes, staged, after(done)));
    done.wait();

    std::copy_n(staged.begin(), count, &text[at]);
    print_timings(done);
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  const Text text = argc > 1 ? load_text(argv[1]) : made_up_text();
  const Text sorted = sorted_on_the_device(text);
  if (sorted != sorted_on_the_host(text))
    throw std::runtime_error("the device and the host disagree");
  if (argc > 2) {
    std::ofstream out(argv[2], std::ios::binary);
    out.write(reinterpret_cast<const char*>(sorted.data()),
              static_cast<std::streamsize>(sorted.size()));
    if (!out.flush()) throw std::runtime_error(std::string("cannot write ") + argv[2]);
  }
  std::printf("all %zu bytes are right\n", sorted.size());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
