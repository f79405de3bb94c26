#include "experiment/engine/target.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <random>

#include "experiment/engine/child.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "text/paths.hpp"
#include "text/words.hpp"

namespace clwhy::experiment {

Target target_of(const model::Model& model, model::ObjectId recorded, std::string typed) {
  std::random_device random;
  const std::string workspace = fmt::format(
      "{}/clwhy-{:08x}{:08x}", text::native_path(os::temporary_folder(), os::real_path(".")),
      random(), random());
  const auto remove = [](const std::string* folder) {
    std::error_code ignored;
    // As plain chars, Windows's C++ library would not take it for UTF-8.
    const std::unique_ptr<const std::string> path(folder);
    std::filesystem::remove_all(std::u8string(path->begin(), path->end()), ignored);
  };
  return {std::move(typed),
          recorded ? std::string(text::trim(model.device(recorded).name)) : "",
          {new std::string(workspace), remove}};
}

Device choose_device(const Cl& cl, const Target& target) {
  return choose_device(cl, target.device, target.recorded_device);
}

void write_header(const Target& target, std::string_view path, std::string_view text) {
  const std::string file = fmt::format("{}/{}", *target.workspace, path);
  if (os::exists(file)) return;  // its tree is named for its contents
  if (!(path.ends_with('/') ? os::make_folders(file) : os::replace_file(file, text)))
    os::fail("cannot write a recorded header to " + file);
}

void enter_folder(const Target& target, std::string_view folder) {
  const std::string path = text::native_path(folder, *target.workspace);
  // An absolute one is the recorded folder itself, which this machine may lack.
  if (!os::change_folder(path.c_str()) && !folder.starts_with('/'))
    os::fail("cannot enter " + path);
}

static const os::ChildOptions asking{.output = os::Output::discard,
                                     .errors = os::Output::discard,
                                     .time_limit = std::chrono::minutes(10)};

static std::string answer_of(const os::ChildResult& child) {
  if (!child.succeeded()) throw std::runtime_error("the driver " + child.describe());
  return child.reply;
}

std::string ask_device(const Target& target,
                       const std::function<std::string(const Cl&, const Device&)>& ask) {
  const auto work = [&] {
    const Cl cl = open_opencl();
    os::reply(ask(cl, choose_device(cl, target)));
  };
  return answer_of(os::run_function(work, asking));
}

std::string name_of_device(const Target& target) {
  const auto task = [](const std::vector<std::string>& names) {
    os::reply(choose_device(open_opencl(), names[0], names[1]).name);
  };
  return answer_of(os::run_task(task, {target.device, target.recorded_device}, asking));
}

}  // namespace clwhy::experiment
