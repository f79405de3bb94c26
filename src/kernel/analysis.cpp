#include "kernel/analysis.hpp"

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

#include "kernel/client.hpp"
#include "kernel/protocol.hpp"
#include "os/machine.hpp"

namespace clwhy::kernel {
namespace {

constexpr std::chrono::seconds time_for_all_programs(60);
constexpr size_t most_helpers = 16;

uint64_t hash_of_question(const Sources& program) {
  return std::hash<std::string>()(encode_message({Facts::version, program}));
}

// A trace may hold anything in place of an answer.
std::optional<Facts> decode_facts(const std::string& answer) {
  try {
    return decode_message(answer).get<Facts>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

struct Outcome {
  Facts facts;
  std::string answer;  // empty if the helper failed
};

// One command may load a trace several times.
Outcome ask_once(uint64_t question, const Sources& program) {
  static std::mutex mutex;
  static std::map<uint64_t, Outcome> outcomes;
  if (const std::lock_guard lock(mutex); outcomes.contains(question)) return outcomes[question];
  Outcome outcome;
  try {
    const Json reply =
        ask_helper("facts", program[0], {{"linked", Sources(program.begin() + 1, program.end())}});
    outcome = {reply.get<Facts>(), encode_message(reply)};
  } catch (const HelperFailed& failure) {
    outcome.facts.failure = failure.what();
  } catch (const Json::exception&) {
    outcome.facts.failure = "clwhy-kernel is of another version";
  }
  const std::lock_guard lock(mutex);
  return outcomes[question] = outcome;
}

}  // namespace

std::vector<Facts> facts_of(const std::vector<Sources>& programs, Answers& answers) {
  std::vector<Outcome> outcomes(programs.size());
  std::vector<uint64_t> questions(programs.size());
  std::atomic<size_t> next = 0;
  const auto deadline = std::chrono::steady_clock::now() + time_for_all_programs;
  const auto work = [&] {
    for (size_t i = 0; (i = next++) < programs.size();) {
      questions[i] = hash_of_question(programs[i]);
      const auto kept = answers.find(questions[i]);
      if (std::optional<Facts> facts;
          kept != answers.end() && (facts = decode_facts(kept->second))) {
        outcomes[i].facts = std::move(*facts);
      } else if (programs[i].empty()) {
        outcomes[i].facts.failure = "the trace does not have its source";
      } else if (std::chrono::steady_clock::now() > deadline) {
        outcomes[i].facts.failure = "the time for reading the run's many sources ran out";
      } else {
        outcomes[i] = ask_once(questions[i], programs[i]);
      }
    }
  };
  std::vector<std::future<void>> others;
  // With either policy, so that it is no error if a limit forbids more threads.
  while (others.size() + 1 < std::min({programs.size(), os::usable_cores(), most_helpers}))
    others.push_back(std::async(std::launch::async | std::launch::deferred, work));
  work();
  for (std::future<void>& other : others) other.get();

  std::vector<Facts> facts;
  for (size_t i = 0; i < programs.size(); i++) {
    facts.push_back(std::move(outcomes[i].facts));
    if (!outcomes[i].answer.empty()) answers[questions[i]] = std::move(outcomes[i].answer);
  }
  return facts;
}

Facts facts_of(const Sources& program) {
  Answers none;
  return facts_of({program}, none)[0];
}

}  // namespace clwhy::kernel
