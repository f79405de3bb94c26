#include "tune/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/units.hpp"
#include "text/words.hpp"
#include "tune/checked_run.hpp"
#include "tune/other_launches.hpp"
#include "tune/perturb.hpp"
#include "tune/winner.hpp"

namespace clwhy::tune {
namespace {

using experiment::steady_now;

model::Duration time_of(double ns) {
  return model::Duration(std::max<int64_t>(1, static_cast<int64_t>(ns)));
}

// Starts a new child whenever a variant has ended one. None if the time ran out first.
std::optional<SearchOutcome> search_in_children(Catalog& catalog, const Inputs& inputs,
                                                const TrialOptions& options, Journal& journal,
                                                const Progress& progress) {
  const model::Duration began = steady_now();
  for (;;) {
    journal.active = 0;
    journal.deadline_ns = options.give_up_at.count();
    const os::ChildResult end = experiment::run_quietly(
        [&] {
          os::reply(kernel::Json(run_search(catalog, inputs, options, began, journal)).dump());
          std::_Exit(0);  // releasing many programs takes a while
        },
        {.keep_waiting = [&] {
          progress(journal.confirming
                       ? "confirming the fastest variants"
                       : fmt::format("trying variant {}", std::max<uint32_t>(journal.count, 1)));
          return steady_now().count() <
                 std::min<int64_t>(journal.deadline_ns, options.give_up_at.count());
        }});
    if (!end.reply.empty()) return kernel::Json::parse(end.reply);
    const bool was_stopped = end.how == os::Ending::How::stopped;
    if (was_stopped && steady_now() >= options.give_up_at) return std::nullopt;
    if (journal.active == Journal::perturbing) {
      journal.perturbation++;
    } else if (was_stopped && journal.ends_a_phase) {
      if (journal.active != Journal::nobody &&
          journal.trials[journal.active].state == Trial::State::running)
        journal.trials[journal.active].state = Trial::State::cut_short;
    } else if (!journal.active || journal.active == Journal::nobody) {
      throw std::runtime_error(fmt::format(
          "`{}`, launched as it was recorded, {}; `clwhy replay --emulate` may show why",
          catalog.subject.kernel, end.describe()));
    } else if (Trial& culprit = journal.trials[journal.active];
               culprit.state != Trial::State::rejected) {
      culprit.reject(end.describe());
    }
  }
}

// Why `check` rules the candidate out, if it does.
std::optional<std::string> judge_by_check(const CheckedPair& checked, bool is_rewritten,
                                          std::vector<std::string>& notes) {
  for (const CheckedRun::Fault& fault : checked.original.faults)
    if (is_rewritten && (fault.kind == trace::Fault::race || !checked.winner.faults.empty()))
      return fmt::format("`clwhy check` finds {} in the kernel as it is; fix that first",
                         fault.text);
  for (const CheckedRun::Fault& fault : checked.winner.faults)
    if (is_rewritten ||
        !std::ranges::count(checked.original.faults, fault.text, &CheckedRun::Fault::text))
      return fmt::format("`clwhy check` finds {} in it", fault.text);
  if (!checked.winner.faults.empty())
    notes.push_back(fmt::format("`clwhy check` finds {}, with or without this change.",
                                checked.winner.faults[0].text));
  if (checked.winner.has_result) return std::nullopt;
  if (is_rewritten)
    return checked.winner.obstacle.empty()
               ? "the time ran out before it was checked; --time allows more"
               : "`clwhy check` cannot check it, since " + checked.winner.obstacle;
  notes.push_back(
      fmt::format("`clwhy check` did not see the result, since {}.",
                  checked.winner.obstacle.empty() ? "the time ran out" : checked.winner.obstacle));
  return std::nullopt;
}

class Verdict {
 public:
  Verdict(Catalog& catalog, const Inputs& inputs, const TrialOptions& options, Journal& journal,
          const Progress& progress)
      : catalog_(catalog),
        inputs_(inputs),
        options_(options),
        journal_(journal),
        progress_(progress) {}

  // None if a check rejects it.
  std::optional<Winner> on(const Finalist& finalist, std::vector<std::string>& notes) {
    const Candidate candidate = Candidate::from_key(finalist.key);
    Trial& trial = *std::find_if(journal_.trials, journal_.trials + journal_.count,
                                 [&](const Trial& it) { return it.key.get() == finalist.key; });
    Winner winner = describe_winner(catalog_, finalist);
    std::optional<std::string> objection;
    std::vector<std::string> remarks;
    // A kernel that cannot see its groups does the same with any local size.
    const bool may_differ =
        !candidate.plan.empty() || candidate.recipe || catalog_.recipes[0].facts.sees_groups();
    if (may_differ && catalog_.subject.has_source()) {
      progress_("checking the fastest variant");
      const model::Duration left = options_.stop_at - steady_now();
      // A pragma changes no access, and would multiply the time that the checks take to build.
      Candidate rolled = candidate;
      if (rolled.plan.size() > 1)
        std::erase_if(rolled.plan, [](auto& step) { return step.rewrite == "unroll"; });
      const CheckedPair checked =
          run_checked(catalog_, inputs_, rolled, options_, options_.stop_at - left / 20,
                      winner.reach.launches > 1 ? left / 2 : left / 10);
      objection = judge_by_check(checked, !candidate.plan.empty(), remarks);
      winner.passes_check = checked.winner.has_result && checked.winner.faults.empty();
    }
    Comparison others;
    if (may_differ && !objection) {
      progress_("comparing on other launches");
      others = compare_on_other_launches(catalog_, inputs_, candidate, options_);
      if (!others.mismatch.empty())
        objection = others.mismatch;
      else if (!candidate.plan.empty() && others.ran_out_of_time && others.matched.empty())
        objection = "the time ran out before it was compared on other launches; --time allows more";
    }
    if (objection) {
      trial.reject(*objection);
      notes.push_back(fmt::format("A variant that was {:.1f}× faster ({}) is not offered: {}.",
                                  finalist.baseline_ns / finalist.ns, winner.description,
                                  *objection));
      return std::nullopt;
    }
    if (others.ran_out_of_time && others.matched.empty())
      remarks.emplace_back("The time ran out before the result was compared on other launches.");
    notes.insert(notes.end(), remarks.begin(), remarks.end());
    winner.other_launches = others.matched;
    winner.matches_perturbed = journal_.perturbation < perturbations;
    winner.largest_error = std::max(trial.largest_error, others.largest_error);
    trial.ns = finalist.ns;
    return winner;
  }

 private:
  Catalog& catalog_;
  const Inputs& inputs_;
  const TrialOptions& options_;
  Journal& journal_;
  const Progress& progress_;
};

void list_variants(Catalog& catalog, const Journal& journal, const std::string& winner,
                   Trials& trials) {
  std::vector<const Trial*> order;
  for (const Trial& trial : journal.all())
    if (trial.state >= Trial::State::passed) order.push_back(&trial);
  std::ranges::stable_sort(order, {}, [&](const Trial* it) {
    const bool rejected = it->state == Trial::State::rejected;
    return std::tuple(it != journal.trials, it->key.get() != winner, rejected,
                      rejected ? 0 : it->ns);
  });
  for (const Trial* trial : order) {
    const Candidate candidate = Candidate::from_key(trial->key.get());
    Variant variant{
        catalog.describe(candidate), {}, candidate.is_recorded() || trial->key.get() == winner};
    if (trial->state == Trial::State::rejected)
      variant.rejected = trial->reason.get();
    else
      variant.time = candidate.is_recorded() ? trials.baseline : time_of(trial->ns);
    (candidate.plan.empty() || variant.finalist ? trials.variants : trials.rewrites)
        .push_back(std::move(variant));
  }
}

void add_notes_on_sizes(const Catalog& catalog, const Journal& journal,
                        std::vector<std::string>& notes) {
  const Subject& subject = catalog.subject;
  if (journal.changes_nothing)
    notes.emplace_back(
        "This launch changes no memory, so outputs say nothing about a variant. --launch picks "
        "another.");
  const kernel::Kernel& facts = catalog.recipes[0].facts;
  if (!facts.splittable() && opencl::awkward_size(subject.size, {}))
    notes.push_back(fmt::format(
        "The global size has no usable divisor, but a main launch plus tails was not tried: {}. "
        "Pad the global size, and check bounds in the kernel.",
        !subject.has_source()  ? "the kernel's source is unknown"
        : !facts.doubt.empty() ? "what the kernel does is not fully known, since " + facts.doubt
        : facts.may_use(kernel::Kernel::global_size)
            ? "the kernel may read its global size or offset"
            : "the kernel depends on its work-group"));
}

void add_notes_on_rewrites(const kernel::Rewritten& offered, bool may_round,
                           std::vector<std::string>& notes) {
  if (!offered.obstacle.empty())
    notes.push_back(fmt::format("The kernel was not rewritten, since {}.", offered.obstacle));
  std::map<std::string, std::vector<std::string>> refused;
  std::vector<std::string> rounding;
  for (const kernel::RewriteOffer& offer : offered.offers) {
    const bool is_open = std::ranges::any_of(offered.offers, [&](auto& it) {
      return it.rewrite == offer.rewrite && !it.factors.empty();
    });
    if (offer.role == kernel::RewriteOffer::Role::rounding && !may_round) {
      if (is_open) rounding.push_back(offer.title);
    } else if (!is_open && !offer.obstacle.empty() &&
               !std::ranges::count(refused[offer.obstacle], offer.title)) {
      refused[offer.obstacle].push_back(offer.title);
    }
  }
  for (const auto& [obstacle, titles] : refused)
    notes.push_back(fmt::format("Not tried, since {}: {}.", obstacle, text::join_and(titles)));
  if (!rounding.empty())
    notes.push_back(
        fmt::format("With --tolerance, such as 1e-5, it also tries what rounds otherwise: {}.",
                    text::join_and(rounding)));
}

}  // namespace

Device find_device(const experiment::Target& target) {
  const kernel::Json answer = kernel::decode_message(experiment::ask_device(
      target, [](const experiment::Cl& cl, const experiment::Device& device) {
        const probe::DeviceQueries queries{{cl.library}, device.id};
        return kernel::encode_message({device.name, device.type == CL_DEVICE_TYPE_CPU,
                                       queries.number<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)});
      }));
  return {answer[0], answer[1], answer[2]};
}

std::optional<Trials> run_trials(const Subject& subject, const Inputs& inputs,
                                 const std::vector<Recipe>& recipes, const Device& device,
                                 const TrialOptions& options, const Progress& progress) {
  const os::SharedMemory shared(sizeof(Journal));
  Journal& journal = *shared.as<Journal>();
  Catalog catalog(subject, recipes, device, options.tolerance > 0);
  if (options.rewrite && steady_now() < options.stop_at)
    catalog.offers({});  // once for all children
  const std::optional<SearchOutcome> found =
      search_in_children(catalog, inputs, options, journal, progress);
  if (!journal.has_standard) return std::nullopt;
  const SearchOutcome outcome = found.value_or(SearchOutcome{journal.trials[0].ns});

  Trials trials{.baseline = time_of(outcome.baseline_ns), .best = time_of(outcome.baseline_ns)};
  if (outcome.plain) trials.sizes_speedup = outcome.plain->baseline_ns / outcome.plain->ns;
  std::string winner;
  for (const std::optional<Finalist>& finalist : {outcome.rewritten, outcome.plain}) {
    if (!finalist || trials.winner) continue;
    trials.winner =
        Verdict(catalog, inputs, options, journal, progress).on(*finalist, trials.notes);
    trials.withholds_one |= !trials.winner;
    if (!trials.winner) continue;
    winner = finalist->key;
    trials.baseline = time_of(finalist->baseline_ns);
    trials.best = time_of(finalist->ns);
    trials.speedup = finalist->baseline_ns / finalist->ns;
  }
  if (!trials.winner) trials.sizes_speedup = 1;
  list_variants(catalog, journal, winner, trials);

  if (!journal.unsteady.get().empty()) {
    trials.notes = {
        fmt::format("No variant was tried, since two runs of the recorded launch disagree: {}.",
                    journal.unsteady.get())};
    return trials;
  }
  if (!found)
    trials.notes.emplace_back("Time ran out before any variant was confirmed; --time allows more.");
  if (outcome.untried)
    trials.notes.push_back(fmt::format("Time ran out with at least {} untried; --time allows more.",
                                       text::count(outcome.untried, "variant")));
  add_notes_on_sizes(catalog, journal, trials.notes);
  if (!outcome.base.empty())
    add_notes_on_rewrites(catalog.offers(Candidate::from_key(outcome.base)), catalog.may_round,
                          trials.notes);
  return trials;
}

}  // namespace clwhy::tune
