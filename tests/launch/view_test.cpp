// Slices as arguments, buffers over host memory, a kernel's limits, and exact scalars.

#include <cmath>
#include <limits>
#include <numeric>

#include "launch/numbers.hpp"
#include "spy.hpp"

namespace clwhy::test {
namespace {

class Views : public LaunchTest {
 protected:
  static std::vector<int> counting(std::size_t count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
  }

  std::vector<int> host = counting(40000);
  Buffer<int> numbers = context.buffer(host);
};

TEST_F(Views, ElementwiseTakesAnyOffsetsAndOverlaps) {
  Elementwise add =
      context.elementwise("add", "int* y, const int* a, const int* b", "y[i] = a[i] + 2 * b[i];");
  for (const std::size_t at : {0, 1, 4, 32, 33}) {
    add.set_args(numbers.slice(5000 + at, 1001), numbers.slice(at, 1001),
                 numbers.slice(2 * at, 1001))
        .enqueue(queue, 1001);
    for (std::size_t i = 0; i < 1001; ++i)
      host[5000 + at + i] = host[at + i] + 2 * host[2 * at + i];
    ASSERT_EQ(queue.to_vector(numbers), host) << at;
  }
  const Slice<int> odd = numbers.slice(7, 100);
  add.set_args(odd, odd, odd).enqueue(queue, 100);
  for (std::size_t i = 7; i < 107; ++i) host[i] *= 3;
  EXPECT_EQ(queue.to_vector(numbers), host);
  expect_error(CL_INVALID_VALUE, {"(int* y) has 100 elements"}, [&] { add.enqueue(queue, 101); });
  expect_error(CL_INVALID_VALUE, {"(int* y) is written", "(int* b)", "race"},
               [&] { add.set_arg(2, numbers.slice(8, 100)).enqueue(queue, 100); });
}

TEST_F(Views, AValueThatAllElementsReadIsNotOverwritten) {
  Buffer<float> few = context.buffer(std::vector<float>{2, 4, 6});
  Elementwise divide = context.elementwise("divide", "float* y, const float* by", "y[i] /= *by;");
  expect_error(CL_INVALID_VALUE, {"(float* y) is written", "race"},
               [&] { divide.set_args(few, few.slice(0, 1)).enqueue(queue, 3); });
  divide.set_args(few.slice(1, 2), few.slice(0, 1)).enqueue(queue, 2);
  EXPECT_EQ(queue.to_vector(few), (std::vector<float>{2, 2, 3}));
}

TEST_F(Views, ANumberIsNoVectorOfItsSize) {
  Kernel pair = context.build("kernel void pair(float2 both) {}").kernel("pair");
  expect_error(CL_INVALID_ARG_SIZE, {"cl_float2"}, [&] { pair.set_arg(0, 2.0); });
  pair.set_arg(0, cl_float2{{1, 2}});
}

TEST_F(Views, AKernelWithLocalMemoryTakesAnyOffset) {
  Kernel reverse = context
                       .build(R"(#define IN __global const
      typedef int cell;
      __kernel __attribute__((reqd_work_group_size(4, 1, 1)))
      void reverse(__global cell* const out, IN int* restrict in, /* a, b */ __constant int add[]) {
        __local int tile[4];
        tile[get_local_id(0)] = in[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = tile[3 - get_local_id(0)] + *add;
      })")
                       .kernel("reverse");
  // All of this would not fit in constant memory.
  const Buffer<int> large = context.buffer(counting(1 << 20));
  reverse.set_args(numbers.slice(1, 4), numbers.slice(11, 4), large.slice(1001, 1))
      .enqueue(queue, 4, CpuAdjust::off);
  reverse.clone().set_arg(0, numbers.slice(6, 4)).enqueue(queue, 4);
  EXPECT_EQ(queue.to_vector(numbers.slice(0, 11)),
            (std::vector{0, 1015, 1014, 1013, 1012, 5, 1015, 1014, 1013, 1012, 10}));

  const KernelLimits limits = reverse.limits();
  EXPECT_EQ(limits.required_local_size, (std::array<std::size_t, 3>{4, 1, 1}));
  EXPECT_GE(limits.local_memory_used, 4 * sizeof(int));
  cl_ulong all = 0;
  clGetDeviceInfo(context.device().get(), CL_DEVICE_LOCAL_MEM_SIZE, sizeof all, &all, nullptr);
  EXPECT_EQ(limits.local_memory_used + limits.local_memory_free, all);

  expect_error(CL_INVALID_OPERATION, {"(int* out) is a slice"}, [&] { reverse.get(); });
  reverse.set_args(numbers, large, context.buffer(std::vector{50}));
  cl_uint count = 0;
  clGetKernelInfo(reverse.get(), CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr);
  EXPECT_EQ(count, 3U);
  reverse.enqueue(queue, 4);
  EXPECT_EQ(queue.to_vector(numbers.slice(0, 4)), (std::vector{53, 52, 51, 50}));
  std::size_t most = 0;
  clGetKernelWorkGroupInfo(reverse.get(), context.device().get(), CL_KERNEL_WORK_GROUP_SIZE,
                           sizeof most, &most, nullptr);
  EXPECT_EQ(reverse.limits().max_group_size, most);
}

TEST_F(Views, BlocksTailsGuardsAndTuningKeepTheOffset) {
  const Buffer<int> visits = context.buffer(std::vector<int>(2000));
  Kernel blocked = context.build(counting_source).kernel("blocked").blocked();
  blocked.set_args(visits.slice(3, 1009), 1009).enqueue(queue, 1009, CpuAdjust::on);
  expect_visited_once(queue, visits, 3, 1012);
  blocked.set_arg(0, visits.slice(6, 1009)).tune(queue, 1009);
  for (const bool guarded : {false, true}) {
    blocked.pin({{64, 1, 1}, 1, 1, guarded}).enqueue(queue, 1009);
    expect_visited_once(queue, visits, 6, 1015);
  }
}

TEST_F(Views, WithoutASecondBuildOnlyAlignedSlicesAreTaken) {
  const Program program = context.build(
      "__kernel void k(__global int2* y) { y[get_global_id(0)].x = -1; }\n"
      "__kernel void caller(__global int2* y) { k(y); }");
  Kernel k = program.kernel("k");
  expect_error(CL_INVALID_ARG_VALUE, {"multiple of 8 bytes", "4 bytes past"},
               [&] { k.set_args(numbers.slice(1, 2)); });
  expect_error(CL_MISALIGNED_SUB_BUFFER_OFFSET,
               {"(int2* y)", "8 bytes past", "another kernel calls"},
               [&] { k.set_args(numbers.slice(2, 2)); });
  k.set_args(numbers.slice(4096, 2)).enqueue(queue, 1, CpuAdjust::off);
  EXPECT_EQ(queue.to_vector(numbers.slice(4095, 3)), (std::vector{4095, -1, 4097}));
  Kernel wrapped = Kernel::wrap(context, program.kernel("caller").get());
  expect_error(CL_MISALIGNED_SUB_BUFFER_OFFSET, {"wrap()"},
               [&] { wrapped.set_args(numbers.slice(2, 2)); });
}

TEST_F(Views, ABufferOverHostMemoryIsThatMemory) {
  const std::vector<int> steps(1001, 5);
  const HostSpan<int> odd(host.data() + 1, 1001);
  const Buffer<int> y = context.buffer_over(odd);
  spy().created.clear();
  const Buffer<int> x = context.buffer_over(steps);
  EXPECT_EQ(spy().created, std::vector<cl_mem_flags>{CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR});
  Elementwise add = context.elementwise("add", "int* y, const int* x", "y[i] += x[i];");
  add.set_args(y, x).enqueue(queue, 1001);
  const Mapping<int> seen = queue.map(y, Access::read_only);
  EXPECT_EQ(seen.data(), odd.data());
  EXPECT_EQ((std::vector{host[0], host[1], host[1001], host[1002]}),
            (std::vector{0, 6, 1006, 1002}));
  EXPECT_TRUE(context.buffer_over(HostSpan<int>(nullptr, 0)).empty());
}

template <class Wanted, class Given>
std::string converted(Given value) {
  using detail::value_type_of;
  const auto bytes =
      detail::convert_exactly(&value, value_type_of<Given>(), value_type_of<Wanted>());
  if (!bytes)
    return detail::explain_inexact(&value, value_type_of<Given>(), value_type_of<Wanted>());
  return *bytes == detail::bytes_of(static_cast<Wanted>(value)) ? "exact" : "other bytes";
}

TEST(Scalars, AreAcceptedOnlyIfTheirValueIsKept) {
  using Long = std::numeric_limits<cl_long>;
  for (const std::string& verdict :
       {converted<double>(1), converted<float>(-16777216), converted<float>(Long::min()),
        converted<float>(0.5), converted<float>(-0.0), converted<float>(HUGE_VAL),
        converted<double>(0.1f), converted<float>(0.25L), converted<float>(0x1p-149),
        converted<cl_uint>(4e9), converted<cl_char>(-128), converted<cl_long>(-0x1p63),
        converted<cl_int>(true), converted<cl_ulong>(Long::max()), converted<cl_uint>(-0.0f),
        converted<float>(std::numeric_limits<double>::quiet_NaN())})
    EXPECT_EQ(verdict, "exact");
  EXPECT_EQ(converted<cl_uint>(-1),
            "-1 does not fit: uint holds the whole numbers from 0 to 4294967295; if that is meant, "
            "cast it to cl_uint");
  EXPECT_EQ(
      converted<float>(0.1),
      "0.1 would be rounded, since no float has that value; if that is meant, cast it to cl_float");
  for (const std::string& verdict :
       {converted<float>(16777217), converted<double>(Long::max()), converted<float>(1e39),
        converted<float>(1e-50), converted<cl_int>(0x80000000U), converted<cl_char>(128),
        converted<cl_int>(1.5), converted<cl_int>(NAN), converted<cl_long>(0x1p63),
        converted<cl_ulong>(0x1p64), converted<cl_ulong>(HUGE_VAL),
        converted<cl_ulong>(Long::min())})
    EXPECT_NE(verdict.find("cast it to"), std::string::npos) << verdict;
}

}  // namespace
}  // namespace clwhy::test
