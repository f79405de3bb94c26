#include "tune/count.hpp"

#include <dlfcn.h>

#include "experiment/engine/child.hpp"
#include "experiment/engine/emulation.hpp"
#include "record/collect/files.hpp"
#include "text/units.hpp"
#include "tune/bench.hpp"

namespace clwhy::replay::tune {
namespace {

constexpr auto counting_limit = std::chrono::seconds(45);

// Beside the tool, as it is installed or as it is built.
std::string find_counting_plugin() {
  const std::string tool = collect::folder_of(collect::real_path("/proc/self/exe"));
  for (const char* folder : {"/../lib/clwhy/", "/../lib/"})
    if (std::string path = tool + folder + counting::plugin_name; collect::is_regular_file(path))
      return path;
  throw text::BadInput("this clwhy was built without its Oclgrind plugin");
}

void load_counting_plugin(const std::string& path, counting::Counts& counts) {
  void* plugin = dlopen(path.c_str(), RTLD_NOW);
  if (!plugin)
    throw text::BadInput(fmt::format("the plugin does not suit this Oclgrind: {}", dlerror()));
  reinterpret_cast<decltype(&clwhy_count_into)>(probe::find_function(plugin, "clwhy_count_into"))(
      &counts);
  // Oclgrind finds it again by the name that it was loaded under.
  setenv("OCLGRIND_PLUGINS", counting::plugin_name, 1);
  setenv("OCLGRIND_QUICK", "1", 1);  // or it lists every work-group first
}

}  // namespace

counting::Counts count_work(const Subject& subject, const Inputs& inputs, const Recipe& recorded) {
  if (!subject.has_source()) throw text::BadInput("the kernel's source is unknown");
  const std::string library = find_oclgrind(), plugin = find_counting_plugin();
  const SharedMemory shared(sizeof(counting::Counts));
  auto& counts = *shared.as<counting::Counts>();
  const auto simulate = [&] {
    load_counting_plugin(plugin, counts);
    const Cl cl = open_oclgrind(library);
    const Device device = enter_target(cl, subject.target(""));
    try {
      Bench bench(cl, device, subject, inputs);
      const Built built = bench.build(recorded);
      Geometry geometry{subject.size};
      // Single work-items make a finer sample in the same time.
      if (!recorded.traits.sees_groups() && !built.limits.kernel.required_local[0])
        geometry.size.local = {1, 1, 1};
      bench.run(built, geometry);
    } catch (const DriverRefused& error) {
      throw text::BadInput(fmt::format("Oclgrind cannot run the kernel ({})", error.what()));
    }
  };
  const ChildEnd end = run_quietly(simulate, counting_limit);
  if (counts.sampled_groups) return counts;
  if (end.how == ChildEnd::How::stopped)
    throw text::BadInput(fmt::format("Oclgrind did not finish one work-group in {}",
                                     text::duration(counting_limit)));
  throw text::BadInput(succeeded(end) ? "Oclgrind cannot simulate something in the kernel"
                                      : "Oclgrind " + failure_of(end));
}

}  // namespace clwhy::replay::tune
