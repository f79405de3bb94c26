// What given times and counts say beside a device's ceilings.
#include "profile/roofline.hpp"

#include <gtest/gtest.h>

#include <fstream>

namespace clwhy::profile {
namespace {

using namespace std::chrono_literals;

// 1 GB/s, 16 GFLOP/s, and half a millisecond for an empty launch.
probe::Ceilings stored_ceilings() {
  std::string line;
  std::getline(std::ifstream(FIXTURES "/ceilings-1.txt"), line);
  return probe::parse_ceilings(line).value();
}

Roofline placed(double flops, double bytes, model::Duration time) {
  const Estimate estimate{{.flops = flops, .bytes = bytes, .footprint_bytes = bytes}};
  return place(stored_ceilings(), estimate, {{"as launched", time}});
}

TEST(Roofline, NamesTheBoundAndTheDistanceFromIt) {
  const Roofline streaming = placed(2e6, 15e6, 18ms);
  EXPECT_EQ(streaming.bound, Bound::memory);
  EXPECT_NE(streaming.verdict.find("83% of that limit, which is good"), std::string::npos);

  const Roofline computing = placed(160e6, 1e6, 18ms);
  EXPECT_EQ(computing.bound, Bound::arithmetic);
  EXPECT_NE(computing.verdict.find("up to 1.8× faster"), std::string::npos);
  EXPECT_NE(computing.verdict.find("floating-point operations at"), std::string::npos);

  EXPECT_EQ(placed(2e3, 12e3, 600us).bound, Bound::launch);
  EXPECT_EQ(placed(2e3, 12e3, 18ms).bound, Bound::unknown);
  EXPECT_EQ(placed(48e6, 1e6, 18ms).bound, Bound::unknown);
  EXPECT_FALSE(place(stored_ceilings(), {}, {{"as launched", 18ms}}).bound);
}

TEST(Ceilings, SurviveTheirLineAndRefuseADamagedOne) {
  const std::string line = probe::to_line(stored_ceilings());
  EXPECT_EQ(probe::to_line(probe::parse_ceilings(line + "\tnew_key=1\r").value()), line);
  EXPECT_FALSE(probe::parse_ceilings(line + "x"));
  EXPECT_FALSE(probe::parse_ceilings("version=2" + line.substr(9)));
}

}  // namespace
}  // namespace clwhy::profile
