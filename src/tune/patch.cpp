#include "tune/patch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "os/paths.hpp"
#include "tune/changed_file.hpp"
#include "tune/diff.hpp"

namespace clwhy::tune {
namespace {

std::string with_names(const std::string& name, const std::string& hunks) {
  // A tab ends a name that has spaces.
  return fmt::format("--- a/{0}{1}\n+++ b/{0}{1}\n{2}", name,
                     name.find(' ') == name.npos ? "" : "\t", hunks);
}

// It is named from the working folder, or else from its own.
Patch patch_of_file(const std::string& path, const std::string& hunks) {
  // `patch` follows no symbolic link.
  const std::filesystem::path file = os::is_regular_file(path) ? os::real_path(path) : path;
  Patch patch{.file = file.lexically_relative(os::real_path(".")).string(), .is_of_a_file = true};
  if (patch.file.empty() || patch.file.starts_with("../")) {
    patch.file = file.filename().string();
    patch.folder = file.parent_path().string();
  }
  patch.diff = with_names(patch.file, hunks);
  return patch;
}

// Those of the calls that made the program and that launched it, which may have it in a string.
std::vector<std::string> host_files(const experiment::Subject& subject, model::ObjectId program) {
  const model::Model& model = subject.model;
  std::vector<std::string> paths;
  const auto add = [&](const model::Frame& frame) {
    if (os::is_regular_file(frame.file) && !std::ranges::count(paths, frame.file))
      paths.push_back(frame.file);
  };
  for (const model::CallId call :
       {model.objects[program].created, model.commands[subject.launch].call})
    if (const model::SiteId site = call ? model.calls[call].site : model::SiteId()) {
      add(model.sites[site].shown);
      std::ranges::for_each(model.sites[site].frames, add);
    }
  return paths;
}

}  // namespace

Patch make_patch(const experiment::Subject& subject, const std::string& changed) {
  const model::Model& model = subject.model;
  const auto text_of = [](std::string_view all) {
    return all.substr(0, all.find_last_not_of('\0') + 1);
  };
  const std::string_view source = text_of(subject.units.at(0).code), result = text_of(changed);
  if (source == result) return {};
  const model::ObjectId program = model.function_of(subject.launch)->program;
  const auto found =
      model.source_files.find(model.blobs[model.program(program).code.at(0)].hash.low);
  const auto files =
      found == model.source_files.end() ? std::vector<model::Program::File>() : found->second;
  std::vector<std::string> paths = host_files(subject, program);
  for (const model::Program::File& file : files) paths.insert(paths.begin(), file.path);
  for (const std::string& path : paths) {
    const auto contents = os::read_file(path);
    if (const auto patched = contents ? changed_file(*contents, source, result) : std::nullopt)
      return patch_of_file(path, unified_hunks(*contents, *patched));
  }
  // The file is on another machine, or has changed since.
  if (files.size() == 1 && files[0].from == files[0].first_line)
    return patch_of_file(files[0].path, unified_hunks(source, result));
  return {with_names(subject.kernel + ".cl", unified_hunks(source, result))};
}

}  // namespace clwhy::tune
