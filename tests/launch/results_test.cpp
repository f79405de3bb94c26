// Whatever the library changes in a build or a launch, the result is that of the C API.

#include <filesystem>
#include <fstream>
#include <thread>

#include "reference.hpp"
#include "spy.hpp"

namespace clwhy::test {
namespace {

using Floats = std::vector<float>;

constexpr std::size_t prime = 10007;

Floats ramp(std::size_t n = prime) {
  Floats y(n);
  for (std::size_t i = 0; i < n; ++i) y[i] = static_cast<float>(i % 1000);
  return y;
}

std::string kernel_of(const std::string& body, const std::string& name = "k") {
  return "__kernel void " + name + "(__global float* y) { size_t i = get_global_id(0);\n" + body +
         "\n}\n";
}

class Results : public LaunchTest {
 protected:
  // Launches `k` in each way that leaves a choice, and returns the most launches that one took.
  std::size_t expect_own(const std::string& source, const std::string& options = "",
                         const std::string& reference_options = "") {
    const Floats wanted =
        Reference(context, source, options + reference_options).run("k", prime, ramp());
    Kernel k = context.build(source, options).kernel("k");
    std::size_t most = 0;
    for (const int way : {0, 1, 2}) {
      const Buffer<float> y = context.buffer(ramp());
      k.set_args(y);
      spy().launches.clear();
      way == 0 ? k.enqueue(queue, prime)
               : k.enqueue(queue, prime, way == 1 ? CpuAdjust::on : CpuAdjust::off);
      most = std::max(most, spy().launches.size());
      EXPECT_EQ(first_difference(queue.to_vector(y), wanted), "") << "way " << way << "\n"
                                                                  << source;
    }
    return most;
  }

  // Returns whether it was vectorized.
  bool expect_each(const std::string& body, const std::string& preamble = "",
                   const std::string& options = "", double tolerance = 0) {
    const Floats wanted =
        Reference(context, "#pragma OPENCL FP_CONTRACT OFF\n" + preamble + "\n" + kernel_of(body),
                  options)
            .run("k", prime, ramp());
    const Buffer<float> y = context.buffer(ramp());
    Elementwise k = context.elementwise("k", "float* y", body, preamble, options);
    k.set_args(y).enqueue(queue, prime);
    EXPECT_EQ(first_difference(queue.to_vector(y), wanted, tolerance), "") << preamble << "\n"
                                                                           << body;
    return k.vectorized();
  }

  bool is_on(const char* platform) const {
    return context.device().platform_name().find(platform) != std::string::npos;
  }
  void write(const std::string& name, const std::string& text) const {
    std::ofstream(folder + "/" + name) << text;
  }
};

TEST_F(Results, AKernelThatReadsItsSizeIsNotSplit) {
  const std::string read = "y[i] = get_global_size(0);";
  std::string all;
  int count = 0;
  for (const std::string condition :
       {"#if UINT_MAX > 65535", "#if defined(INFINITY)", "#ifdef NULL", "#if FEATURES & 0b10",
        "// a lone CR ends this\r#if 1"})
    all += kernel_of(condition + "\n" + read + "\n#endif", "k" + std::to_string(count++));
  const Program program =
      context.build(all + kernel_of("#if 0\n" + read + "\n#endif"), "-DFEATURES=3");
  const Reference reference(context, all, "-DFEATURES=3");
  for (int n = 0; n < count; ++n) {
    const std::string name = "k" + std::to_string(n);
    const Buffer<float> y = context.buffer(ramp());
    program.kernel(name).bounds_checked().set_args(y).enqueue(queue, prime);
    EXPECT_EQ(first_difference(queue.to_vector(y), reference.run(name, prime, ramp())), "") << name;
  }
  spy().launches.clear();
  program.kernel("k").set_args(context.buffer(ramp())).enqueue(queue, prime);
  EXPECT_EQ(spy().launches.size(), 2U) << "its neighbours must not cost a kernel its tail";
}

TEST_F(Results, NorIsOneThatHidesIt) {
  write("size.h", "#undef get_global_size\nfloat size(void) { return get_global_size(0); }\n");
  const std::string reader = kernel_of("y[i] = get_global_size(0);", "reader");
  for (const std::string& source :
       {"#define GET(w) get_##w(0)\nfloat f(void) { return GET(global_size); }\n" +
            kernel_of("y[i] = f();"),
        "#include \"size.h\"\n" + kernel_of("y[i] = size();"), reader + kernel_of("reader(y);"),
        reader + "#define JOIN(a, b) a##b\n" + kernel_of("JOIN(rea, der)(y);"),
        "#define CUT } float f(void) {\n__kernel void a(void) { CUT return get_num_groups(0); }\n" +
            kernel_of("y[i] = f();"),
        kernel_of("#ifndef get_local_id\ny[i] = get_global_size(0);\n#endif")})
    EXPECT_EQ(expect_own(source, "-I " + folder), 1U);
  write("size.h", "float size(void) { return 7; }\n");
  EXPECT_EQ(expect_own("#include \"size.h\"\n" + kernel_of("y[i] = size();"), "-I " + folder), 2U);
}

TEST_F(Results, NorAMemberFunction) {
  if (!is_on("Intel")) GTEST_SKIP() << "only Intel's runtime has C++ for OpenCL";
  expect_own("struct Grid { size_t size() const { return get_global_size(0); } };\n" +
                 kernel_of("Grid grid; y[i] = grid.size();"),
             "-cl-std=CLC++");
}

TEST_F(Results, BlockLenIsTheUsersUnlessDeclared) {
  expect_own("#ifndef BLOCK_LEN\n#define BLOCK_LEN 16\n#endif\n" +
             kernel_of("y[i] = i * BLOCK_LEN;"));
  expect_own("enum { BLOCK_LEN = 5 };\n" + kernel_of("y[i] = i * BLOCK_LEN;"));
  expect_own("enum { FIRST, SECOND, BLOCK_LEN };\n" + kernel_of("y[i] = i * BLOCK_LEN;"));
  expect_own(kernel_of("y[i] = i % BLOCK_LEN;"), "-DBLOCK_LEN=16");
  expect_own(kernel_of("y[i] = i * BLOCK_LEN;"), "-D BLOCK_LEN=(4*4)");
  expect_own(kernel_of("if (0) printf(\"%d\", BLOCK_LEN); y[i] += 1;"), "", " -DBLOCK_LEN=1");
  expect_own("size_t unused(size_t g) { return g * BLOCK_LEN; }\n" + kernel_of("y[i] += 1;"), "",
             " -DBLOCK_LEN=1");
  expect_each("y[i] = i % BLOCK_LEN + BLOCK_LEN;", "", "-DBLOCK_LEN=16");
  expect_each("y[i] += 1;", "#define BLOCK_LEN 1");
}

TEST_F(Results, AutomaticLaunchesTakeBlocksOnlyWhenDeclared) {
  if (!context.device().is_cpu()) GTEST_SKIP() << "only a CPU takes blocks";
  const Buffer<int> visits = context.buffer(std::vector<int>(4096));
  Kernel k = context.build(counting_source).kernel("blocked").set_args(visits, 4096);
  for (const bool declared : {false, true}) {
    spy().launches.clear();
    k.blocked(declared).tune(queue, 4096);
    EXPECT_EQ(std::any_of(spy().launches.begin(), spy().launches.end(),
                          [](const SeenLaunch& launch) { return launch.global < 4096; }),
              declared);
    k.enqueue(queue, 4096);
    expect_visited_once(queue, visits, 0, 4096);
  }
}

TEST_F(Results, MacrosMeanWhatTheyDoToTheCompiler) {
  expect_each("y[i] = y[i] > 0 ? y[i] : INFINITY;",
              "#ifndef INFINITY\n#define INFINITY 1e30f\n#endif");
  expect_each("y[i] = fabs(y[i]);", "#ifndef fabs\n#define fabs(x) fabs((x) + 1.0f)\n#endif");
  EXPECT_TRUE(expect_each("y[i] = y[i] * M_PI;", "", "-cl-single-precision-constant"));
  EXPECT_TRUE(expect_each("y[i] = floor(y[i] * STEP)-SIGN;",
                          "#if UINT_MAX > 65535\n#define SIGN -1\n#endif", "-DSTEP=0.3f"));
  write("size.h", "#define SIZE get_global_size(0)\n");
  EXPECT_FALSE(expect_each("y[i] = SIZE;", "#include \"size.h\"", "-I " + folder));
}

TEST_F(Results, VectorBuiltInsAreUsedOnlyWhereTheyAgree) {
  const std::string body = "y[i] = pow(y[i], 2.0);";
  std::vector<double> threes(4096, 3);
  for (std::size_t i = 0; i < threes.size(); i += 17) threes[i] = 0;
  if (context.device().has_extension("cl_khr_fp64")) {
    const Buffer<double> y = context.buffer(threes);
    context.elementwise("k", "double* y", body).set_args(y).enqueue(queue, threes.size());
    for (double& value : threes) value *= value;
    EXPECT_EQ(first_difference(queue.to_vector(y), threes, 1e-14), "");
  }
  EXPECT_TRUE(expect_each("y[i] = i < 5 ? 0 : sin(y[i]) * exp(-y[i] / 99);", "", "", 1e-6));
  // A last bit that differs would show.
  if (context.device().is_cpu())
    expect_each("y[i] = floor(sin(y[i]) * 0x1p24f);", "", "", is_on("Intel") ? 1e-3 : 0);
}

// In a launch as the C API makes it, the two halves never touch each other's elements.
TEST_F(Results, ASkippedElementIsNotStored) {
  constexpr std::size_t n = 1 << 18;
  constexpr int rounds = 300;
  const Queue other = context.queue();
  const Buffer<float> y = context.buffer(Floats(n));
  Elementwise even =
      context.elementwise("k", "float* y, uint side", "if (i % 2 == side) y[i] += 1;");
  const Elementwise odd = even.set_args(y, 1U).clone();
  even.set_arg(1, 0U);
  for (int round = 0; round < rounds; ++round) {
    even.submit(queue, n);
    odd.submit(other, n);
  }
  other.finish();
  EXPECT_EQ(first_difference(queue.to_vector(y), Floats(n, rounds)), "");
}

TEST_F(Results, TuningCopiesEveryBuffer) {
  const Buffer<float> y = context.buffer(Floats(256));
  const Buffer<float> x = context.buffer(Floats(256));
  context
      .build(
          "typedef float real; typedef __global const real* input;\n"
          "__kernel void k(__global real* y, input x) { y[get_global_id(0)] += 1;\n"
          "  ((__global real*)x)[get_global_id(0)] += 1; }")
      .kernel("k")
      .set_args(y, x)
      .tune(queue, 256);
  EXPECT_GT(spy().launches.size(), 2U);
  EXPECT_EQ(queue.to_vector(y), Floats(256));
  EXPECT_EQ(queue.to_vector(x), Floats(256));
}

TEST_F(Results, AConditionalTypedefIsTheCompilers) {
  if (!context.device().has_extension("cl_khr_fp64")) GTEST_SKIP() << "the device has no doubles";
  const Buffer<float> y = context.buffer(Floats{1});
  context
      .build(
          "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n"
          "__kernel void k(__global float* y, real a) { *y *= a; }")
      .kernel("k")
      .set_args(y, 2.0f)
      .enqueue(queue, 1);
  EXPECT_EQ(queue.to_vector(y), Floats{2});
}

TEST_F(Results, AChangedHeaderIsReadAgain) {
  setenv("CLWHY_CACHE_DIR", folder.c_str(), 1);
  context = Context();
  queue = context.queue();
  for (const std::string directive :
       {"#ifdef INFINITY\n#include \"value.h\"\n#endif", "#include_next \"value.h\"",
        "#/**/inc\\\nlude \"value.h\""}) {
    for (const float value : {1.0f, 2.0f}) {
      write("value.h", "#define VALUE " + std::to_string(value) + "f\n");
      const Buffer<float> y = context.buffer<float>(1);
      context.build(directive + "\n" + kernel_of("y[i] = VALUE;"), "-w -I " + folder)
          .kernel("k")
          .set_args(y)
          .enqueue(queue, 1);
      EXPECT_EQ(queue.to_vector(y), Floats{value}) << directive;
    }
  }
}

TEST_F(Results, AFileMayLieInAFolderWithASpace) {
  std::filesystem::create_directory(folder + "/my kernels");
  write("my kernels/value.h", "#define VALUE 3\n");
  write("my kernels/k.cl", "#include \"value.h\"\n" + kernel_of("y[i] = VALUE;"));
  const Buffer<float> y = context.buffer<float>(1);
  context.build_file(folder + "/my kernels/k.cl").kernel("k").set_args(y).enqueue(queue, 1);
  EXPECT_EQ(queue.to_vector(y), Floats{3});
}

// test_launch_library.py runs this with one cache, and a new value each time.
TEST_F(Results, TheDriversOwnFlagsCount) {
  const char* const cache = std::getenv("FLAGS_TEST_CACHE");
  if (!cache) GTEST_SKIP() << "it needs POCL_EXTRA_BUILD_FLAGS from the start of the process";
  setenv("CLWHY_CACHE_DIR", cache, 1);
  context = Context();
  queue = context.queue();
  expect_own(kernel_of("y[i] = VALUE;"));
}

TEST_F(Results, AProgramsVariablesAreKeptAndItsOwn) {
  if (!is_on("Intel")) GTEST_SKIP() << "only on Intel's runtime do kernels share such variables";
  const std::string source = "__global float scale = 0;\n" + kernel_of("scale += 2;", "init") +
                             kernel_of("y[i] = scale;") +
                             kernel_of(
                                 "for (size_t n = i * BLOCK_LEN; n < min((i + 1) * BLOCK_LEN, "
                                 "(size_t)10007); ++n) y[n] = scale;",
                                 "blocks");
  for (int build = 0; build < 2; ++build) {
    const Program program = context.build(source, "-cl-std=CL2.0");
    const Buffer<float> y = context.buffer(ramp());
    Kernel init = program.kernel("init").set_args(y);
    init.tune(queue, 4096);
    init.enqueue(queue, 1);
    program.kernel("blocks").set_args(y).enqueue(queue, prime, CpuAdjust::on);
    EXPECT_EQ(first_difference(queue.to_vector(y), Floats(prime, 2)), "");
    expect_error(CL_INVALID_VALUE, {"a guard needs"}, [&] {
      program.kernel("k").pin({{64}, 1, 1, true});
    });
  }
  const Buffer<float> y = context.buffer<float>(1);
  Elementwise count = context.elementwise(
      "k", "float* y", "static __global int calls; y[i] = ++calls;", "", "-cl-std=CL2.0");
  count.set_args(y).enqueue(queue, 1);
  count.pin({{1}, 8}).enqueue(queue, 1);
  EXPECT_EQ(queue.to_vector(y), Floats{2});
}

TEST_F(Results, ALaunchHasOneSetOfVariables) {
  if (!is_on("Intel") && !is_on("Portable")) GTEST_SKIP() << "it needs OpenCL C 2.0";
  const std::string counter = "__global int next = 0;\n";
  const std::string body = "y[i] = atomic_inc(&next);";
  const Buffer<float> y = context.buffer<float>(prime);
  const auto most = [&] {
    const Floats tickets = queue.to_vector(y);
    return *std::max_element(tickets.begin(), tickets.end());
  };
  context.build(counter + kernel_of(body), "-cl-std=CL2.0")
      .kernel("k")
      .set_args(y)
      .enqueue(queue, prime);
  EXPECT_EQ(most(), prime - 1);
  Elementwise each = context.elementwise("k", "float* y", body, counter, "-cl-std=CL2.0");
  for (const std::size_t local : {64, 16}) each.set_args(y).pin({{local}}).enqueue(queue, prime);
  EXPECT_EQ(most(), 2 * prime - 1);
}

// Launches in one in-order queue follow each other, so all elements see the same order.
TEST_F(Results, ThreadsNeverComeBetweenALaunchAndItsTail) {
  const Buffer<cl_uint> y = context.buffer(std::vector<cl_uint>(prime, 1));
  const Kernel k = context
                       .build(
                           "__kernel void k(__global uint* y, uint tag) {\n"
                           "  y[get_global_id(0)] = y[get_global_id(0)] * 1664525u + tag; }")
                       .kernel("k");
  const auto work = [&](Kernel own, cl_uint tag) {
    own.set_args(y, tag);
    for (int round = 0; round < 2000; ++round) own.submit(queue, prime);
  };
  std::thread other(work, k.clone(), 1U);
  work(k.clone(), 12345U);
  other.join();
  const std::vector<cl_uint> got = queue.to_vector(y);
  EXPECT_EQ(got, std::vector<cl_uint>(prime, got[0]));

  // Nor can the library know who uses a queue's handle.
  const Queue lent = Queue::wrap(context, context.queue().get());
  spy().launches.clear();
  k.clone().set_args(y, 1U).enqueue(lent, prime).wait();
  ASSERT_EQ(spy().launches.size(), 1U);
  EXPECT_GT(spy().launches[0].local, 1U);
}

TEST_F(Results, AReleasedCacheOpens) {
  const std::string source =
      "__constant float steps[] = {1, 2};\n" + kernel_of("y[i] += steps[i % 2];");
  const std::string cache = folder + "/caf\xC3\xA9";
  std::filesystem::copy(FIXTURES, utf8_path(cache), std::filesystem::copy_options::recursive);
  setenv("CLWHY_CACHE_DIR", cache.c_str(), 1);
  for (int run = 0; run < 2; ++run) {
    context = Context();
    queue = context.queue();
    spy().source_builds = 0;
    EXPECT_EQ(expect_own(source), 2U);
    EXPECT_EQ(spy().source_builds == 1, run == 1) << "the second time, only the reference is built";
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
}

}  // namespace
}  // namespace clwhy::test
