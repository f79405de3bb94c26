// What needs a GPU's compiler, or an experiment with a known outcome.
#include "profile/judge.hpp"

#include <gtest/gtest.h>

#include "support/scripted_run.hpp"

namespace clwhy::profile {
namespace {

using namespace std::chrono_literals;

const Traits gpu{"GPU", false, true, 32, 32, 32, 132, 1900, {2048, 32, 65536, 228 << 10}};

std::string ptxas_log(int registers, int spilled) {
  return fmt::format(
      "ptxas info    : Function properties for k2\n"
      "ptxas         .     8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads\n"
      "ptxas info    : Used 9 registers\n"
      "ptxas info    : Function properties for k\n"
      "ptxas         .     {1} bytes stack frame, {1} bytes spill stores, {1} bytes spill loads\n"
      "ptxas info    : Used {0} registers, used 0 barriers\n",
      registers, spilled);
}

// A kernel of one line of arithmetic, on which every experiment has that speed-up.
Profile judged(const std::string& log, const std::string& options, std::optional<double> speedup) {
  constexpr uint64_t items = 1 << 20, group = 256;
  test::ScriptedRun run;
  run.launch(run.kernel("k"), {}, items);
  const model::Model model = run.load();
  const Subject subject{.model = model,
                        .launch = *model.commands.ids().begin(),
                        .kernel = "k",
                        .size = model.shapes.begin()->size,
                        .options = options};
  const Outline outline{.lines = {{.line = 1}}, .regions = {{}}, .work = {{.operations = {100}}}};
  const Measures measures = measures_of(
      subject, outline, gpu, {{items}, {1}, {}, {}, {group, 1, 1}, items / group, items / group},
      read_compiler_output(log, "k"), {});
  Profile profile{.kernel = "k", .launch = subject.launch, .time = 10ms};
  judge(
      measures,
      [&](const std::vector<Experiment>& all) {
        return std::vector<Outcome>(all.size(), {speedup, true});
      },
      10ms, profile);
  return profile;
}

TEST(RegisterSpill, NeedsTheCompilersWordAndAGain) {
  const std::string cap = "-cl-nv-maxrregcount=32";
  const Profile fired = judged(ptxas_log(32, 400), cap, 2);
  ASSERT_EQ(fired.findings.size(), 1);
  EXPECT_EQ(fired.findings[0].rule, "register-spill");
  EXPECT_EQ(fired.findings[0].saving, 5ms);
  EXPECT_EQ(fired.bound, "register-spill");
  EXPECT_TRUE(judged(ptxas_log(32, 0), cap, 2).findings.empty());
  EXPECT_TRUE(judged(ptxas_log(32, 400), cap, 1.05).findings.empty());
}

TEST(LowOccupancy, NeedsManyRegistersAndAGain) {
  const Profile fired = judged(ptxas_log(200, 0), "", 1.3);
  ASSERT_EQ(fired.findings.size(), 1);
  EXPECT_EQ(fired.findings[0].rule, "low-occupancy");
  EXPECT_EQ(fired.bound, "unknown");
  EXPECT_TRUE(judged(ptxas_log(40, 0), "", 1.3).findings.empty());
  EXPECT_TRUE(judged(ptxas_log(200, 0), "", 0.7).findings.empty());
}

TEST(Judge, AFailedExperimentIsNoAllClear) {
  const Profile profile = judged(ptxas_log(200, 0), "", std::nullopt);
  EXPECT_TRUE(profile.findings.empty());
  ASSERT_EQ(profile.notes.size(), 1);
  EXPECT_TRUE(profile.notes[0].ends_with("low-occupancy at line 1.")) << profile.notes[0];
}

TEST(Occupancy, IsThatOfTheScarcestResource) {
  using Limit = Occupancy::Limit;
  const auto of = [](uint64_t registers, uint64_t local_bytes, uint64_t size, uint64_t groups) {
    const Occupancy it =
        occupancy_of(gpu, {.registers = registers, .local_bytes = local_bytes}, size, groups)
            .value_or(Occupancy{0});
    return std::pair(it.share, it.limit);
  };
  EXPECT_EQ(of(32, 0, 256, 9999), std::pair(1.0, Limit::none));
  EXPECT_EQ(of(33, 0, 256, 9999), std::pair(0.75, Limit::registers));
  EXPECT_EQ(of(32, 48 << 10, 256, 9999), std::pair(0.5, Limit::local_memory));
  EXPECT_EQ(of(32, 0, 32, 9999), std::pair(0.5, Limit::group_size));
  EXPECT_EQ(of(32, 0, 256, 132), std::pair(0.125, Limit::launch_size));
}

}  // namespace
}  // namespace clwhy::profile
