// What holds for any trace, whatever happens to its file.
#include <algorithm>

#include "random_trace.hpp"

namespace clwhy::trace {
namespace {

constexpr uint64_t seeds = 60;

// Everything that was read was written, and in that order.
bool invents_nothing(const RecordsByStream& read, RecordsByStream& written) {
  for (const auto& [id, records] : read) {
    auto at = written[id].begin();
    for (const PlainRecord& record : records)
      if ((at = std::find(at, written[id].end(), record)) == written[id].end()) return false;
  }
  return true;
}

size_t count_of(const RecordsByStream& streams) {
  size_t count = 0;
  for (const auto& [id, records] : streams) count += records.size();
  return count;
}

TEST(AnyTrace, ComesBackWholeAndInOrderOfTime) {
  for (uint64_t seed = 0; seed < seeds; seed++) {
    const RandomTrace trace(seed);
    const ReadBack back = read_bytes(file_of(trace.frames));
    EXPECT_TRUE(back.streams == trace.expected && back.in_order_of_time) << seed;
    EXPECT_EQ(back.result.gaps + back.result.damaged_bytes() + back.result.truncated(), 0U) << seed;
  }
}

TEST(AnyTrace, CutShortGivesAllItsWholeFrames) {
  for (uint64_t seed = 0; seed < seeds; seed++) {
    RandomTrace trace(seed);
    const size_t whole = trace.below(trace.frames.size());
    const std::string front = file_of({trace.frames.begin(), trace.frames.begin() + whole});
    const std::string& cut = trace.frames[whole];
    const ReadBack back = read_bytes(front + cut.substr(0, 1 + trace.below(cut.size() - 1)));
    EXPECT_TRUE(back.streams == read_bytes(front).streams) << seed;
    EXPECT_TRUE(invents_nothing(back.streams, trace.expected) && back.result.truncated()) << seed;
    EXPECT_EQ(back.result.intact_end, front.size()) << seed;
  }
}

TEST(AnyTrace, WithAFlippedBitSaysSoAndKeepsMostRecords) {
  size_t kept = 0, written = 0;
  for (uint64_t seed = 0; seed < seeds; seed++) {
    RandomTrace trace(seed);
    std::string& frame = trace.frames[1 + trace.below(trace.frames.size() - 2)];
    frame[trace.below(frame.size())] ^= static_cast<char>(1 << trace.below(8));
    const ReadBack back = read_bytes(file_of(trace.frames));
    EXPECT_TRUE(invents_nothing(back.streams, trace.expected)) << seed;
    EXPECT_EQ(back.result.damaged_bytes(), frame.size()) << seed;
    kept += count_of(back.streams);
    written += count_of(trace.expected);
  }
  EXPECT_GT(kept, written * 2 / 3);
}

TEST(AnyTrace, IgnoresFramesThatRecoveryRepeats) {
  for (uint64_t seed = 0; seed < seeds; seed++) {
    RandomTrace trace(seed);
    const size_t at = 1 + trace.below(trace.frames.size());
    trace.frames.insert(trace.frames.begin() + at, std::string(trace.frames[trace.below(at)]));
    const ReadBack back = read_bytes(file_of(trace.frames));
    EXPECT_TRUE(back.streams == trace.expected && back.result.gaps == 0) << seed;
  }
}

TEST(AnyTrace, SurvivesNonsenseWithGoodChecksums) {
  for (uint64_t seed = 0; seed < seeds; seed++) {
    RandomTrace trace(seed);
    std::string nonsense(trace.below(400), 0);
    for (char& byte : nonsense) byte = static_cast<char>(trace.below(256));
    FrameBuilder frame;
    frame.add({1, 99}, nonsense);
    trace.frames.emplace(trace.frames.begin() + 5, frame.finish({}));
    ReadBack back = read_bytes(file_of(trace.frames));
    back.streams.erase(99);
    EXPECT_TRUE(back.streams == trace.expected) << seed;
  }
}

}  // namespace
}  // namespace clwhy::trace
