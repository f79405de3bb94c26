// Arguments, explicit launches and automatic ones.

#include <filesystem>
#include <random>
#include <set>
#include <thread>

#include "launch/disk_cache.hpp"
#include "spy.hpp"

namespace clwhy::test {
namespace {

// One context for all of these tests, so that their common source is built once.
class SharingTest : public LaunchTest {
 protected:
  SharingTest() {
    static const Context& shared = *new Context(context);
    context = shared;
    context.set_tuning(Tuning::online);
    queue = context.queue();
  }
};

class Kernels : public SharingTest {
 protected:
  Kernel kernel(const char* name, const std::string& options = "") {
    return context.build(counting_source, options).kernel(name);
  }
  Kernel from(const std::string& text) { return context.build(text).kernel("k"); }
  std::size_t on_cpu(std::size_t reduced, std::size_t full) {
    return context.device().is_cpu() ? reduced : full;
  }

  Buffer<int> visits = context.buffer(std::vector<int>(40000));
  std::mt19937 random{1};
};

TEST_F(Kernels, CpuAdjustDividesOnlyKernelsThatUseBlockLen) {
  Kernel blocked = kernel("blocked").set_args(visits, 1000);
  blocked.enqueue(queue, 1000, CpuAdjust::on);
  blocked.enqueue(queue, 1000, 250, CpuAdjust::on);
  blocked.enqueue(queue, 1000, 250, CpuAdjust::off);
  kernel("checked").set_args(visits, 1000).enqueue(queue, 1000, 250, CpuAdjust::on);
  std::vector<std::size_t> sizes;
  for (const SeenLaunch& launch : spy().launches) sizes.push_back(launch.global);
  EXPECT_EQ(sizes, (std::vector<std::size_t>{on_cpu(8, 1000), on_cpu(250, 1000), 1000, 1000}));
  EXPECT_EQ(queue.to_vector(visits.slice(999, 2)), (std::vector{4, 0}));
}

// Few local sizes, as some runtimes compile for each; very many lengths.
TEST_F(Kernels, EveryLengthBlockLengthAndLocalSizeIsCoveredOnce) {
  for (const std::size_t block : {7, 128}) {
    Kernel blocked = kernel("blocked", block == 128 ? "" : "-DOPENCL_BLOCKLEN=7");
    for (int trial = 0; trial < 150; ++trial) {
      const std::size_t local = std::array{1, 3, 250}[random() % 3];
      const std::size_t n =
          local * (trial < 10 ? trial : random() % (trial % 2 ? 150 : 30000 / local));
      const std::size_t first = trial % 3 ? 0 : block * (random() % 3) + trial % 2;
      const bool window = trial % 3 == 0;
      // A window must hold even where the kernel's own length lies beyond it.
      blocked.set_args(visits, window ? visits.size() : n);
      blocked.enqueue(queue, window ? Range(n).with_offset(first) : n, local,
                      trial % 5 ? CpuAdjust::on : CpuAdjust::off);
      expect_visited_once(queue, visits, first, first + n);
    }
  }
}

TEST_F(Kernels, AutomaticLaunchesCoverEveryLengthOnce) {
  const Queue unordered = context.queue(Mode::out_of_order);
  Kernel plain = kernel("plain").set_args(visits);
  Kernel checked = kernel("checked").bounds_checked();
  Kernel blocked = kernel("blocked");
  Elementwise generated =
      context.elementwise("count", "int* visits", "visits[i] += 1;").set_args(visits);
  for (int trial = 0; trial < 120; ++trial) {
    const std::size_t n = trial < 20 ? trial : random() % 39000;
    const std::size_t first = trial % 4 ? 0 : random() % 500;
    const Range work = first ? Range(n).with_offset(first) : n;
    const Variant variant{{trial % 2 ? 64U : 5U, 1, 1}};
    const Queue& on = trial % 3 ? queue : unordered;
    const auto check = [&](auto& launchable, const Variant& pinned) {
      expect_visited_once(on, visits, first, first + n, launchable.pin(pinned).enqueue(on, work));
    };
    check(plain, variant);
    check(plain, {variant.local_size, 1, 1, true});
    check(checked.set_args(visits, first ? visits.size() : n), variant);
    check(blocked.set_args(visits, first ? visits.size() : n),
          {variant.local_size, on_cpu(128, 1), 1, trial % 5 == 0});
    check(generated,
          std::array<Variant, 4>{{variant, {{8}, 1, 16}, {{8}, 3, 4}, {{2}, 5, 1}}}[trial / 4 % 4]);
  }
}

TEST_F(Kernels, PadsOnlyWhenDeclaredAndSplitsOnlyWhenInvisible) {
  const auto launches_of = [&](const Kernel& launchable) {
    spy().launches.clear();
    launchable.enqueue(queue, 10007).wait();
    std::size_t items = 0;
    for (const SeenLaunch& launch : spy().launches) items += launch.global;
    return std::pair(spy().launches.size(), items);
  };
  using Seen = std::pair<std::size_t, std::size_t>;
  Kernel checked = kernel("checked").set_args(visits, 10007);
  EXPECT_EQ(launches_of(checked), Seen(2, 10007));
  const Seen padded = launches_of(checked.bounds_checked());
  EXPECT_EQ(padded, Seen(1, (10007 / spy().launches[0].local + 1) * spy().launches[0].local));
  for (const std::string call : {"get_global_size", "get_group_id"}) {
    EXPECT_EQ(launches_of(from("__kernel void k(__global int* a) { a[get_global_id(0)] = " + call +
                               "(0); }")
                              .set_args(visits)),
              Seen(1, 10007));
  }
}

TEST_F(Kernels, CpuAdjustGivesAnAwkwardSizeATail) {
  const auto launches_of = [&](const Kernel& launchable, std::size_t n, CpuAdjust adjust) {
    spy().launches.clear();
    launchable.enqueue(queue, n, adjust);
    expect_visited_once(queue, visits, 0, n);
    return spy().launches.size();
  };
  const Kernel plain = kernel("plain").set_args(visits);
  EXPECT_EQ(launches_of(plain, 10007, CpuAdjust::on), 2U);
  EXPECT_EQ(launches_of(plain, 10007, CpuAdjust::off), 1U);
  EXPECT_EQ(launches_of(plain, 10240, CpuAdjust::on), 1U);
  const Kernel sees_size =
      from(
          "__kernel void k(__global int* a) { a[get_global_id(0)] = get_global_size(0) == 10007; }")
          .set_args(visits);
  EXPECT_EQ(launches_of(sees_size, 10007, CpuAdjust::on), 1U);
}

TEST_F(Kernels, ThreeDimensionsWithOffsetsAndTails) {
  Kernel k = from(
      "__kernel void k(__global int* a) { a[(get_global_id(2) * 20 + get_global_id(1)) * 40 + "
      "get_global_id(0)] += 1; }");
  const Queue profiling = context.queue(Mode::out_of_order, Mode::profiling);
  const Event done = k.set_args(visits)
                         .pin({{8, 4, 1}})
                         .enqueue(profiling, Range(37, 17, 5).with_offset({1, 2, 3}));
  std::vector<int> expected(visits.size());
  for (int n = 0; n < 37 * 17 * 5; ++n)
    expected[((n / 629 + 3) * 20 + n / 37 % 17 + 2) * 40 + n % 37 + 1] = 1;
  EXPECT_TRUE(profiling.to_vector(visits, done) == expected);
  EXPECT_EQ(spy().launches.size(), 4U);
  EXPECT_GT(done.timing().run.count(), 0);
}

TEST_F(Kernels, AGuardCoversAWindowInOneLaunch) {
  Kernel k = from(R"(#define ROW 40
      typedef int cell;
      __kernel void k(__global cell* restrict a, const cell step) {
        a[(get_global_id(2) * 20 + get_global_id(1)) * ROW + get_global_id(0)] += step;
      } // no newline follows)");
  k.set_args(visits, 1).pin({{8, 4, 2}, 1, 1, true});
  k.enqueue(queue, Range(37, 17, 5).with_offset({1, 2, 3}));
  k.set_arg(1, 2).enqueue(queue, {3, 1});
  std::vector<int> expected(visits.size());
  for (int n = 0; n < 37 * 17 * 5; ++n)
    expected[((n / 629 + 3) * 20 + n / 37 % 17 + 2) * 40 + n % 37 + 1] = 1;
  expected[0] = expected[1] = expected[2] = 2;
  EXPECT_TRUE(queue.to_vector(visits) == expected);
  EXPECT_EQ(spy().launches.size(), 2U);
  expect_error(CL_INVALID_VALUE, {"a guard needs"}, [&] {
    from("__kernel void k(__global int* a) { *a = get_global_size(0); }").pin({{8}, 1, 1, true});
  });
}

TEST_F(Kernels, EmptyAndTimedLaunchesOutOfOrderWaitForNothingElse) {
  const Queue unordered = context.queue(Mode::out_of_order);
  if (!unordered.has(Mode::out_of_order) || !context.device().is_cpu())
    GTEST_SKIP() << "a GPU's driver may run such a queue in order";
  const UserEvent gate = context.user_event();
  unordered.fill(visits, 1, gate);
  // Each of these waits would last for ever, if its command followed the fill.
  kernel("plain").set_args(visits).enqueue(unordered, 0).wait();
  unordered.fill(visits.slice(0, 0), 1, queue.marker()).wait();
  Elementwise count =
      context.elementwise("count", "int* y", "y[i] += 1;").set_args(context.buffer<int>(4096));
  for (int n = 0; n < 20; ++n) count.enqueue(unordered, 4096).wait();
  gate.complete();
  unordered.finish();
}

TEST_F(Kernels, TypedefsOfNumbersAreSeenThrough) {
  Kernel k = from(R"(typedef float real; typedef unsigned int word; typedef word index;
      typedef struct { int a; } record;
      __kernel void k(__global real* out, real value, index at, record r) { out[at] = value + r.a; })");
  struct Record {
    int a;
  };
  const Buffer<float> out = context.buffer(std::vector<float>(2));
  k.set_args(out, 2.0f, std::size_t{1}, Record{3}).enqueue(queue, 1);
  EXPECT_EQ(queue.to_vector(out), (std::vector{0.0f, 5.0f}));
  expect_error(CL_INVALID_ARG_VALUE, {"(float value)", "rounded"}, [&] { k.set_arg(1, 0.1); });
  expect_error(CL_INVALID_ARG_VALUE, {"a buffer of int"}, [&] { k.set_arg(0, visits); });

  Elementwise halve = context.elementwise("halve", "real* y", "const real h = 0.5f; y[i] *= h;",
                                          "typedef float real;");
  EXPECT_TRUE(halve.vectorized());
  const Buffer<float> y = context.buffer(std::vector<float>(37, 3.0f));
  halve.set_args(y).enqueue(queue, 37);
  EXPECT_EQ(queue.to_vector(y), std::vector<float>(37, 1.5f));
}

// NVIDIA's compiler fails on one if it is asked to keep the parameters' names.
TEST_F(Kernels, AKernelMayHaveNoParameters) {
  const Program program = context.build(
      "__kernel void none(void) {}\n__kernel void k(__global int* a, int v) { *a = v; }");
  program.kernel("none").enqueue(queue, 1, CpuAdjust::off);
  program.kernel("k").set_args(visits, 7.0).enqueue(queue, 1, CpuAdjust::off);
  EXPECT_EQ(queue.to_vector(visits.slice(0, 1))[0], 7);
}

TEST_F(Kernels, AnEmptyLaunchStillFollowsItsConditions) {
  const UserEvent gate = context.user_event();
  const Event nothing = kernel("plain").set_args(visits).enqueue(context.queue(Mode::out_of_order),
                                                                 0, 250, CpuAdjust::on, gate);
  EXPECT_NE(nothing.status(), EventStatus::complete);
  gate.complete();
  nothing.wait();
  EXPECT_TRUE(spy().launches.empty());
}

TEST_F(Kernels, LaunchErrorsExplain) {
  Kernel blocked = kernel("blocked");
  expect_error(CL_INVALID_KERNEL_ARGS,
               {"`blocked`", "argument 0 (int* visits), argument 1 (uint length) are not set"},
               [&] { blocked.enqueue(queue, 8, CpuAdjust::on); });
  blocked.set_args(visits, 0);
  expect_error(CL_INVALID_WORK_GROUP_SIZE,
               {"cannot launch `blocked` (global size 1000, local size 256, offset 8, 1 "
                "condition): CL_INVALID_WORK_GROUP_SIZE: "
                "global size 1000 is not a multiple of local size 256 in dimension 0; use 250, or "
                "pad to 1024 and check bounds"},
               [&] {
                 blocked.enqueue(queue, Range(1000).with_offset(8), 256, CpuAdjust::on,
                                 queue.marker());
               });
  expect_error(CL_INVALID_WORK_GROUP_SIZE, {"local size is 0"},
               [&] { blocked.enqueue(queue, 8, 0, CpuAdjust::on); });
  expect_error(CL_INVALID_WORK_DIMENSION, {"2 dimensions"}, [&] {
    blocked.enqueue(queue, {8, 8}, 8, CpuAdjust::on);
  });
  expect_error(CL_INVALID_VALUE, {"-1 is not a valid size"},
               [&] { blocked.enqueue(queue, -1, CpuAdjust::on); });
  expect_error(CL_INVALID_CONTEXT, {"`blocked`", "condition 0"},
               [&] { blocked.enqueue(queue, 8, CpuAdjust::on, Context().queue().marker()); });
  expect_error(CL_INVALID_CONTEXT, {"different contexts"},
               [&] { blocked.enqueue(Context().queue(), 8); });
  EXPECT_TRUE(spy().launches.empty());
  expect_error(CL_INVALID_WORK_GROUP_SIZE, {"512x512", "limit"}, [&] {
    blocked.enqueue(queue, {512, 512}, {512, 512}, CpuAdjust::off);
  });
}

TEST_F(Kernels, ArgumentsAreCheckedAndConverted) {
  Kernel k = from(R"(__kernel __attribute__((reqd_work_group_size(2, 1, 1)))
      void k(__global int* out, __global const float* maybe, __local int* room, short s, ulong u, float f, int2 v) {
        room[get_local_id(0)] = 1;
        out[0] = maybe == 0; out[1] = s; out[2] = u; out[3] = f; out[4] = v.y;
      })");
  k.set_args(visits, nullptr, Local<int>(2), -3, 4, 5.0f, cl_int2{{0, 6}})
      .enqueue(queue, 2, CpuAdjust::off);
  EXPECT_EQ(queue.to_vector(visits.slice(0, 5)), (std::vector{1, -3, 4, 5, 6}));
  k.set_args(visits, nullptr, Local<int>(2), -7, 4, 8.0f, cl_int2{{0, 9}})
      .enqueue(queue, 2, CpuAdjust::off);
  EXPECT_EQ(queue.to_vector(visits.slice(0, 5)), (std::vector{1, -7, 4, 8, 9}));
  expect_error(CL_INVALID_ARG_VALUE, {"argument 3 (short s) of `k`", "40000 does not fit"},
               [&] { k.set_arg(3, 40000); });
  expect_error(CL_INVALID_ARG_VALUE, {"-1 does not fit"}, [&] { k.set_arg(4, -1); });
  // The second of each type takes the quick way, which must check and convert as well.
  k.set_arg(4, cl_long{1}).set_arg(5, 1).set_arg(5, 2).enqueue(queue, 2, CpuAdjust::off);
  EXPECT_EQ(queue.to_vector(visits.slice(2, 2)), (std::vector{1, 2}));
  expect_error(CL_INVALID_ARG_VALUE, {"-1 does not fit"}, [&] { k.set_arg(4, cl_long{-1}); });
  expect_error(CL_INVALID_ARG_VALUE, {"(float f)", "0.1 would be"}, [&] { k.set_arg(5, 0.1); });
  expect_error(CL_INVALID_ARG_SIZE, {"(int2 v)", "int"}, [&] { k.set_arg(6, 5); });
  expect_error(CL_INVALID_ARG_VALUE, {"a buffer of int", "as<cl_float>"},
               [&] { k.set_arg(1, visits); });
  expect_error(CL_INVALID_ARG_VALUE, {"(int* out)", "a value"},
               [&] { k.set_arg(0, std::size_t{1}); });
  expect_error(CL_INVALID_CONTEXT, {"another context"},
               [&] { k.set_arg(0, Context().buffer<int>(1)); });
  expect_error(CL_INVALID_ARG_VALUE, {"Local<cl_int>"}, [&] { k.set_arg(2, Local<short>(2)); });
  expect_error(CL_INVALID_ARG_INDEX, {"7 parameters"}, [&] { k.set_arg(7, 1); });
  expect_error(CL_INVALID_KERNEL_ARGS, {"takes 7", "(float* maybe)"}, [&] { k.set_args(visits); });
  k.set_arg(1, visits.as<float>()).set_arg(2, Local<int>(1 << 26));
  expect_error(CL_OUT_OF_RESOURCES, {"local memory"}, [&] { k.enqueue(queue, 2); });
}

TEST_F(Kernels, LaunchesCaptureArgumentsAndClonesAreIndependent) {
  const UserEvent gate = context.user_event();
  Kernel blocked = kernel("blocked");
  const Kernel clone = blocked.set_args(visits, 3).clone();
  for (const int n : {1, 2})
    blocked.set_arg(1, n).enqueue(queue, 4, 1, n == 1 ? CpuAdjust::on : CpuAdjust::off, gate);
  clone.enqueue(queue, 4, 1, CpuAdjust::on);
  blocked.enqueue(queue, 4, 1, CpuAdjust::on);
  gate.complete();
  EXPECT_EQ(queue.to_vector(visits.slice(0, 4)), (std::vector{4, 3, 1, 0}));
}

// Slow enough to earn a search within a few hundred launches, on any device.
constexpr const char* slow_source =
    R"(__kernel void k(__global int* visits, __global uint* noise, int rounds) {
  uint x = get_global_id(0);
  for (int n = 0; n < rounds; ++n) x = x * x + n;
  noise[get_global_id(0)] = x;
  visits[get_global_id(0)] += 1;
})";

TEST_F(Kernels, MeasuringRunsEachLaunchOnceAndIsRemembered) {
  namespace fs = std::filesystem;
  setenv("CLWHY_CACHE_DIR", folder.c_str(), 1);
  constexpr int n = 2048;
  const auto session = [&](Mode mode, int most_launches) {
    const Context fresh;
    const Queue own = fresh.queue(mode);
    const Buffer<int> counts = fresh.buffer(std::vector<int>(n));
    Kernel k = fresh.build(slow_source)
                   .kernel("k")
                   .set_args(counts, fresh.buffer<unsigned>(n), on_cpu(1000, 200000));
    spy().launches.clear();
    int launches = 0;
    for (; launches < 20 || (launches < most_launches && !fs::exists(folder + "/variants"));
         ++launches)
      k.enqueue(own, n).wait();
    EXPECT_TRUE(own.to_vector(counts) == std::vector<int>(n, launches));
    std::set<std::size_t> locals;
    for (const SeenLaunch& launch : spy().launches) locals.insert(launch.local);
    return std::pair(locals, k.variant(n));
  };
  for (const Mode mode : {Mode::in_order, Mode::out_of_order}) {
    fs::remove_all(folder + "/variants");
    const auto [tried, winner] = session(mode, 100000);
    EXPECT_GT(tried.size(), 1U);
    EXPECT_EQ(session(mode, 0), std::pair(std::set{winner.local_size[0]}, winner));
  }
}

TEST_F(Kernels, TuneLeavesTheDataAloneAndPinnedIgnoresItsResult) {
  Elementwise count =
      context.elementwise("count", "int* visits", "visits[i] += 1;").set_args(visits);
  const Variant tuned = count.tune(queue, 61);
  EXPECT_GT(spy().launches.size(), 10U);
  count.enqueue(queue, 61);
  expect_visited_once(queue, visits, 0, 61);
  EXPECT_EQ(count.clone().variant(64), tuned);
  context.set_tuning(Tuning::pinned);
  EXPECT_EQ(count.variant(40000).vector_width, 1U);
  expect_error(CL_INVALID_VALUE, {"uses BLOCK_LEN"}, [&] { kernel("plain").pin({{1}, 2}); });
}

TEST_F(Kernels, ThreadsShareAContextAndAQueue) {
  const Kernel shared = kernel("plain");
  std::vector<std::thread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, own = shared.clone()]() mutable {
      for (int round = 0; round < 50; ++round) {
        const Buffer<int> counts = queue.temporary<int>(256);
        queue.fill(counts, 0);
        own.set_args(counts).submit(queue, 256);
        expect_visited_once(queue, counts, 0, 256);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(Kernels, CacheEntriesAreWholeOrAbsent) {
  EXPECT_EQ(detail::DiskCache(FIXTURES).load("variants", "sample\n"),
            "local 256, block 1, width 16");
  const detail::DiskCache cache(folder);
  std::thread writer([&] {
    for (int n = 0; n < 100; ++n) cache.store("shelf", "key", std::string(50000, 'a'));
  });
  for (int n = 0; n < 100; ++n) {
    cache.store("shelf", "key", std::string(70000, 'b'));
    const std::optional<std::string> value = cache.load("shelf", "key");
#ifdef _WIN32
    if (!value) continue;  // a file does not open while it is being replaced
#endif
    EXPECT_TRUE(value == std::string(50000, 'a') || value == std::string(70000, 'b'));
  }
  writer.join();
  EXPECT_TRUE(cache.load("shelf", "key"));
  detail::DiskCache(FIXTURES "/../../../LICENSE/unwritable").store("shelf", "key", "value");
}

}  // namespace
}  // namespace clwhy::test
