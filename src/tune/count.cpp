#include "tune/count.hpp"

#include "experiment/engine/child.hpp"
#include "experiment/engine/emulation.hpp"
#include "experiment/launch/bench.hpp"
#include "os/library.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "text/units.hpp"

namespace clwhy::tune {
namespace {

constexpr auto counting_limit = std::chrono::seconds(45);

void load_counting_plugin(const std::string& path, counting::Counts& counts) {
  std::string error;
  decltype(&clwhy_count_into) count_into = nullptr;
  if (void* plugin = os::load_library(path, error, true))
    os::find_symbol(plugin, "clwhy_count_into", count_into);
  if (!count_into) throw std::runtime_error("the plugin does not suit this Oclgrind: " + error);
  count_into(&counts);
  // Oclgrind finds it again by the name that it was loaded under.
  os::set_variable("OCLGRIND_PLUGINS", counting::plugin_name);
  os::set_variable("OCLGRIND_QUICK", "1");  // or it lists every work-group first
}

}  // namespace

counting::Counts count_work(const Subject& subject, const Inputs& inputs, const Recipe& recorded) {
  if (!subject.has_source()) throw std::runtime_error("the kernel's source is unknown");
  const std::string library = experiment::find_oclgrind(),
                    plugin = os::find_own_file(counting::plugin_name);
  if (plugin.empty()) throw std::runtime_error("this clwhy was built without its Oclgrind plugin");
  const os::SharedMemory shared(sizeof(counting::Counts));
  auto& counts = *shared.as<counting::Counts>();
  const auto simulate = [&] {
    load_counting_plugin(plugin, counts);
    const experiment::Cl cl = experiment::open_oclgrind(library);
    const experiment::Device device = experiment::choose_device(cl, subject.target(""));
    try {
      experiment::Bench bench(cl, device, subject, inputs);
      const experiment::Built built = bench.build(subject.units);
      opencl::WorkSize size = subject.size;
      // Single work-items make a finer sample in the same time.
      if (!recorded.facts.sees_groups() && !built.limits.kernel.required_local[0])
        size.local = {1, 1, 1};
      bench.run(built, {size});
    } catch (const experiment::DriverRefused& error) {
      throw std::runtime_error(fmt::format("Oclgrind cannot run the kernel ({})", error.what()));
    }
  };
  const os::ChildResult end = experiment::run_quietly(simulate, {.time_limit = counting_limit});
  if (counts.sampled_groups) return counts;
  if (end.how == os::Ending::How::stopped)
    throw std::runtime_error(fmt::format("Oclgrind did not finish one work-group in {}",
                                         text::duration(counting_limit)));
  throw std::runtime_error(end.succeeded() ? "Oclgrind cannot simulate something in the kernel"
                                           : "Oclgrind " + end.describe());
}

}  // namespace clwhy::tune
