#include "experiment/engine/target.hpp"

#include <unistd.h>

#include "experiment/engine/child.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::replay {

Target target_of(const model::Model& model, model::ObjectId recorded, std::string typed) {
  return {std::move(typed), recorded ? std::string(text::trim(model.device(recorded).name)) : "",
          model.run.fact("directory")};
}

Device enter_target(const Cl& cl, const Target& target) {
  Device device = choose_device(cl, target.device, target.recorded_device);
  [[maybe_unused]] const int elsewhere = chdir(target.folder.c_str());
  return device;
}

std::string ask_device(const Target& target,
                       const std::function<std::string(const Cl&, const Device&)>& ask) {
  using Answer = SharedText<4096>;
  const SharedMemory shared(sizeof(Answer));
  const ChildEnd end = run_quietly(
      [&] {
        const Cl cl = open_opencl();
        shared.as<Answer>()->set(ask(cl, choose_device(cl, target.device, target.recorded_device)));
      },
      std::chrono::minutes(10));
  if (!succeeded(end)) throw text::BadInput("the driver " + failure_of(end));
  return shared.as<Answer>()->get();
}

std::string name_of_device(const Target& target) {
  return ask_device(target, [](const Cl&, const Device& device) { return device.name; });
}

}  // namespace clwhy::replay
