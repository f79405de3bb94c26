#include "launch/automatic.hpp"

#include "launch/command.hpp"

namespace clwhy::detail {
namespace {

void remember_work(KernelState& kernel, const Range& work) {
  if (kernel.recent.work != work) kernel.recent = {work};
}

Event run_variant(const Request& request, const Variant& variant) {
  KernelState& kernel = request.kernel;
  if (!kernel.recent.plan.build || kernel.recent.variant != variant) {
    kernel.recent.plan = make_plan(kernel, variant, request.work, Keep::on_disk);
    kernel.recent.variant = variant;
  }
  return run_plan(request, kernel.recent.plan);
}

// A queue that does not profile lends the launch to its twin, between two empty commands.
Event run_trial(const Request& request, Tuner& tuner, const Variant& variant) {
  const auto& queue = request.queue;
  Event timed;
  Plan plan;
  const auto begin = std::chrono::steady_clock::now();
  try {
    plan = make_plan(request.kernel, variant, request.work, Keep::in_memory);
  } catch (...) {
    tuner.end_trial({});
    return run_variant(request, tuner.choice());
  }
  const std::chrono::nanoseconds building = std::chrono::steady_clock::now() - begin;
  // Another command between the two empty ones would run beside the launch, and not before or
  // after.
  std::unique_lock<std::recursive_mutex> alone;
  if (!queue->out_of_order) alone = queue->users.reserve();
  if (!queue->out_of_order && !queue->profiling && !alone) {
    tuner.skip_trial();
    return run_variant(request, tuner.choice());
  }
  try {
    timed =
        queue->profiling
            ? run_plan({request.kernel, queue, request.work, request.conditions, Want::event}, plan)
            : run_plan({request.kernel, queue->trial_queue(), request.work,
                        Command(queue, request.conditions, "cannot launch a kernel").turn(),
                        Want::event},
                       plan);
  } catch (...) {
    tuner.end_trial({});
    // Of several parts, some may have run: to try again could run them twice.
    if (plan.parts.size() > 1) throw;
    return run_variant(request, tuner.choice());
  }
  const std::uint64_t elements = opencl::product(to_work_size(request.work).global, 3);
  tuner.end_trial({timed, static_cast<double>(elements), building});
  return queue->profiling ? timed : Command(queue, timed, "cannot launch a kernel").turn();
}

bool can_time(const QueueState& queue) {
  if (queue.profiling) return true;
  // In OpenCL 1.1 a marker with conditions is a barrier, which could deadlock such a queue.
  return queue.out_of_order ? queue.context->device.has_1_2 : !queue.users.shared();
}

}  // namespace

Tuner& tuner_for(KernelState& kernel, const Range& work) {
  remember_work(kernel, work);
  if (kernel.recent.tuner) return *kernel.recent.tuner;
  const std::string sizes = size_class(kernel, work);
  std::shared_ptr<Tuner>& tuner = kernel.tuners[sizes];
  if (!tuner) {
    ContextState& context = kernel.context();
    const ProgramState& program = *kernel.program;
    std::string options;
    for (const std::string& option : split_options(program.recipe.options)) {
      if (!starts_with(option, "-DBLOCK_LEN=")) options += " " + option;
    }
    const std::string key =
        context.device.identity + counted(context.device.compute_units, "compute unit") + "\n" +
        fingerprint(options + "\n" + std::to_string(program.block_length) +
                    (program.block_length_chosen ? "!" : "") + program.recipe.source) +
        " " + kernel.name + "\n" + sizes + "\n";
    tuner = std::make_shared<Tuner>(context.cache, key, candidate_variants(kernel, work));
    const std::lock_guard lock(context.mutex);
    if (tuner->candidates().size() > 1)
      tuner = context.tuners.try_emplace(key, tuner).first->second;
  }
  kernel.recent.tuner = tuner;
  return *tuner;
}

std::optional<Variant> prescribed_variant(const KernelState& kernel, const Range& work) {
  if (kernel.pinned) return kernel.pinned;
  if (kernel.context().tuning == Tuning::pinned) return reproducible_variant(kernel, work);
  return std::nullopt;
}

Variant current_variant(KernelState& kernel, const Range& work) {
  const std::optional<Variant> prescribed = prescribed_variant(kernel, work);
  return prescribed ? *prescribed : tuner_for(kernel, work).choice();
}

Event launch_automatic(const Request& request) {
  KernelState& kernel = request.kernel;
  remember_work(kernel, request.work);
  KernelState::Recent& recent = kernel.recent;
  if (!recent.checked || !request.repeats()) {
    recent.checked = false;
    check_request(request);
    if (request.work.empty()) return run_plan(request, {});
    recent.scalar_only = kernel.elementwise && !prepare_elementwise(request);
    recent.checked = true;
  }
  if (recent.scalar_only) return run_variant(request, reproducible_variant(kernel, request.work));
  if (const auto prescribed = prescribed_variant(kernel, request.work))
    return run_variant(request, *prescribed);

  Tuner& tuner = tuner_for(kernel, request.work);
  if (!tuner.settled() && kernel.context().tuning == Tuning::online && can_time(*request.queue)) {
    if (const Variant* trial = tuner.begin_trial()) return run_trial(request, tuner, *trial);
  }
  return run_variant(request, tuner.choice());
}

}  // namespace clwhy::detail
