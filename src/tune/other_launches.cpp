#include "tune/other_launches.hpp"

#include "model/describe.hpp"
#include "os/deadline.hpp"
#include "text/units.hpp"
#include "tune/difference.hpp"
#include "tune/launches.hpp"

namespace clwhy::tune {
namespace {

std::vector<model::CommandId> launches_to_compare(Catalog& catalog, const Candidate& winner) {
  const Subject& subject = catalog.subject;
  const model::Model& model = subject.model;
  const model::Command& own = model.commands[subject.launch];
  std::vector<model::CommandId> others = launches_like(subject);
  std::erase_if(others, [&](model::CommandId id) {
    return id == subject.launch ||
           model.function_of(id)->options != model.function_of(subject.launch)->options;
  });
  const auto differs = [&](model::CommandId id) {
    return model.commands[id].shape() != own.shape() ||
           !std::ranges::equal(model.arguments_of(id), subject.arguments);
  };
  if (std::ranges::any_of(others, differs)) std::erase_if(others, std::not_fn(differs));
  const kernel::Tuned tuned = catalog.tuned(winner);
  std::erase_if(others, [&](model::CommandId id) { return tuned.broken_by(launch_of(model, id)); });
  if (others.size() > 2) others = {others[others.size() / 2], others.back()};
  return others;
}

// A replay up to a late launch may take as long as the run did. Then the launch gets its own sizes
// and arguments, with the data that its buffers had at the tuned launch.
void get_other_inputs(const Subject& other, Inputs& wanted, const Subject& subject,
                      const Inputs& known, const TrialOptions& options) {
  const model::Duration allowed = (options.stop_at - experiment::steady_now()) / 4;
  const os::Deadline deadline(experiment::steady_now() + allowed);
  std::vector<std::string> notes;
  if (2 * other.model.call_of(other.launch).begin.time_since_epoch() < allowed &&
      !wanted.replay(options.device, notes))
    return;
  wanted.make_up();
  for (size_t i = 0; i < other.stores.size(); i++)
    for (size_t j = 0; j < subject.stores.size(); j++)
      if (other.stores[i].root == subject.stores[j].root) wanted.set(i, known.of(j));
}

// Replies with a letter when the original has run, and then with the largest error or a mismatch.
void run_both(Catalog& catalog, const Subject& other, const Inputs& inputs, const Candidate& winner,
              const TrialOptions& options) {
  const experiment::Cl cl = experiment::open_opencl();
  const experiment::Device device = experiment::choose_device(cl, other.target(options.device));
  experiment::Bench bench(cl, device, other, inputs);
  Standard standard(other, inputs);
  const Setup original = catalog.setup({}, other), tuned = catalog.setup(winner, other);
  try {
    original.run(bench, bench.build(original.units));
    standard.take_output(bench.memory());
  } catch (const experiment::DriverRefused&) {
    std::_Exit(0);
  }
  os::reply("+");
  try {
    standard.load(bench.memory(), true);
    tuned.run(bench, bench.build(tuned.units));
    double error = 0;
    const auto problem = standard.difference(bench.memory(), options.tolerance, error);
    os::reply(problem ? "!" + *problem : fmt::format("={}", error));
  } catch (const experiment::DriverRefused& error) {
    os::reply(fmt::format("!it {}", error.what()));
  }
  std::_Exit(0);
}

}  // namespace

Comparison compare_on_other_launches(Catalog& catalog, const Inputs& inputs,
                                     const Candidate& winner, const TrialOptions& options) {
  const Subject& subject = catalog.subject;
  const auto has_time = [&] { return experiment::steady_now() < options.stop_at; };
  Comparison comparison;
  for (const model::CommandId id : launches_to_compare(catalog, winner)) {
    if ((comparison.ran_out_of_time = !has_time())) break;
    std::optional<Subject> other;
    try {
      other.emplace(experiment::find_subject(subject.model, subject.kernel,
                                             model::launch_number(subject.model, id)));
    } catch (const text::BadInput&) {  // it cannot be run by itself
      continue;
    }
    Inputs theirs(*other);
    get_other_inputs(*other, theirs, subject, inputs, options);
    const os::ChildResult end = experiment::run_quietly(
        [&] { run_both(catalog, *other, theirs, winner, options); }, {.keep_waiting = has_time});
    if (end.reply.starts_with("+=")) {
      comparison.matched.push_back(other->number);
      comparison.largest_error = std::max(comparison.largest_error, std::stod(end.reply.substr(2)));
    } else if (end.how == os::Ending::How::stopped && end.reply.size() < 2) {
      comparison.ran_out_of_time = true;
    } else if (!end.reply.empty()) {
      comparison.mismatch =
          fmt::format("in launch {}, {}", other->number,
                      end.reply.size() > 1 ? end.reply.substr(2) : "it " + end.describe());
      break;
    }
  }
  return comparison;
}

}  // namespace clwhy::tune
