#include "record/drain/settings.hpp"

#include <gtest/gtest.h>

namespace clwhy::drain {
namespace {

TEST(Settings, DurationsAsPeopleTypeThem) {
  for (const char* text : {"1.5", "1.5s", " 1.5 S\r\n", "1500ms", "1500000 \u00B5s", ".025min"})
    EXPECT_EQ(parse_duration_ns(text), 1'500'000'000U) << text;
  for (const char* text :
       {"", "s", ".", "-1s", "1,5s", "1.2.3", "1 s 2", "1 parsec", "9999999999h"})
    EXPECT_EQ(parse_duration_ns(text), std::nullopt) << text;
}

TEST(Settings, SizesAsPeopleTypeThem) {
  for (const char* text : {"4194304", "4096k", "4M", "4 mib", "4 MB"})
    EXPECT_EQ(parse_bytes(text), 4U << 20) << text;
  for (const char* text : {"", "M", "4 Mi B", "0x10"})
    EXPECT_EQ(parse_bytes(text), std::nullopt) << text;
}

TEST(Settings, TimingInAnyCase) {
  EXPECT_EQ(parse_timing("Off\r"), trace::process::Timing::off);
  EXPECT_EQ(parse_timing("of"), std::nullopt);
  EXPECT_EQ(parse_timing(""), std::nullopt);
}

}  // namespace
}  // namespace clwhy::drain
