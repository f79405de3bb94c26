#include "record/collect/hang_watch.hpp"

#include <gtest/gtest.h>

namespace clwhy::collect {
namespace {

using trace::Chunk;

// How often a limit of 10 passes is reported in 100, given what the thread publishes before each.
template <class Published>
int hangs_reported(Published published) {
  HangWatch watch(10);
  int hangs = 0;
  for (uint32_t pass = 0; pass < 100; pass++) {
    if (const uint32_t state = published(pass)) watch.on_progress(1, {}, state);
    hangs += watch.advance(1, os::File());
  }
  return hangs;
}

}  // namespace

TEST(HangWatch, OneLongCallIsReportedOnceAndManyShortOnesNever) {
  EXPECT_EQ(hangs_reported([](uint32_t pass) { return pass ? 0 : Chunk::one_call; }), 1);
  EXPECT_EQ(hangs_reported([](uint32_t) { return Chunk::one_call; }), 0);
}

TEST(HangWatch, AnEndlessPollIsReportedOnceEvenIfItSleeps) {
  EXPECT_EQ(hangs_reported([](uint32_t) { return Chunk::one_streak; }), 1);
  EXPECT_EQ(hangs_reported([](uint32_t pass) { return pass % 7 ? 0 : Chunk::one_streak; }), 1);
}

TEST(HangWatch, PollsThatEndOrAreLeftForOtherWorkAreNot) {
  EXPECT_EQ(hangs_reported([](uint32_t pass) { return (pass / 5 + 1) * Chunk::one_streak; }), 0);
  EXPECT_EQ(hangs_reported([](uint32_t pass) { return pass ? 0 : Chunk::one_streak; }), 0);
}

}  // namespace clwhy::collect
