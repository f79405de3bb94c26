// Reductions, judged by plain loops on the host. Each test builds as few programs as it can.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <thread>

#include "spy.hpp"

namespace clwhy::test {
namespace {

// Around a vector, a work-group, and the sizes from which a CPU or a GPU takes a second launch.
constexpr std::size_t awkward_lengths[] = {0,    1,    3,    15,   16,     17,     1023,
                                           1025, 8192, 8193, 8209, 131072, 131073, 300007};

template <class T>
std::vector<T> seeded_values(std::size_t count) {
  std::vector<T> values(count);
  std::mt19937_64 random(count);
  for (T& value : values) {
    // Small whole reals, whose sums are exact in any order.
    value = std::is_integral_v<T> ? static_cast<T>(random())
                                  : static_cast<T>(static_cast<int>(random() % 15) - 7);
  }
  return values;
}

class Reductions : public LaunchTest {
 protected:
  using LaunchTest::LaunchTest;

  bool has_vectors() const {
    const std::string name = context.device().name();
    return name.find("llvmpipe") != 0 && name.find("Oclgrind") != 0;
  }

  // Each element adds its own number, so one that is skipped or taken twice shows.
  void expect_every_length_and_window() {
    const Buffer<int> visits = context.buffer(std::vector<int>(300100));
    Reduction<cl_uint> count = context.reduction<cl_uint>(
        "count", "int* visits", "visits[i] += 1; return i + 1;", "a + b", "0");
    EXPECT_EQ(count.vectorized(), has_vectors());
    expect_error(CL_INVALID_ARG_VALUE, {"a buffer of uint"},
                 [&] { count.set_args(visits.as<cl_uint>()); });
    count.set_args(visits);
    for (const std::size_t n : awkward_lengths) {
      for (const std::size_t first : {0, 5}) {
        const std::uint64_t wanted = std::uint64_t{n} * (2 * first + n + 1) / 2;
        EXPECT_EQ(count.compute(queue, Range(n).with_offset(first)), static_cast<cl_uint>(wanted));
        expect_visited_once(queue, visits, first, first + n);
      }
    }
  }

  template <class T>
  void expect_extreme(bool least) {
    SCOPED_TRACE(testing::Message() << "a type of " << sizeof(T) << " bytes, least " << least);
    using Limits = std::numeric_limits<T>;
    const std::vector<T> host = seeded_values<T>(53);
    Reduction<T> extreme = least ? context.minimum<T>() : context.maximum<T>();
    EXPECT_EQ(extreme.set_args(context.buffer(host)).compute(queue, host.size()),
              least ? *std::min_element(host.begin(), host.end())
                    : *std::max_element(host.begin(), host.end()));
    const T greatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
    const T lowest = Limits::has_infinity ? static_cast<T>(-greatest) : Limits::min();
    EXPECT_EQ(extreme.compute(queue, 0), least ? greatest : lowest);
  }

  template <class T, class Element = T>
  void expect_dot() {
    using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
    const std::vector<Element> host = seeded_values<Element>(140001);
    Wide wanted = 0;
    for (const Element value : host) wanted += static_cast<Wide>(value) * static_cast<Wide>(value);
    const Buffer<Element> x = context.buffer(host);
    Reduction<T> dot = context.dot<T, Element>();
    EXPECT_EQ(dot.set_args(x, x).compute(queue, x.size()), static_cast<T>(wanted)) << dot.source();
    EXPECT_EQ(dot.vectorized(), has_vectors());
  }
};

class BoardReductions : public Reductions {
 protected:
  BoardReductions() : Reductions(true) {}
};

TEST_F(Reductions, EveryLengthAndWindowIsTakenOnce) { expect_every_length_and_window(); }

// A GPU's way, with 32-bit sizes and groups of 64.
TEST_F(BoardReductions, EveryLengthAndWindowIsTakenOnce) { expect_every_length_and_window(); }

TEST_F(Reductions, AllTypes) {
  expect_extreme<cl_char>(true);
  expect_extreme<cl_ushort>(true);
  expect_extreme<cl_int>(false);
  expect_extreme<cl_ulong>(false);
  expect_dot<cl_uchar>();
  expect_dot<cl_short>();
  expect_dot<cl_long, cl_int>();
  if (context.device().has_extension("cl_khr_fp64")) {
    expect_extreme<double>(false);
    expect_dot<double, float>();
  } else {
    expect_error(CL_INVALID_OPERATION, {"no doubles"}, [&] { context.sum<double>(); });
  }
}

TEST_F(Reductions, ANanAnywhereIsTheMinimum) {
  const Buffer<float> x = context.buffer(std::vector<float>(140001, 2.0f));
  Reduction<float> least = context.minimum<float>().set_args(x);
  EXPECT_EQ(least.vectorized(), has_vectors());
  for (const std::size_t at : {0, 15, 70000, 140000}) {
    queue.fill(x.slice(at, 1), NAN);
    EXPECT_TRUE(std::isnan(least.compute(queue, x.size()))) << at;
    queue.fill(x.slice(at, 1), -static_cast<float>(at));
    EXPECT_EQ(least.compute(queue, x.size()), -static_cast<float>(at));
  }
}

TEST_F(Reductions, TheBitsDependOnNoQueueThreadOrOffset) {
  constexpr std::size_t n = 300007;
  std::vector<float> host(n);
  std::mt19937 random(1);
  for (float& value : host) value = std::ldexp(static_cast<float>(random()), -32) - 0.25f;
  const double exact = std::accumulate(host.begin(), host.end(), 0.0);
  const Buffer<float> x = context.buffer(host);
  Reduction<float> sum = context.sum<float>().set_args(x);
  const float first = sum.compute(queue, n);
  EXPECT_NEAR(first, exact, 1e-6 * exact);

  const Buffer<float> moved = context.buffer<float>(n + 3);
  queue.copy(x, moved.slice(3, n));
  EXPECT_EQ(sum.set_args(moved.slice(3, n)).compute(queue, n), first);

  const Queue unordered = context.queue(Mode::out_of_order, Mode::profiling);
  std::vector<std::thread> threads;
  for (const Queue& on : {queue, queue, unordered}) {
    threads.emplace_back([&, on, own = sum.clone()] {
      const Buffer<float> results = context.buffer<float>(8);
      EventList done;
      for (std::size_t k = 0; k < 8; ++k) done.push_back(own.enqueue(on, n, results.slice(k, 1)));
      EXPECT_EQ(on.to_vector(results, done), std::vector<float>(8, first));
      EXPECT_EQ(own.compute(on, n), first);
    });
  }
  for (std::thread& thread : threads) thread.join();

  const UserEvent gate = context.user_event();
  const Buffer<float> result = context.buffer<float>(1);
  const Event done = sum.set_args(x).enqueue(unordered, n, result, unordered.fill(x, 1.0f, gate));
  gate.complete();
  EXPECT_EQ(unordered.to_vector(result, done)[0], static_cast<float>(n));

  // The partial results come from the pool.
  spy().created.clear();
  for (int again = 0; again < 5; ++again) sum.compute(queue, n);
  EXPECT_TRUE(spy().created.empty());
  expect_error(CL_INVALID_VALUE, {"`sum`", "has 300007 elements"},
               [&] { sum.compute(queue, n + 1); });
  expect_error(CL_INVALID_VALUE, {"one element", "given 300007"},
               [&] { sum.enqueue(queue, n, x); });
  expect_error(CL_INVALID_WORK_DIMENSION, {"one dimension"}, [&] { sum.compute(queue, {2, 2}); });
  expect_error(CL_INVALID_KERNEL, {"empty"}, [&] { Reduction<float>().compute(queue, 1); });
}

// One running total would stop at 2^24. The map needs no memory, so the length can pass 2^31 too.
TEST_F(Reductions, AHugeSumLosesNothing) {
  constexpr std::size_t n = (std::size_t{1} << 31) + (1 << 20);
  Reduction<float> sum = context.reduction<float>("ones", "float one", "one", "a + b", "0");
  EXPECT_EQ(sum.set_args(1).compute(queue, n), static_cast<float>(n));
}

// llvmpipe stops a work-item after 65,535 turns of its loops, so there none may take many elements.
TEST_F(Reductions, LongLoopsInTheUsersCodeRunToTheirEnd) {
  const Buffer<int> y = context.buffer(std::vector<int>(1 << 14));
  const std::string loop = "int n = y[i]; for (int k = 0; k < turns; ++k) n = n * 3 % 1001 + 1; ";
  context.elementwise("turn", "int* y, int turns", loop + "y[i] = n;")
      .set_args(y, 300)
      .enqueue(queue, y.size());
  int wanted = 0;
  for (int k = 0; k < 600; ++k) wanted = wanted * 3 % 1001 + 1;
  Reduction<int> sum =
      context.reduction<int>("turn", "const int* y, int turns", loop + "return n;", "a + b", "0");
  EXPECT_EQ(sum.set_args(y, 300).compute(queue, y.size()), wanted << 14);
}

TEST_F(Reductions, AResultOnTheDeviceFeedsVectorCode) {
  const std::vector<float> host = seeded_values<float>(1003);
  const Buffer<float> x = context.buffer(host);
  const Buffer<float> scalars = context.buffer(std::vector<float>{0, 3, 0});
  // It leaves out the elements for which it returns nothing.
  Reduction<float> positive = context.reduction<float>(
      "positive", "const float* x", "if (x[i] > 0) return x[i];", "min(a, b)", "FLT_MAX");
  Elementwise scale = context.elementwise("scale", "float* x, const float* s, int k",
                                          "x[i] = x[i] * s[k] + *s - (k > 1 ? 0 : s[2]);");
  EXPECT_EQ(positive.vectorized() && scale.vectorized(), has_vectors());
  positive.set_args(x).submit(queue, x.size(), scalars.slice(2, 1));
  scale.set_args(x, scalars, 1).submit(queue, x.size());
  std::vector<float> wanted = host;
  for (float& value : wanted) value = 3 * value - 1;
  EXPECT_EQ(queue.to_vector(x), wanted);
}

TEST_F(Reductions, AnElementThatMayNotExistIsNotLoaded) {
  if (!has_vectors()) GTEST_SKIP() << "only vector code loads what the body does not";
  const Buffer<int> y = context.buffer(std::vector<int>(64, 1));
  Elementwise add =
      context.elementwise("add", "int* y, const int* s, int k", "if (k) y[i] += s[0];");
  add.set_args(y, nullptr, 0).enqueue(queue, 64);
  EXPECT_EQ(queue.to_vector(y), std::vector<int>(64, 1));
  EXPECT_FALSE(context.elementwise("k", "int* y, const int* s, int k", "if (k < 2) y[i] = s[k];")
                   .vectorized());
  expect_error(CL_INVALID_VALUE, {"has 0 elements", "uses s[1]"}, [&] {
    context.elementwise("k", "int* y, const int* s", "y[i] = s[1];")
        .set_args(y, nullptr)
        .enqueue(queue, 64);
  });
}

TEST_F(Reductions, AStructFindsTheFirstGreatest) {
  struct Place {
    cl_float value;
    cl_uint index;
  };
  const char* const type = "typedef struct { float value; uint index; } Result;";
  std::vector<float> host = seeded_values<float>(20011);
  host[9000] = host[20010] = 8;
  const Place found =
      context
          .reduction<Place>(
              "where", "const float* x", "(Result){x[i], i}",
              "a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b",
              "(Result){-INFINITY, UINT_MAX}", type)
          .set_args(context.buffer(host))
          .compute(queue, host.size());
  EXPECT_EQ(std::pair(found.value, found.index), std::pair(8.0f, cl_uint{9000}));
  expect_error(CL_BUILD_PROGRAM_FAILURE, {"reduction `k`", "as_large_as_the_host_type"}, [&] {
    context.reduction<cl_float4>("k", "int n", "(Result){0, 0}", "a", "(Result){0, 0}", type);
  });
  expect_error(CL_INVALID_VALUE, {"reduction `k`", "changes when combined with itself"},
               [&] { context.reduction<int>("k", "int n", "n", "a + b", "10"); });
  expect_error(CL_INVALID_VALUE, {"reduction `k`", "its map must be"},
               [&] { context.reduction<int>("k", "int* y", "y[i] = 1; y[i]", "a + b", "0"); });
}

}  // namespace
}  // namespace clwhy::test
