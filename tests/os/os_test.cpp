#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <future>

#include "os/child.hpp"
#include "os/machine.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "os/shared_memory.hpp"

namespace clwhy::os {
namespace {

using namespace std::chrono_literals;

TEST(Child, TakesArgumentsAndVariablesAndGivesBothStreams) {
  const ChildResult result =
      run_program({"sh", "-c", "echo \"$0 $ADDED ${HOME-gone} $PWD\"; echo no >&2; exit 3", "a b"},
                  {.environment = {{"ADDED", "x"}, {"HOME", std::nullopt}},
                   .folder = "/",
                   .output = Output::capture,
                   .errors = Output::capture});
  EXPECT_EQ(result.output, "a b x gone /\n");
  EXPECT_EQ(result.errors, "no\n");
  EXPECT_EQ(result.describe(), "exited with status 3");
}

TEST(Child, PassesMoreThanAPipeHoldsFromManyThreads) {
  std::vector<std::future<bool>> runs;
  for (char letter = 'a'; letter < 'g'; letter++)
    runs.push_back(std::async(std::launch::async, [letter] {
      const std::string input(3 << 20, letter);
      return run_program({"cat"}, {.input = input, .output = Output::capture}).output == input;
    }));
  for (auto& run : runs) EXPECT_TRUE(run.get());
}

TEST(Child, NeedNotReadItsInput) {
  EXPECT_TRUE(run_program({"true"}, {.input = std::string(3 << 20, 'x')}).succeeded());
}

TEST(Child, IsStoppedAtItsTimeLimit) {
  EXPECT_EQ(run_program({"sleep", "600"}, {.time_limit = 20ms}).how, Ending::How::stopped);
}

TEST(Child, HasItsMemoryLimit) {
  const ChildOptions options{.output = Output::capture, .memory_limit = 64 << 20};
  EXPECT_EQ(run_program({"sh", "-c", "ulimit -d"}, options).output, "65536\n");
}

TEST(Child, ThatCannotStartThrows) {
  EXPECT_THROW(run_program({"/no/such/program"}), std::system_error);
}

TEST(Child, KeepsWhatAFunctionSaidBeforeItDied) {
  const SharedMemory shared(sizeof(int));
  const ChildResult result = run_function([&] {
    *shared.as<int>() = 7;
    reply("so far");
    raise(SIGTERM);
  });
  EXPECT_EQ(result.reply, "so far");
  EXPECT_EQ(*shared.as<int>(), 7);
  EXPECT_EQ(result.describe(), "crashed (Terminated)");
}

TEST(Child, ThrowsWhatAFunctionThrew) {
  EXPECT_THROW(run_function([] { throw std::logic_error("no"); }), std::runtime_error);
}

TEST(Draft, ReplacesOnlyAtCommitAndKeepsALink) {
  const std::string folder = testing::TempDir() + "/draft-" + std::to_string(process_id());
  ASSERT_TRUE(replace_file(folder + "/deep/file", "old"));
  ASSERT_TRUE(make_link("deep/file", folder + "/link"));
  Draft(folder + "/link").file().write("dropped");
  EXPECT_EQ(read_file(folder + "/link"), "old");
  EXPECT_TRUE(replace_file(folder + "/link", "new"));
  EXPECT_EQ(read_file(folder + "/deep/file"), "new");
  EXPECT_EQ(std::filesystem::remove_all(folder), 4U);
}

TEST(Process, TellsLaterProcessesFromEndedOnes) {
  EXPECT_TRUE(later_process_runs(process_id()));
  const std::string id = run_program({"sh", "-c", "echo $$"}, {.output = Output::capture}).output;
  EXPECT_FALSE(later_process_runs(std::stoul(id)));
}

TEST(Machine, HasNoMoreMemoryAvailableThanInstalled) {
  EXPECT_GT(available_memory(), 0U);
  EXPECT_LE(available_memory(), this_machine().memory);
}

}  // namespace
}  // namespace clwhy::os
