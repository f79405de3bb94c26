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

// For a trace that has not had its symbol step, such as one that is still being written.
class SiteNamer {
 public:
  void name_sites(model::Model& model) {
    const std::lock_guard lock(mutex_);
    for (const model::SiteId id : model.sites.ids())
      if (model::Site& site = model.sites[id]; !site.addresses.empty() && site.frames.empty())
        name(site);
  }

 private:
  void name(model::Site& site) {
    std::vector<symbols::Frame> frames;
    for (const model::Site::Address& address :
         std::span(site.addresses)
             .first(std::min(site.addresses.size(), symbols::max_site_addresses))) {
      const auto& found = resolver_.frames_at({address.module, address.build_id}, address.offset);
      frames.insert(frames.end(), found.begin(), found.end());
    }
    for (const symbols::Frame& frame : frames)
      site.frames.push_back({frame.file, frame.function, frame.module, frame.line});
    const bool is_scripted = !site.shown.file.empty();
    if (!is_scripted) site.shown = site.frames[symbols::users_frame(frames)];
  }

  std::mutex mutex_;
  symbols::Resolver resolver_;
};

// The recorder does this too, but did not always.
void mask_secrets(model::Model& model) {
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

model::LoadOptions with_names(model::LoadOptions options) {
  options.on_read = [namer = std::make_shared<SiteNamer>()](model::Model& model) {
    mask_secrets(model);
    namer->name_sites(model);
  };
  return options;
}

model::Loader open_whole(const std::string& path, model::LoadOptions options) {
  recover_if_cut_off(path);
  if (!chosen_sysroots.empty()) options.notes = symbols_from_sysroots(path);
  return {path, with_names(std::move(options))};
}

}  // namespace clwhy::cli
