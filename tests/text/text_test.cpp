#include <gtest/gtest.h>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::text {
namespace {

using namespace std::chrono_literals;

TEST(Durations, AreReadAsPeopleTypeThem) {
  for (const char* typed : {"18ms", "18 ms", " 18 MS\r\n", "0.018s", ".018 s", "18000us", "18000µs",
                            "18000μs", "18\u00A0ms", "1.8e7ns", "18 milliseconds"})
    EXPECT_EQ(parse_duration(typed), 18ms) << typed;
}

TEST(Durations, TakeMinutesAndAUsualUnit) {
  for (const char* typed : {"5m", "5 M", "5min", "300"})
    EXPECT_EQ(parse_duration(typed, "s"), 5min) << typed;
  EXPECT_EQ(parse_duration("0"), 0ms);
  for (const char* typed : {"", "s", ".", "1.2.3", "1 s 2", "1e"})
    EXPECT_THROW(parse_duration(typed, "s"), BadInput) << typed;
}

TEST(Sizes, AreReadAsPeopleTypeThem) {
  for (const char* typed : {"4194304", "4096k", "4M", "4 mib", "4 MB"})
    EXPECT_EQ(parse_bytes(typed), 4U << 20) << typed;
  for (const char* typed : {"", "M", "4 Mi B", "0x10"})
    EXPECT_THROW(parse_bytes(typed), BadInput) << typed;
}

TEST(Durations, SayWhyTheyAreRefused) {
  const std::pair<const char*, const char*> cases[] = {
      {"18", "needs a unit"},  {"18,5ms", "comma"},      {"18 parsecs", "unknown unit"},
      {"-1ms", "not a value"}, {"nan s", "not a value"}, {"1e30s", "too large"}};
  for (const auto& [typed, reason] : cases) {
    try {
      parse_duration(typed);
      ADD_FAILURE() << typed;
    } catch (const BadInput& error) {
      EXPECT_NE(std::string(error.what()).find(reason), std::string::npos) << error.what();
    }
  }
}

TEST(Numbers, KeepThreeDigitsAcrossUnits) {
  EXPECT_EQ(duration(999ns), "999 ns");
  EXPECT_EQ(duration(49'820us), "49.8 ms");
  EXPECT_EQ(duration(999'600ns), "1.00 ms");
  EXPECT_EQ(bytes(4096), "4 KiB");
  EXPECT_EQ(count(100'056, "launch"), "100,056 launches");
  EXPECT_EQ(percent(0), "0%");
  EXPECT_EQ(percent(0.0001), "<0.1%");
  EXPECT_EQ(percent(0.004), "0.4%");
  EXPECT_EQ(parse_bytes("4 MiB"), 4U << 20);
}

TEST(Words, FromATraceStayText) {
  EXPECT_EQ(printable("a\x1b[2Jb\xC2\x9B é\r\n"), "a\\x1b[2Jb\\x9b é\n");
  EXPECT_EQ(shell_word("it's $HOME"), "'it'\\''s $HOME'");
  EXPECT_EQ(shell_word("café.clwhy"), "café.clwhy");
}

TEST(Words, SuggestOnlyWhatIsNear) {
  EXPECT_EQ(nearest("Blurr", {"prepare", "blur"}), "blur");
  EXPECT_EQ(nearest("transpose", {"prepare", "blur"}), std::nullopt);
}

}  // namespace
}  // namespace clwhy::text
