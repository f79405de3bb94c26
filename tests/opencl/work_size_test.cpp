#include "opencl/work_size.hpp"

#include <gtest/gtest.h>

#include <random>

#include "opencl/cl.hpp"
#include "opencl/launch_plan.hpp"
#include "opencl/names.hpp"
#include "opencl/search.hpp"

namespace clwhy::opencl {
namespace {

Limits gpu_limits() { return {{120, 3, 32, 1024, {1024, 1024, 64}, 49152, false}, {512}}; }

std::string verdict(const WorkSize& size, const Limits& limits = gpu_limits(), int code = 0) {
  const auto broken = broken_rule(size, limits, code);
  return broken ? error_name(broken->code) + ": " + broken->text() : "legal";
}

TEST(Names, CodesFlagsAndFormats) {
  EXPECT_EQ(error_name(-57), "CL_INVALID_EVENT_WAIT_LIST");
  EXPECT_EQ(error_name(-9999), "error -9999");
  for (int code = 0; code >= -72; --code)
    EXPECT_EQ(error_meaning(code).empty(), code < -19 && code > -30) << code;
  EXPECT_EQ(mem_flags_name(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR | 1 << 20),
            "CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR | 0x100000");
  EXPECT_EQ(queue_flags_name(0), "0");
  EXPECT_EQ(image_format_name(CL_BGRA, CL_UNORM_INT8), "CL_BGRA / CL_UNORM_INT8");
  EXPECT_EQ(pixel_size(CL_RGBA, CL_FLOAT), 16U);
  EXPECT_EQ(pixel_size(CL_RGB, CL_UNORM_SHORT_565), 2U);
  EXPECT_EQ(pixel_size(1, CL_FLOAT), 0U);
}

TEST(WorkRules, NotAMultiple) {
  EXPECT_EQ(verdict({1, {1000}, Sizes{256}}),
            "CL_INVALID_WORK_GROUP_SIZE: global size 1000 is not a multiple of local size 256 in "
            "dimension 0; use 250, or pad to 1024 and check bounds");
  EXPECT_EQ(verdict({1, {1009}, Sizes{256}}),
            "CL_INVALID_WORK_GROUP_SIZE: global size 1009 is not a multiple of local size 256 in "
            "dimension 0; pad to 1024 and check bounds");
  EXPECT_EQ(verdict({1, {1000}, Sizes{250}}), "legal");
  Limits limits = gpu_limits();
  limits.device.non_uniform_groups = true;
  EXPECT_NE(verdict({1, {1000}, Sizes{256}}, limits), "legal");
  limits.kernel.non_uniform_groups = true;
  EXPECT_EQ(verdict({1, {1000}, Sizes{256}}, limits), "legal");
}

TEST(WorkRules, EachCauseHasALegalTwin) {
  const auto expect = [](WorkRule rule, const WorkSize& bad, const WorkSize& good,
                         const Limits& limits) {
    EXPECT_EQ(broken_rule(bad, limits).value_or(BrokenRule{WorkRule::local_memory}).rule, rule)
        << to_string(bad);
    EXPECT_EQ(verdict(good, limits), "legal");
  };
  Limits limits = gpu_limits();
  expect(WorkRule::dimensions, {0}, {1}, limits);
  expect(WorkRule::dimensions, {4}, {3}, limits);
  expect(WorkRule::zero_global, {2, {8, 0}}, {1, {8, 0}}, limits);
  expect(WorkRule::global_too_large, {1, {1ULL << 32}}, {1, {UINT32_MAX}}, limits);
  expect(WorkRule::offset_too_large, {1, {8}, {}, {UINT32_MAX - 7}}, {1, {8}, {}, {UINT32_MAX - 8}},
         limits);
  expect(WorkRule::zero_local, {1, {8}, Sizes{0}}, {1, {8}}, limits);
  expect(WorkRule::item_size, {3, {1, 1, 128}, Sizes{1, 1, 128}}, {3, {1, 1, 128}, Sizes{1, 1, 64}},
         limits);
  expect(WorkRule::group_size, {2, {64, 64}, Sizes{32, 32}}, {2, {64, 64}, Sizes{32, 16}}, limits);
  limits.kernel.required_local = {64, 1, 1};
  expect(WorkRule::required_local, {1, {256}}, {1, {256}, Sizes{64}}, limits);
  limits.kernel.local_memory = 49153;
  EXPECT_EQ(verdict({1, {256}, Sizes{64}}, limits),
            "CL_OUT_OF_RESOURCES: the kernel needs 49153 bytes of local memory, and the device has "
            "49152; shrink its __local arrays and arguments by 1 bytes");
}

TEST(WorkRules, TheDriversCodePicksAmongSeveral) {
  const WorkSize size{1, {4096}, Sizes{2048}};
  EXPECT_NE(verdict(size, gpu_limits(), -55).find("MAX_WORK_ITEM_SIZES); use 512"),
            std::string::npos);
  EXPECT_NE(verdict(size, gpu_limits(), -54).find("this kernel's limit of 512"), std::string::npos);
}

TEST(WorkRules, VersionsAndOptions) {
  EXPECT_EQ(parse_version("OpenCL 1.1 Embedded"), 110U);
  EXPECT_EQ(parse_version("none"), 0U);
  EXPECT_TRUE(allows_non_uniform_groups("-DX=1 -cl-std=CL3.0"));
  EXPECT_FALSE(allows_non_uniform_groups("-cl-std=CL1.2"));
  EXPECT_FALSE(allows_non_uniform_groups("-cl-std=CL2.0 -cl-uniform-work-group-size"));
  EXPECT_TRUE(allows_non_uniform_groups("", false));
}

TEST(AwkwardSize, OnlyLargeLaunchesWithoutADivisor) {
  EXPECT_EQ(awkward_size({1, {1000003}}, gpu_limits()).value_or(AwkwardSize{}).padded_global[0],
            1000192U);
  EXPECT_TRUE(awkward_size({1, {2 * 1000003}}, gpu_limits()));
  EXPECT_TRUE(awkward_size({2, {1031, 1033}}, gpu_limits()));
  EXPECT_TRUE(awkward_size({2, {1031, 1024}}, gpu_limits()));
  EXPECT_TRUE(awkward_size({2, {4603, 1021}}, gpu_limits()));
  EXPECT_FALSE(awkward_size({2, {4608, 1021}}, gpu_limits()));
  EXPECT_FALSE(awkward_size({2, {3, 1000000}}, gpu_limits()));
  EXPECT_FALSE(awkward_size({1, {1000000}}, gpu_limits()));
  EXPECT_FALSE(awkward_size({1, {521}}, gpu_limits()));
  EXPECT_FALSE(awkward_size({1, {1000003}, Sizes{1}}, gpu_limits()));
}

std::vector<int> visits_of(const std::vector<WorkSize>& parts, const Sizes& extent) {
  std::vector<int> visits(product(extent, 3));
  for (const WorkSize& part : parts) {
    for (std::uint64_t n = 0; n < product(part.global, 3); ++n) {
      const auto x = part.offset[0] + n % part.global[0];
      const auto y = part.offset[1] + n / part.global[0] % part.global[1];
      const auto z = part.offset[2] + n / part.global[0] / part.global[1];
      ++visits.at((z * extent[1] + y) * extent[0] + x);
    }
  }
  return visits;
}

TEST(LaunchPlan, EveryPlanIsLegalAndSplitsCoverOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    WorkSize size{1 + static_cast<unsigned>(random() % 3)};
    Sizes extent{1, 1, 1};
    for (unsigned d = 0; d < size.dimensions; ++d) {
      size.global[d] = 1 + random() % (size.dimensions == 1 ? 3000 : 60 / size.dimensions);
      size.offset[d] = random() % 3;
      extent[d] = size.global[d] + size.offset[d];
    }
    Limits limits = gpu_limits();
    limits.kernel.max_group_size = 1 + random() % 600;
    const std::vector<int> expected = visits_of({size}, extent);
    for (const Sizes& local : candidate_local_sizes(size, limits)) {
      const auto parts =
          split_launch(size, local, trial % 2 ? TailGroups::whole : TailGroups::single);
      ASSERT_EQ(visits_of(parts, extent), expected) << to_string(size);
      for (const WorkSize& part : parts) ASSERT_EQ(verdict(part, limits), "legal");
      ASSERT_EQ(verdict(pad_launch(size, local), limits), "legal");
    }
    for (const Sizes& local : dividing_local_sizes(size, limits)) {
      ASSERT_EQ(verdict({size.dimensions, size.global, local}, limits), "legal");
    }
  }
}

TEST(LaunchPlan, ReducingRoundsUpTwice) {
  EXPECT_EQ(reduce_launch({1, {1000}}, 128).global[0], 8U);
  EXPECT_EQ(reduce_launch({1, {8388500}, Sizes{250}}, 128).global[0], 65750U);
}

// Timings with 10% jitter, and one in ten disturbed up to fivefold.
SearchResult noisy_search(const std::vector<double>& truth, unsigned seed) {
  std::mt19937 random(seed);
  return search(truth.size(), [&](std::size_t index) -> std::optional<double> {
    if (truth[index] < 0) return std::nullopt;
    const double outlier = random() % 10 == 0 ? 2 + random() % 4 : 1;
    return truth[index] * outlier * (1 + random() % 100 / 1000.0);
  });
}

TEST(Search, FindsRealGainsAndClaimsFewFalseOnes) {
  int found = 0;
  int invented = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    found += noisy_search({10, 12, 50, 7, 9, -1, 10, 11}, seed).winner == 3;
    invented += noisy_search(std::vector<double>(12, 10), seed).winner != 0;
  }
  EXPECT_GE(found, 190);
  EXPECT_LE(invented, 6);
}

TEST(Search, RejectionsAndTrivialFields) {
  const SearchResult rejected = noisy_search({10, -1}, 1);
  EXPECT_EQ(rejected.speedup, 1);
  EXPECT_TRUE(rejected.times[0] && !rejected.times[1]);
  EXPECT_EQ(noisy_search({-1, 1}, 1).winner, 0U);
  EXPECT_TRUE(noisy_search({}, 1).times.empty());
  EXPECT_NEAR(noisy_search({10, 1}, 1).speedup, 10, 1);
}

}  // namespace
}  // namespace clwhy::opencl
