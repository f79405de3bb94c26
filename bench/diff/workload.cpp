// Programs that do the same work on every run, of which one part can be made larger:
//
//   diff-workload NAME PERCENT [LOCAL_SIZE]
//
// With 130, that part takes 30% longer. Nothing is calibrated, since that would hide the change.
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "common/rig.hpp"

namespace {

constexpr const char* workload_source = R"(
#define BODY(name) kernel void name(global float* out, int rounds) { \
  float x = get_global_id(0) % 64 * 0.002f; \
  for (int i = 0; i < rounds; i++) x = x * x + 0.2f; \
  out[get_global_id(0)] = x; \
}
BODY(first) BODY(second) BODY(planted)
kernel void product(global float* out, global const float* in, int depth) {
  int column = get_global_id(0) % 256, row = get_global_id(0) / 256 % 256;
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += in[row * 512 + k % 512] * in[k % 512 * 257 + column];
  out[get_global_id(0)] = sum;
}
)";

class Workload {
 public:
  Workload(int percent, size_t local) : percent_(percent), local_(local) {}

  void one_launch() {
    repeat(1, [&] { rig_.run(launch(planted_, larger(10'000))); });
  }
  void few_launches() {
    repeat(5, [&] { rig_.run(launch(planted_, larger(2000))); });
  }
  void short_launches() {
    repeat(300, [&] { rig_.run(launch(planted_, larger(60))); });
  }
  void more_launches() {
    repeat(larger(100), [&] { rig_.run(launch(planted_, 150)); });
  }

  void one_of_three() {
    repeat(10, [&] {
      for (const auto& each :
           {launch(first_, 2000), launch(planted_, larger(1000)), launch(second_, 500)})
        ENQUEUE(rig_.queue, each, nullptr);
      CHECK(clFinish(rig_.queue));
    });
  }

  // Only every fourth launch grows, by enough to make all of them 30% longer.
  void some_launches() {
    repeat(10, [&] {
      for (const int rounds : {800, 800, 800, larger(3200) - 2400})
        rig_.run(launch(planted_, rounds));
    });
  }

  // Unlike the others, it is limited by a core's throughput, which its neighbours take from.
  void product() {
    constexpr size_t items = 65'536;
    cl_kernel kernel = rig_.kernel(program_, "product");
    example::set_arguments(kernel, rig_.resident_buffer(items * sizeof(float)),
                           rig_.resident_buffer(example::MiB), larger(rig_.gpu ? 20'000 : 200));
    repeat(20, [&] { rig_.run({kernel, items, local_}); });
  }

  void transfers() {
    const size_t bytes = larger(16) * example::MiB;
    cl_mem buffer = rig_.resident_buffer(bytes);
    void* host = example::pageable(bytes);
    repeat(100, [&] {
      CHECK(clEnqueueWriteBuffer(rig_.queue, buffer, CL_TRUE, 0, bytes, host, 0, nullptr, nullptr));
    });
  }

  void host_code() {
    repeat(20, [&] {
      volatile float x = 0;
      for (int i = larger(2'000'000); i > 0; i--) x = x * x + 0.2F;
      rig_.run(launch(first_, 10));
    });
  }

 private:
  int larger(int amount) const {
    return amount / 100 * percent_ + (amount % 100 * percent_ + 50) / 100;
  }
  template <class Step>
  static void repeat(int times, Step step) {
    while (times-- > 0) step();
  }
  example::Launch launch(cl_kernel kernel, int rounds) const {
    example::set_arguments(kernel, out_, rig_.gpu ? rounds * 100 : rounds);
    return {kernel, items_, local_};
  }

  int percent_;
  size_t local_;
  example::Rig rig_{""};
  size_t items_ = rig_.gpu ? 262'144 : 4096;
  cl_mem out_ = rig_.resident_buffer(items_ * sizeof(float));
  cl_program program_ = rig_.build(workload_source);
  cl_kernel first_ = rig_.kernel(program_, "first"), second_ = rig_.kernel(program_, "second");
  cl_kernel planted_ = rig_.kernel(program_, "planted");
};

constexpr std::pair<std::string_view, void (Workload::*)()> workloads[] = {
    {"one-launch", &Workload::one_launch},
    {"few-launches", &Workload::few_launches},
    {"short-launches", &Workload::short_launches},
    {"more-launches", &Workload::more_launches},
    {"one-of-three", &Workload::one_of_three},
    {"some-launches", &Workload::some_launches},
    {"product", &Workload::product},
    {"transfers", &Workload::transfers},
    {"host-code", &Workload::host_code}};

}  // namespace

int main(int argc, char** argv) {
  for (const auto& [name, run] : workloads) {
    if (argc < 3) puts(name.data());
    if (argc < 3 || name != argv[1]) continue;
    (Workload(atoi(argv[2]), argc > 3 ? atoi(argv[3]) : 64).*run)();
    return 0;
  }
  return argc < 3 ? 0 : 2;
}
