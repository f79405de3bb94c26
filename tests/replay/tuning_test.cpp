// How tune words a change to a launch.
#include <gtest/gtest.h>

#include "tune/geometry.hpp"

namespace clwhy::tune {
namespace {

TEST(Change, SpellsOutAMainLaunchAndItsTail) {
  const model::Model model;
  Subject subject{model};
  subject.size.dimensions = 1;
  subject.size.global = {1009, 1, 1};
  Geometry geometry{subject.size, true};
  geometry.size.local = {256, 1, 1};
  const std::string change = describe_change(subject, {}, geometry).at(0);
  EXPECT_NE(change.find("offset NULL, global size {768}, local size {256}\n"
                        "  offset {768}, global size {241}, local size {241}"),
            std::string::npos);
}

}  // namespace
}  // namespace clwhy::tune
