#include "model/builds.hpp"

#include <filesystem>
#include <set>

namespace clwhy::model {

const Program::Build* build_before(const Model& model, ObjectId program, CallId last) {
  if (!program) return nullptr;
  const auto& builds = model.program(program).builds;
  for (auto build = builds.rbegin(); build != builds.rend(); ++build)
    if ((!last || build->call <= last) && !model.calls[build->call].status) return &*build;
  return nullptr;
}

std::vector<Compilation> compilations_of(const Model& model, ObjectId program, CallId last) {
  std::vector<Compilation> found;
  std::set<const Program::Build*> seen;
  for (std::vector<std::pair<ObjectId, CallId>> left{{program, last}}; !left.empty();) {
    const auto [id, until] = left.back();
    left.pop_back();
    const Program::Build* build = build_before(model, id, until);
    if (!build || !seen.insert(build).second) continue;
    const std::vector<ObjectId>& inputs = model.program(id).inputs;
    if (inputs.empty()) found.push_back({id, build});
    for (auto input = inputs.rbegin(); input != inputs.rend(); ++input)
      left.emplace_back(*input, model.program(id).builds[0].call);
  }
  return found;
}

const Program::Header* find_header(const Program::Build& build, std::string_view path) {
  namespace fs = std::filesystem;
  const fs::path name = fs::path(path).lexically_normal();
  for (const Program::Header& header : build.headers)
    if (header.embedded && fs::path(header.path).lexically_normal() == name) return &header;
  const std::string file = (fs::path("/") / build.directory / path).lexically_normal().string();
  for (const Program::Header& header : build.headers)
    if (!header.embedded && header.path == file) return &header;
  return nullptr;
}

}  // namespace clwhy::model
