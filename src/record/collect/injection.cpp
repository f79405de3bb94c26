#include "record/collect/injection.hpp"

#include <stdexcept>

#include "os/paths.hpp"

namespace clwhy::collect {

std::string locate_recorder(const std::string& name) {
  const std::string chosen = os::environment_value("CLWHY_RECORDER");
  std::string path = chosen.empty() ? os::find_own_file(name) : os::real_path(chosen);
  if (os::is_regular_file(path)) return path;
  throw std::runtime_error(chosen.empty()
                               ? "cannot find " + name + "; reinstall clwhy"
                               : "CLWHY_RECORDER names " + chosen + ", which is not a file");
}

}  // namespace clwhy::collect
