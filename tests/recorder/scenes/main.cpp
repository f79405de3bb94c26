#include <map>

#include "scene.hpp"

namespace {

auto& scenes() {
  static std::map<std::string, void (*)(example::Rig&)> by_name;
  return by_name;
}

}  // namespace

Scene::Scene(const char* name, void (*play)(example::Rig&)) { scenes()[name] = play; }

int main(int /*argc*/, char** argv) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  example::Rig rig("");
  scenes().at(argv[1])(rig);
}
