#include "model/builds.hpp"

#include <set>

#include "text/paths.hpp"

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
  const std::string name = text::uniform_path(path);
  for (const Program::Header& header : build.headers)
    if (header.embedded && text::uniform_path(header.path) == name) return &header;
  const std::string file = text::uniform_path(path, text::uniform_path(build.directory, "/"));
  for (const Program::Header& header : build.headers)
    if (!header.embedded && text::uniform_path(header.path) == file) return &header;
  return nullptr;
}

}  // namespace clwhy::model
