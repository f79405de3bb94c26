// What the host has seen end is complete, however late the driver says so; and nothing else is.

#include "spy.hpp"

namespace clwhy::test {
namespace {

class LateDriver : public LaunchTest {
 protected:
  LateDriver() { spy().publish_late = true; }

  Event work(const Queue& on, const EventList& conditions = {}) {
    // Kept, so that the driver never uses the handle of a waited event again.
    all.push_back(on.fill(context.buffer<int>(64), 1, conditions));
    return all.back();
  }

  static void expect_complete(const Event& event) {
    EXPECT_NO_THROW(event.timing());
    EXPECT_EQ(event.status(), EventStatus::complete);
  }

  Queue ordered = context.queue(Mode::profiling);
  Queue unordered = context.queue(Mode::out_of_order, Mode::profiling);
  EventList all;
};

TEST_F(LateDriver, AWaitOrAMapCoversEarlierCommandsInOrder) {
  const Event first = work(ordered);
  work(ordered).wait();
  expect_complete(first);

  const Event second = work(ordered);
  const auto mapped = ordered.map(context.buffer<int>(1));
  expect_complete(second);
}

TEST_F(LateDriver, FinishCoversItsQueueEvenWhenThatIsGone) {
  const Event event = work(unordered);
  unordered.finish();
  unordered = {};
  expect_complete(event);
}

TEST_F(LateDriver, AWaitCoversConditionsInEveryQueue) {
  const Event first = work(ordered);
  const Event second = work(unordered, work(ordered));
  work(queue, work(unordered, second)).wait();
  expect_complete(first);
  expect_complete(second);
}

TEST_F(LateDriver, MarkersAndBarriersCoverAnUnorderedQueue) {
  const Event first = work(unordered);
  all.push_back(unordered.marker().wait());
  expect_complete(first);

  const Event second = work(unordered);
  unordered.barrier();
  work(unordered).wait();
  expect_complete(second);
}

TEST_F(LateDriver, FinishFreesTheTemporariesOfAnUnorderedQueue) {
  unordered.fill(unordered.temporary<int>(64), 1);
  unordered.finish();
  unordered.temporary<int>(64);
  EXPECT_EQ(spy().created.size(), 1U);
}

TEST_F(LateDriver, WhatNoWaitCoversIsLeftToTheDriver) {
  const Event elsewhere = work(queue);
  const Event beside = work(unordered);
  const Event waited = work(ordered);
  const Event later = work(ordered);
  waited.wait();
  work(unordered).wait();
  EXPECT_EQ(elsewhere.status(), EventStatus::submitted);
  EXPECT_EQ(later.status(), EventStatus::submitted);
  EXPECT_EQ(beside.status(),
            unordered.has(Mode::out_of_order) ? EventStatus::submitted : EventStatus::complete);
  all.wait();
}

}  // namespace
}  // namespace clwhy::test
