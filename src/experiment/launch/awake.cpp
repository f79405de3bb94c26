#include "experiment/launch/awake.hpp"

#include <future>

#include "experiment/engine/child.hpp"
#include "experiment/launch/bench.hpp"
#include "opencl/vendors.hpp"

namespace clwhy::experiment {

std::jthread keep_driver_awake(const Subject& subject, const Target& target) {
  if (!subject.device ||
      subject.device->properties.number(CL_DEVICE_VENDOR_ID) != opencl::nvidia_id)
    return {};
  std::promise<void> promise;
  const std::future<void> forked = promise.get_future();
  std::jthread keeper(
      [target, promise = std::optional(std::move(promise))](const std::stop_token& stop) mutable {
        const auto idle = [&] {
          choose_device(open_opencl(), target);
          std::this_thread::sleep_for(std::chrono::hours(24));
        };
        try {
          run_quietly(idle, {.keep_waiting = [&] {
                        promise.reset();
                        return !stop.stop_requested();
                      }});
        } catch (const std::runtime_error&) {  // the experiments will say why there is no device
        }
        promise.reset();
      });
  forked.wait();  // so that no two forks overlap
  return keeper;
}

}  // namespace clwhy::experiment
