// The race finder against brute force: every pair of commands, every byte, the full closure.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "mistakes/random_program.hpp"
#include "mistakes/scripted.hpp"
#include "model/access_conflicts.hpp"

namespace clwhy::test {
namespace {

using model::CommandId;
using Pairs = std::set<std::pair<size_t, size_t>>;

Pairs races_by_brute_force(const RandomProgram& program,
                           const std::vector<RandomProgram::Nodes>& before) {
  Pairs races;
  for (size_t j = 0; j < program.commands.size(); j++) {
    for (size_t i = 0; i < j; i++) {
      const auto &a = program.commands[i], &b = program.commands[j];
      if (before[b.node][a.node] || before[a.node][b.node]) continue;
      if (((a.writes & (b.reads | b.writes)) | (a.reads & b.writes)).any()) races.emplace(i, j);
    }
  }
  return races;
}

std::set<size_t> later_commands(const Pairs& pairs) {
  std::set<size_t> later;
  for (const auto& pair : pairs) later.insert(pair.second);
  return later;
}

void expect_same_order(const RandomProgram& program,
                       const std::vector<RandomProgram::Nodes>& before, model::Order& order) {
  for (size_t j = 0; j < program.commands.size(); j++)
    for (size_t i = 0; i < program.commands.size(); i++)
      if (i != j) {
        ASSERT_EQ(order.before(CommandId(i), CommandId(j)),
                  before[program.commands[j].node][program.commands[i].node])
            << i << " before " << j;
      }
}

Pairs races_reported(const model::Model& model) {
  Pairs reported;
  for (const diagnose::Finding& finding : mistakes_in(model))
    if (finding.rule.ends_with("race"))
      for (const diagnose::Occurrence& one : finding.occurrences)
        reported.emplace(one.other.index(), one.command.index());
  return reported;
}

TEST(RaceOracle, FindsEveryRaceAndNoOther) {
  const char* asked = getenv("CLWHY_ORACLE_SEEDS");
  const unsigned seeds = asked ? std::stoi(asked) : 400;
  unsigned racy = 0;
  for (unsigned seed = 0; seed < seeds && !HasFailure(); seed++) {
    SCOPED_TRACE(seed);
    RandomProgram program(seed, 4 + seed % 60);
    const model::Model model = program.run.load();
    ASSERT_EQ(model.commands.size(), program.commands.size());
    const auto before = RandomProgram::closure(program.edges);
    const Pairs races = races_by_brute_force(program, before);
    racy += !races.empty();

    model::Order order(model);
    Pairs found;
    EXPECT_TRUE(find_conflicts(model, order, [&](model::AccessRef a, model::AccessRef b) {
      found.emplace(a.command.index(), b.command.index());
    }));
    expect_same_order(program, before, order);
    EXPECT_TRUE(std::includes(races.begin(), races.end(), found.begin(), found.end()))
        << "a false report";
    EXPECT_EQ(later_commands(found), later_commands(races));

    const Pairs reported = races_reported(model);
    EXPECT_TRUE(std::ranges::includes(races, reported)) << "a false finding";
    // Polling frees host memory for reuse, which the oracle does not know.
    if (!program.has_polled) {
      EXPECT_EQ(later_commands(reported), later_commands(races));
    }

    auto repaired = program.edges;
    for (const auto& [i, j] : found)
      repaired[program.commands[j].node].set(program.commands[i].node);
    EXPECT_EQ(races_by_brute_force(program, RandomProgram::closure(repaired)), Pairs())
        << "adding the events that were asked for leaves a race";
  }
  EXPECT_GT(racy, seeds / 4);
  EXPECT_LT(racy, seeds * 9 / 10);
}

}  // namespace
}  // namespace clwhy::test
