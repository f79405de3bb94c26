#include "record/collect/injection.hpp"

#include "os/paths.hpp"
#include "text/words.hpp"

namespace clwhy::collect {

std::string find_recorder() { return locate_recorder("clwhy-recorder.dll"); }

// The layer sees a loader that is linked into the program. Loaders ignore it in an elevated
// process.
os::EnvironmentChanges recording_environment(const std::string& recorder, const drain::Pool& pool) {
  std::vector<std::string> layers = text::split(os::environment_value("OPENCL_LAYERS"), ';');
  std::erase_if(layers, [&](const std::string& it) {
    return it.empty() || os::name_of(it) == os::name_of(recorder);
  });
  layers.push_back(recorder);
  return {{"OPENCL_LAYERS", text::join(layers, ";")}, {trace::pool_variable, pool.path()}};
}

}  // namespace clwhy::collect
