#include "cli/whole_trace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/paths.hpp"
#include "record/collect/recovery.hpp"
#include "report/page.hpp"
#include "symbols/symbolize.hpp"
#include "text/secrets.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::cli {
namespace {

std::vector<std::string> chosen_sysroots;

void warn_while_loading(const std::string& message) { report::say("clwhy: " + message); }

// What is in the file is worth reading even if this fails.
void recover_if_cut_off(const std::string& path) {
  try {
    const collect::Recovery outcome = collect::recover(path);
    if (outcome != collect::Recovery::recovered) return;
    warn_while_loading(fmt::format("{}: {}", path, collect::describe(outcome)));
    trace::append_notes(path, symbols::symbolize(path).chunks);
  } catch (const std::exception& error) {
    warn_while_loading(error.what());
  }
}

std::vector<std::string> symbols_from_sysroots(const std::string& path) {
  symbols::Symbolized found = symbols::symbolize(path, chosen_sysroots);
  if (found.sites && !found.sites_with_lines)
    warn_while_loading(
        fmt::format("--sysroot gave no source lines; `clwhy symbolize {}` with the same "
                    "--sysroot says why",
                    text::shell_word(path)));
  return std::move(found.chunks);
}

bool has_unnamed_sites(const model::Model& model) {
  return std::any_of(model.sites.begin(), model.sites.end(), [](const model::Site& site) {
    return !site.addresses.empty() && site.frames.empty();
  });
}

// The recorder does this too, but did not always.
model::Model load_masked(const std::string& path, const model::LoadOptions& options) {
  model::Model model = model::load(path, options);
  std::erase_if(model.run.facts, [](const auto& fact) {
    return fact.first == "environment" && !text::is_known_variable(fact.second);
  });
  const std::vector<std::string> command = text::masked(model.run.all_facts("argument"));
  size_t word = 0;
  for (auto& [key, value] : model.run.facts) {
    if (key == "argument") value = word < command.size() ? command[word++] : "";
    if (key == "environment") value = text::masked(value);
  }
  for (const model::ProcessId id : model.processes.ids())
    model.processes[id].command_line = text::masked(model.processes[id].command_line);
  return model;
}

}  // namespace

std::vector<Command> with_sysroot_option(std::vector<Command> commands) {
  for (Command& command : commands)
    if (std::any_of(command.options.begin(), command.options.end(),
                    [](const Option& it) { return it.names == "TRACE" || it.names == "BEFORE"; }))
      command.options.push_back(
          {.names = "--sysroot",
           .value = "DIR",
           .help = "Where to look for the recorded binaries, for their source lines: a copy of the "
                   "board's files, or a build folder. May be given several times",
           .repeats = true});
  return commands;
}

void use_sysroots(const Arguments& arguments) {
  if (arguments.values.contains("--sysroot")) chosen_sysroots = arguments.all("--sysroot");
  for (const std::string& sysroot : chosen_sysroots)
    if (!os::is_folder(sysroot))
      throw text::BadInput(fmt::format("--sysroot takes a folder, and {} is not one", sysroot));
}

model::Model load_whole(const std::string& path, model::LoadOptions options) {
  recover_if_cut_off(path);
  if (chosen_sysroots.empty()) {
    if (model::Model model = load_masked(path, options); !has_unnamed_sites(model)) return model;
    options.notes = symbols::symbolize(path).chunks;
  } else {
    options.notes = symbols_from_sysroots(path);
  }
  return load_masked(path, options);
}

}  // namespace clwhy::cli
