// Each rewrite on a kernel that it is valid for, and on near twins that it must refuse. That the
// results are the same is for random-rewrites to show.
#include "kernel/rewrite.hpp"

#include <gtest/gtest.h>

namespace {

using namespace clwhy::kernel;

// The parameters are three buffers of 256 bytes, and `n`, which is 8.
Launch usual_launch() {
  return {{2, {64, 4, 1}, {}, Extent{16, 2, 1}},
          {{0, 1, 0, 256}, {0, 2, 0, 256}, {0, 3, 0, 256}, {8}}};
}

Rewritten rewrite(const RewriteStep& step, const std::string& body,
                  const std::vector<Launch>& launches = {usual_launch()}, bool is_for_cpu = true) {
  const std::string source =
      "#define TWO 2u\n#define SCALED(d) (get_global_id(d) * (d + 1))\n"
      "kernel void k(global float* a, global float* b, global int* h, int n) {\n"
      "  int i = get_global_id(0), j = get_global_id(1), e = j * 64 + i;\n  " +
      body + "\n}\n";
  return ask_rewrite({source}, {"k", launches, is_for_cpu, false, RewritePlan{step}});
}

void expect_text(const Rewritten& result, const std::string& part) {
  EXPECT_NE(result.text.find(part), std::string::npos) << result.obstacle << result.text;
}

void expect_refusal(const Rewritten& result, const std::string& why = "nothing to change") {
  EXPECT_NE(result.obstacle.find(why), std::string::npos) << result.obstacle << result.text;
}

bool holds_for(const Rewritten& result, const Launch& launch) {
  return !Tuned{.conditions = result.conditions}.broken_by(launch);
}

Launch overlapping_launch() {
  Launch launch = usual_launch();
  launch.arguments[1] = {0, 1, 128, 256};
  return launch;
}

TEST(Rewrite, KeepsASumPrivateUnlessAnotherAccessMayReachIt) {
  const std::string sum = "for (int k = 0; k < n; k++) a[e] += b[k];";
  const Rewritten result = rewrite({"private"}, sum);
  expect_text(result, "a_sum += b[k];");
  expect_text(result, "if (0 < n)");
  EXPECT_TRUE(holds_for(result, usual_launch()));
  EXPECT_FALSE(holds_for(result, overlapping_launch()));
  expect_refusal(rewrite({"private"}, sum, {usual_launch(), overlapping_launch()}));
  expect_refusal(rewrite({"private"}, "for (int k = 0; k < n; k++) a[e] += a[k];"));
  expect_refusal(rewrite(
      {"private"}, "for (int k = 0; k < n; k++) { a[e] += b[k]; barrier(CLK_GLOBAL_MEM_FENCE); }"));
}

TEST(Rewrite, RestrictsOnlyBuffersThatAreApart) {
  expect_text(rewrite({"restrict"}, "a[e] = b[e];"),
              "global float* restrict a, global const float* restrict b");
  expect_refusal(rewrite({"restrict"}, "a[e] = b[e];", {overlapping_launch()}));
}

TEST(Rewrite, MergesWorkItemsOnlyIfTheyAreIndependent) {
  const RewriteStep vectors{"vectorize", 0, 4};
  const Rewritten result = rewrite(vectors, "a[e] = b[e - 1];");
  expect_text(result, "vstore4(vload4(0, &b[e - 1]), 0, &a[e]);");
  EXPECT_EQ(result.change.divisor, (Extent{4, 1, 1}));
  expect_refusal(rewrite(vectors, "a[e] = a[e - 1];"), "is another's `a[e - 1]`");
  expect_refusal(rewrite(vectors, "a[h[e]] = b[e];"), "the data decides");
  expect_refusal(rewrite(vectors, "a[e] = b[e];", {overlapping_launch()}), "do not overlap");

  const RewriteStep loops{"interleave", 1, 2};
  expect_text(rewrite(loops, "a[e] = b[i];"), "a[e[lane]] = b[i];");
  expect_refusal(rewrite(loops, "a[i] = b[e];"), "several work-items may write `a[i]`");
  const std::string own = "int k; for (k = e; k < 999; k += 256) a[k] = n; ";
  expect_text(rewrite(loops, own), "lane");
  expect_refusal(rewrite(loops, own + "for (k = 0; k < n; k++) b[k] += 1;"), "may write `b[k]`");
  expect_refusal(rewrite(loops, "a[e] = get_local_id(0);"), "depends on its work-group");
  expect_refusal(rewrite(loops, "int* own = &n; *own += 1; a[e] = n;"), "its parameter `n`");
}

TEST(Rewrite, GuardsTheRemainderOfASizeThatDoesNotDivide) {
  Launch odd = usual_launch();
  odd.range = {2, {63, 4, 1}};
  EXPECT_FALSE(holds_for(rewrite({"vectorize", 0, 4}, "a[e] = b[e];"), odd));
  const Rewritten guarded = rewrite({"vectorize", 0, 4}, "a[e] = b[e];", {usual_launch(), odd});
  expect_text(guarded, "int n, uint work_items_0)");
  EXPECT_TRUE(holds_for(guarded, odd));
  EXPECT_EQ(guarded.change.applied_to(odd.range).global, (Extent{16, 4, 1}));
  expect_refusal(rewrite({"vectorize", 0, 4}, "a[e] = get_global_size(0);", {odd}), "global size");
}

TEST(Rewrite, LetsOneLaneSpeakForAllOnlyIfNoneCanWrap) {
  const auto tested = [](const std::string& value) {
    return rewrite({"interleave", 0, 4}, "uint u = " + value + "; if (u < 99u) a[e] = 1;");
  };
  expect_text(tested("i * 2u"), "if (u + 6 < 99u)");
  expect_text(tested("i * TWO"), "if (u[lane] < 99u)");
  expect_text(tested("i * 1000003u"), "if (u[lane] < 99u)");
  expect_text(tested("i; u += 1000000"), "(uint)(u) < (uint)(u + 3)");
}

TEST(Rewrite, SwapsDimensionsButNoMacrosArgument) {
  const Rewritten result = rewrite({"swap", 1}, "a[e] = b[i];");
  expect_text(result, "i = get_global_id(1), j = get_global_id(0)");
  EXPECT_EQ(result.change.applied_to(usual_launch().range).global, (Extent{4, 64, 1}));
  expect_refusal(rewrite({"swap", 1}, "a[e] = SCALED(1);"), "a part of a macro");
}

TEST(Rewrite, UnrollsLoopsThatHaveNoPragma) {
  const std::string loop = "for (int k = 0; k < n; k++) a[e] += k;";
  expect_text(rewrite({"unroll", 0, 8}, loop), "#pragma unroll 8\n  for");
  expect_refusal(rewrite({"unroll", 0, 8}, "#pragma unroll 2\n" + loop));
}

TEST(Rewrite, FixesOnlyArgumentsThatNeverChange) {
  Launch other = usual_launch();
  other.arguments[3].value = 9;
  const Rewritten result = rewrite({"constants"}, "a[e] = n;");
  EXPECT_EQ(result.options, std::vector<std::string>{"-DFIXED_N=8"});
  EXPECT_FALSE(holds_for(result, other));
  expect_refusal(rewrite({"constants"}, "a[e] = n;", {usual_launch(), other}));
}

TEST(Rewrite, FixesOnlyALocalSizeThatNeverChanges) {
  Launch other = usual_launch();
  other.range.local = {8, 2, 1};
  const std::string body = "a[e] = get_local_size(0);";
  expect_text(rewrite({"local-size"}, body), "reqd_work_group_size(16, 2, 1)");
  expect_refusal(rewrite({"local-size"}, body, {usual_launch(), other}), "the local size is 16x2");
}

TEST(Rewrite, UsesTheGlobalIdOnlyIfThatIsAllThatTheGroupIsFor) {
  const std::string id = "get_group_id(0) * get_local_size(0) + get_local_id(0)";
  const Rewritten result = rewrite({"global-id"}, "a[" + id + "] = 1;");
  expect_text(result, "a[get_global_id(0)] = 1;");
  EXPECT_FALSE(result.needs_local);
  expect_refusal(rewrite({"global-id"}, "a[" + id + "] = get_group_id(0);"));
  expect_refusal(
      rewrite({"global-id"}, "int m = n; n++; a[" + id + " + n - m] = get_group_id(0);"));
}

TEST(Rewrite, CombinesOnlyAtomicsWhoseOrderCannotMatter) {
  expect_text(rewrite({"atomics"}, "atomic_inc(&h[i & 63]);"), "__local int h_in_group[64];");
  Launch other = usual_launch();
  other.arguments[3].value = 0;
  EXPECT_FALSE(
      holds_for(rewrite({"atomics"}, "for (int k = 0; k < n; k++) atomic_inc(h);"), other));
  EXPECT_TRUE(holds_for(rewrite({"atomics"}, "if (i < n) atomic_inc(h);"), other));
  expect_refusal(rewrite({"atomics"}, "a[e] = atomic_inc(&h[i & 63]);"));
  expect_refusal(rewrite({"atomics"}, "atomic_inc(&h[i & 63]); atomic_max(h, j);"));
}

TEST(Rewrite, PadsOnlyArraysThatAreNeverSeenFlat) {
  const std::string tile = "local float t[16][16]; t[j][i & 15] = 1; ";
  expect_text(rewrite({"pad"}, tile + "a[e] = t[i & 15][j];"), "t[16][16 + 1];");
  expect_refusal(rewrite({"pad"}, tile + "a[e] = ((local float*)t)[i];"));
}

TEST(Rewrite, LeavesAKernelIfAGpuMayFuseAcrossItsStatements) {
  const auto on_gpu = [](const std::string& body) {
    return rewrite({"restrict"}, body, {usual_launch()}, false);
  };
  const std::string loose = "float x = b[e] * 3; if (i < n) a[e] += x;";
  expect_refusal(on_gpu(loose), "--tolerance");
  expect_refusal(on_gpu("a[e] *= 3; a[e] += b[e];"), "--tolerance");
  expect_text(on_gpu("float x = b[e]; if (i < n) a[e] += x * 3 + 1;"), "restrict");
  expect_text(rewrite({"restrict"}, loose), "restrict");
}

TEST(Fingerprint, IgnoresOnlyTheLineThatPyOpenclAdds) {
  const std::string added = "\n\n__constant int pyopencl_defeat_cache_68a2 = 0;";
  EXPECT_EQ(fingerprint({"kernel void k() {}" + added}), fingerprint({"kernel void k() {}"}));
  EXPECT_NE(fingerprint({"int a;" + added + "\nint b;"}), fingerprint({"int a;"}));
}

TEST(Rewrite, RoundsOtherwiseOnlyWhereFloatsWereMeant) {
  expect_text(rewrite({"single-precision"}, "a[e] = b[e] * 0.3;"), "b[e] * 0.3f;");
  expect_refusal(rewrite({"single-precision"}, "a[e] = (double)b[e] * 0.3;"));
  expect_text(rewrite({"native"}, "a[e] = sin(b[e]);"), "native_sin(b[e])");
  expect_refusal(rewrite({"native"}, "a[e] = sin((double)b[e]);"));
  EXPECT_EQ(rewrite({"relaxed-math"}, "a[e] = b[e] / 3;").options,
            std::vector<std::string>{"-cl-fast-relaxed-math"});
  expect_refusal(rewrite({"relaxed-math"}, "a[e] = isnan(b[e]) ? 0 : b[e] / 3;"), "uses isnan");
}

}  // namespace
