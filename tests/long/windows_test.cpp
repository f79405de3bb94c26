#include <gtest/gtest.h>

#include "diagnose/long/analysis.hpp"
#include "support/scripted_run.hpp"

namespace clwhy::test {
namespace {

void pass_many_windows(ScriptedRun& run) {
  for (int i = 0; i < 300; i++) run.call(Api::clFlush, {{"queue", run.queue}});
}

std::vector<std::string> errors_in_windows(ScriptedRun& run) {
  const std::string path = testing::TempDir() + "clwhy-windows-" + std::to_string(getpid());
  run.save(path, trace::run_end::How::exited, 0);
  model::Loader loader(path, {});
  const diagnose::Analysis analysis = diagnose::analyse(loader, {.pace = {50, 10, false}});
  unlink(path.c_str());
  EXPECT_GT(analysis.diagnosis.windows.value().count, 5U);
  std::vector<std::string> rules;
  for (const diagnose::Finding& finding : analysis.diagnosis.findings)
    if (finding.severity == diagnose::Severity::error) rules.emplace_back(finding.rule);
  return rules;
}

TEST(Windows, AReleaseThatIsOpenAtABorderCountsOnce) {
  ScriptedRun run;
  const Handle buffer = run.buffer(64);
  run.call(Api::clRetainMemObject, {{"mem", buffer}});
  const Duration began = run.now;
  run.call(Api::clReleaseMemObject, {{"mem", buffer}}, {.takes = 2ms, .thread = 2});
  run.now = began;
  pass_many_windows(run);
  run.call(Api::clReleaseMemObject, {{"mem", buffer}});
  EXPECT_EQ(errors_in_windows(run), std::vector<std::string>());
}

TEST(Windows, AUseLongAfterTheReleaseIsFound) {
  ScriptedRun run;
  const Handle buffer = run.buffer(64);
  run.call(Api::clReleaseMemObject, {{"mem", buffer}});
  pass_many_windows(run);
  run.call(Api::clReleaseMemObject, {{"mem", buffer}});
  EXPECT_EQ(errors_in_windows(run), std::vector<std::string>{"released-object"});
}

}  // namespace
}  // namespace clwhy::test
