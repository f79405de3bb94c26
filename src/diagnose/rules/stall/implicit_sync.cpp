#include <fmt/core.h>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

constexpr Duration min_untimed_sync = 5ms;

void describe_sync(Finding& finding, const Stall& stall) {
  const model::Action action = stall.call.action();
  const bool releases = action == model::Action::release || action == model::Action::free;
  finding.explanation = fmt::format(
      "The driver waits for all running work before it {}, whether or not that work has anything "
      "to do with it: {}.",
      releases ? "frees " + describe_object(stall.model, stall.call.object())
      : action == model::Action::build ? std::string("loads a program that it has built")
                                       : "carries out this call",
      stall.describe_wait());
  finding.remedy =
      releases ? "release it after the next clFinish, or keep it and use it again."
               : "make this call during set-up, or at another point where the device is idle.";
  finding.confidence =
      stall.earlier.untimed || stall.on_cpu() ? Confidence::possible : Confidence::likely;
}

}  // namespace

const Rule implicit_sync{
    .id = "implicit-sync",
    .symptom = "A release or a build waits for the device, like a hidden clFinish",
    .background =
        "OpenCL lets you release an object that commands still use, and build while kernels run. "
        "NVIDIA's driver does both by first waiting for the device to go idle, even for a buffer "
        "or program that the running work never touches. A wrapper's destructor at the end of a "
        "scope is a common source.",
    .fix = "Release objects after your next wait, and build programs during set-up.",
    .limits =
        "clwhy infers the wait from when the earlier commands ended. With `--timing=off` it "
        "cannot, and the finding is only `possible`.",
    .example = "example-stalls release",
    .remedy = Remedy::move_to_setup,
    .measure = CostInterval::call};

bool find_implicit_sync(const Stall& stall) {
  using model::Action;
  const Action action = stall.call.action();
  if (stall.is_brief() || stall.command || action == Action::flush ||
      action == Action::set_argument)
    return false;
  // Waiting is this function's purpose.
  if (stall.call.api == model::Api::clMemBlockingFreeINTEL) return false;
  // Without stamps, only a release is known to have no lengthy work of its own.
  const bool frees_memory =
      stall.call.api == model::Api::clReleaseMemObject || action == Action::free;
  const model::Device* earlier_device =
      stall.earlier.untimed ? stall.model.device_of(stall.earlier.untimed) : nullptr;
  if (frees_memory && stall.may_have_waited() && earlier_device && !earlier_device->is_cpu &&
      stall.duration >= min_untimed_sync)
    return stall.report(implicit_sync, stall.waiting(), describe_sync);
  if (!stall.waited_for_device()) return false;

  // Where kernels share the host's cores, a busy call ends soon after they do without waiting.
  if (stall.model.device_of(stall.earlier.last)->is_cpu && !stall.slept()) return false;
  return stall.report(implicit_sync, stall.waiting(), describe_sync);
}

}  // namespace clwhy::diagnose::stall
