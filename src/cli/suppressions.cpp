#include "cli/suppressions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/paths.hpp"
#include "profile/profile.hpp"
#include "text/paths.hpp"
#include "text/units.hpp"

namespace clwhy::cli {
namespace {

constexpr size_t largest_suppression_file = 1 << 20;

diagnose::Suppressions chosen_suppressions;
std::vector<std::string> chosen_suppression_files;

// The current folder and those above it, as far as the repository goes, each as "", "../" and so
// on.
std::vector<std::string> ways_up_to_repository() {
  std::vector<std::string> ways{""};
  for (; !os::exists(ways.back() + ".git"); ways.push_back(ways.back() + "../"))
    if (!os::is_folder(ways.back() + "..") ||
        os::real_path(ways.back() + "..") == os::real_path(ways.back() + "."))
      return {""};
  return ways;
}

std::vector<std::string> known_rule_ids() {
  std::vector<std::string> ids;
  for (const diagnose::Rule* rule : profile::all_rules()) ids.emplace_back(rule->id);
  return ids;
}

void read_suppressions(const std::string& path) {
  if (std::ranges::count(chosen_suppression_files, path)) return;
  chosen_suppression_files.push_back(path);
  const std::optional<std::string> text = os::read_file(path, largest_suppression_file + 1);
  if (!text)
    throw text::BadInput(fmt::format("cannot read the suppressions in {}: {}", path,
                                     !os::exists(path)           ? "there is no such file"
                                     : os::is_regular_file(path) ? "permission denied"
                                                                 : "it is not an ordinary file"));
  if (text->size() > largest_suppression_file)
    throw text::BadInput(path + " has more than 1 MiB, which is the limit for suppressions");
  chosen_suppressions.add(*text, path, os::folder_of(os::real_path(path)), known_rule_ids());
}

}  // namespace

Command with_suppression_options(Command command) {
  command.options.push_back(
      {.names = "--suppressions",
       .value = "FILE",
       .help = "Leave out and count the findings that this file names; may be repeated (default: "
               "each .clwhy-suppressions from here up to the repository's root)",
       .repeats = true});
  command.options.push_back({"--no-suppressions", "", "Read no .clwhy-suppressions"});
  return command;
}

void use_suppressions(const Arguments& arguments) {
  if (!arguments.values.contains("--suppressions")) return;
  for (const std::string& path : arguments.all("--suppressions")) read_suppressions(path);
  if (arguments.has("--suppressions") || arguments.has("--no-suppressions")) return;
  for (const std::string& way : ways_up_to_repository())
    if (const std::string path = way + ".clwhy-suppressions"; os::exists(path))
      read_suppressions(path);
}

const std::vector<std::string>& suppression_files() { return chosen_suppression_files; }

void use_suppression_files(std::span<const std::string> paths) {
  for (const std::string& path : paths) read_suppressions(path);
}

const diagnose::Suppressions& suppressions() { return chosen_suppressions; }

diagnose::Diagnosis diagnose_and_suppress(const model::Model& model) {
  diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
  chosen_suppressions.apply(model, diagnosis);
  return diagnosis;
}

std::string repository_root() {
  return text::uniform_path(os::real_path(ways_up_to_repository().back() + "."));
}

}  // namespace clwhy::cli
