#include "experiment/engine/playback.hpp"

#include <thread>

#include "experiment/engine/engine.hpp"
#include "experiment/engine/handover.hpp"
#include "os/signals.hpp"
#include "trace/read_sample.hpp"

namespace clwhy::experiment {

using namespace std::chrono_literals;

constexpr model::Duration loading_limit = std::chrono::seconds(60);  // for the driver

// The steps' results follow it.
struct Journal::Head {
  struct Sample {
    size_t step, size;
    char bytes[trace::max_sample_size];
  };
  char device[512];
  std::atomic<bool> hung, finished;
  size_t sample_count;
  Sample samples[trace::max_read_samples];

  StepResult* results() { return reinterpret_cast<StepResult*>(this + 1); }

  // Checks take turns, so this needs no lock.
  void add_sample(size_t step, std::string_view read) {
    if (sample_count == std::size(samples)) return;
    Sample& sample = samples[sample_count];
    sample.step = step;
    sample.size = trace::sample_size(read.size());
    trace::take_sample(read.data(), read.size(), sample.bytes);
    sample_count++;
  }
};

PlaySettings settings_for(const model::Model& model, const Script& script, std::string device) {
  PlaySettings settings{target_of(model, script.device, std::move(device))};
  for (const model::CallId call : model.slow_calls)
    if (model.calls[call].returned)
      settings.step_limit = std::max(settings.step_limit, 10 * model.calls[call].duration());
  return settings;
}

std::optional<size_t> Outcome::last_open_step() const {
  for (size_t i = results.size(); i--;)
    if (results[i].begun && !results[i].done) return i;
  return std::nullopt;
}

std::set<model::CallId> Outcome::finished_launches(const Script& script) const {
  std::set<uint32_t> finished_queues;
  std::set<model::CallId> launches;
  for (size_t i = results.size(); i--;) {
    const Step& step = script.steps[i];
    if (step.op != Step::Op::call || !results[i].done || results[i].status) continue;
    // Oclgrind also finishes a queue that is released.
    if (step.is(Api::clFinish) || step.is(Api::clReleaseCommandQueue))
      finished_queues.insert(step.variable("queue"));
    if (step.does(trace::Action::launch) && finished_queues.contains(step.variable("queue")))
      launches.insert(step.origin);
  }
  return launches;
}

Journal::Journal(const Script& script, const std::string& file)
    : script_(script), memory_(sizeof(Head) + script.steps.size() * sizeof(StepResult), file) {}

size_t Journal::steps_begun() {
  const StepResult* results = memory_.as<Head>()->results();
  while (begun_ < script_.steps.size() && results[begun_].state != StepResult::waiting) begun_++;
  return begun_;
}

void Journal::perform(const PlaySettings& settings) {
  Head& head = *memory_.as<Head>();
  std::jthread watchdog([&](const std::stop_token& stop) {
    size_t seen = 0;
    for (auto since = steady_now(); !stop.stop_requested(); std::this_thread::sleep_for(20ms)) {
      if (steps_begun() != seen) seen = begun_, since = steady_now();
      const bool expected = script_.ending == Script::Ending::hang && seen == script_.steps.size();
      const model::Duration limit = !seen      ? loading_limit
                                    : expected ? settings.hang_limit
                                               : settings.step_limit;
      if (steady_now() - since < limit) continue;
      head.hung = true;
      os::kill_self();
    }
  });
  const Cl cl = settings.emulation ? settings.emulation->open() : open_opencl();
  Engine engine(script_, cl, settings.target, head.results(),
                std::bind_front(&Head::add_sample, &head));
  snprintf(head.device, sizeof head.device, "%s", engine.device().name.c_str());
  engine.run(script_.steps.size());
  for (size_t i = 0; script_.ending != Script::Ending::normal && i < script_.steps.size(); i++)
    while (head.results()[i].state != StepResult::done) std::this_thread::sleep_for(1ms);
  head.finished = true;
}

Outcome Journal::outcome(int signal) const {
  Head& head = *memory_.as<Head>();
  Outcome outcome{.device = head.device};
  for (size_t i = 0; i < script_.steps.size(); i++) {
    const StepResult& result = head.results()[i];
    outcome.results.push_back({result.state != StepResult::waiting,
                               result.state == StepResult::done, result.status != not_made,
                               result.status, model::Duration(result.ns)});
    if (differs(script_.steps[i], result)) outcome.differences.push_back(i);
  }
  for (const Head::Sample& sample : std::span(head.samples, head.sample_count))
    outcome.samples[sample.step].assign(sample.bytes, sample.size);
  if (head.finished) return outcome;
  outcome.ending = head.hung ? Script::Ending::hang : Script::Ending::crash;
  outcome.signal = signal;
  return outcome;
}

Outcome play(const Script& script, const PlaySettings& settings,
             const std::function<void(double)>& progress) {
  // A fork has the script already, with all its data.
  std::optional<Handover> handover;
  if (!os::can_fork()) handover.emplace(script, settings);
  Journal journal(script, handover ? handover->journal_path() : "");
  const auto show_progress = [&] {
    if (progress) progress(journal.steps_begun() / (script.steps.size() + 1.0));
    return true;
  };
  const os::ChildOptions options{
      .output = os::Output::capture, .errors = os::Output::capture, .keep_waiting = show_progress};
  const auto perform = [](const std::vector<std::string>& path) { Handover::perform(path[0]); };
  os::ChildResult child = handover ? os::run_task(perform, {handover->path()}, options)
                                   : os::run_function([&] { journal.perform(settings); }, options);
  if (child.how == os::Ending::How::stopped)
    throw std::runtime_error("the replay was stopped, since its kernels print too much");
  Outcome outcome = journal.outcome(child.how == os::Ending::How::signalled ? child.code : 0);
  outcome.output = std::move(child.output);
  outcome.errors = std::move(child.errors);
  return outcome;
}

}  // namespace clwhy::experiment
