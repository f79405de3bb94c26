#include "opencl/source_scan.hpp"

#include <gtest/gtest.h>

#include <random>

namespace clwhy::opencl {
namespace {

KernelTraits traits_of(const std::string& before, const std::string& body,
                       const std::string& options = "") {
  const std::string source = before + "\n__kernel void k(__global int* a) {\n" + body + "\n}\n";
  return scan_source(source, "-DBLOCK_LEN=128 " + options).kernel("k").traits;
}

bool blocked(const std::string& before, const std::string& body, const std::string& options = "") {
  return traits_of(before, body, options).uses_block_len;
}

TEST(SourceScan, FindsBlockLenThroughMacrosCallsAndConstants) {
  EXPECT_TRUE(blocked("", "a[0] = BLOCK_LEN;"));
  EXPECT_TRUE(
      blocked("#define EACH(i) \\\r\n for (int i = 0; i < BLOCK_LEN; ++i)", "EACH(j) a[j] = 0;"));
  EXPECT_TRUE(
      blocked("int g(void) { return BLOCK_LEN; } int f(void) { return g(); }", "a[0] = f();"));
  EXPECT_TRUE(blocked("__constant int step = BLOCK_LEN;", "a[0] = step;"));
  EXPECT_TRUE(blocked("enum { one = 1, step = BLOCK_LEN };", "a[0] = step;"));
  EXPECT_TRUE(blocked("#ifndef BLOCK_LEN\n#define BLOCK_LEN 1\n#endif", "a[0] = BLOCK_LEN;"));
  EXPECT_TRUE(blocked("", "#if BLOCK_LEN > 1 && !defined(SLOW)\na[0] = BLOCK_LEN;\n#endif"));
  EXPECT_TRUE(blocked("", "a[0] = STEP;", "-D STEP=BLOCK_LEN"));
  EXPECT_TRUE(blocked("#define JOIN(a, b) a##b", "a[0] = JOIN(BLOCK_, LEN);"));
  EXPECT_TRUE(blocked("#include \"types.h\"", "a[0] = BLOCK_LEN;"));
}

TEST(SourceScan, IsNotFooledIntoReducing) {
  EXPECT_FALSE(
      blocked("", "/* BLOCK_LEN */ printf(\"BLOCK_LEN\"); int MY_BLOCK_LEN; // BLOCK_LEN"));
  EXPECT_FALSE(
      blocked("__kernel void other(__global int* a) { a[0] = BLOCK_LEN; }", "int other = 0;"));
  EXPECT_FALSE(blocked("#define UNUSED BLOCK_LEN", "a[0] = 1;"));
  EXPECT_FALSE(blocked("#define TRACE(x)", "TRACE(BLOCK_LEN);"));
  EXPECT_FALSE(blocked("enum { one = 1, step = BLOCK_LEN };", "a[0] = one;"));
  EXPECT_FALSE(blocked("", "#if 0\nisn't BLOCK_LEN\n#endif"));
  EXPECT_FALSE(blocked("", "#ifdef FAST\na[0] = BLOCK_LEN;\n#endif"));
  EXPECT_FALSE(blocked("", "#ifdef cl_khr_fp64\n#else\na[0] = BLOCK_LEN;\n#endif"));
  EXPECT_FALSE(blocked("#define BLOCK_LEN 4", "a[0] = BLOCK_LEN;"));
}

TEST(SourceScan, SplitsOnlyWhatCannotTell) {
  EXPECT_TRUE(
      traits_of("int n(void) { return get_global_size(0); }", "a[get_global_id(0)] = 1; // barrier")
          .splittable());
  for (const char* body :
       {"a[0] = get_global_size(0);", "a[0] = get_global_offset(0);", "a[get_group_id(0)] = 1;",
        "a[0] = get_local_id(0);", "barrier(CLK_GLOBAL_MEM_FENCE);", "__local int b[4];",
        "a[0] = sub_group_reduce_add(1);",
        "#ifdef __NV_CL_C_VERSION\na[0] = get_num_groups(0);\n#endif", "#include \"body.h\""}) {
    EXPECT_FALSE(traits_of("", body).splittable()) << body;
  }
  EXPECT_FALSE(
      traits_of("#define GET(what) get_##what(0)\n#define ALIAS GET", "a[0] = ALIAS(global_size);")
          .splittable());
  EXPECT_FALSE(traits_of("", "a[0] = N;", "-DN=get_global_size(0)").splittable());
  EXPECT_FALSE(scan_source("").kernel("missing").traits.splittable());
}

TEST(SourceScan, ReadsParameters) {
  const SourceScan scan = scan_source(R"(
    typedef struct { int a; } Pair;
    #define MAKE(T) kernel __attribute__((reqd_work_group_size(8, 1, 1))) void sum_##T( \
      global const T* restrict in, local T* const scratch, unsigned n, read_only image2d_t picture, \
      sampler_t sampler, Pair pair) {}
    MAKE(float))");
  std::string seen;
  for (const Parameter& p : scan.kernel("sum_float").parameters) {
    seen += std::to_string(static_cast<int>(p.kind)) + (p.read_only ? " const " : " ") + p.type +
            " " + p.name + ";";
  }
  EXPECT_EQ(seen,
            "2 const float in;3 float scratch;1 uint n;4 const image2d_t picture;5 sampler_t "
            "sampler;0 Pair pair;");
}

TEST(SourceScan, SeesAnArrayThatIsOnlyLoaded) {
  const auto only_loaded = [](const std::string& body) {
    const std::string source = "#define AT(p) (p[0])\nkernel void k(global int4* a) {" + body + "}";
    return scan_source(source).kernel("k").parameters.at(0).only_loaded;
  };
  for (const char* body : {"x = a[i];", "x = f(a[a[0].x], 1) + AT(a);", "x = a[0].y == 1;"})
    EXPECT_TRUE(only_loaded(body)) << body;
  for (const char* body : {"", "a[0] = 1;", "a[0].x += a[1].x;", "AT(a) = 1;", "++AT(a);",
                           "a[0]--;", "f(&a[0]);", "f(a);", "*a = 1;"})
    EXPECT_FALSE(only_loaded(body)) << body;
}

TEST(SourceScan, SurvivesNonsenseAndMacroBombs) {
  std::string bomb = "#define A0 x x\n";
  for (int n = 1; n < 60; ++n) {
    bomb += "#define A" + std::to_string(n) + " A" + std::to_string(n - 1) + " A" +
            std::to_string(n - 1) + "\n";
  }
  EXPECT_FALSE(traits_of(bomb, "A59").splittable());

  const std::vector<std::string> pieces = {"\n#if ",
                                           "\n#else\n",
                                           "\n#endif\n",
                                           "\n#define ",
                                           "\n",
                                           "(",
                                           ")",
                                           "{",
                                           "}",
                                           ",",
                                           ";",
                                           "##",
                                           "#",
                                           "=",
                                           "f",
                                           " f(",
                                           " g ",
                                           "kernel void k(",
                                           "defined ",
                                           "\"",
                                           "/*",
                                           "...",
                                           "__attribute__",
                                           "1"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string source;
    for (unsigned n = random() % 40; n > 0; --n) source += pieces[random() % pieces.size()];
    ASSERT_FALSE(scan_source(source).kernel("k").traits.uses_block_len) << source;
  }
}

}  // namespace
}  // namespace clwhy::opencl
