// clwhy completion
#include <fmt/core.h>

#include "cli/command.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

// One `PATTERN) words=...;;` for each place where the words that fit are known.
std::string bash_cases(const Command& command) {
  std::string cases, options = "--help";
  for (const Option& option : command.options) {
    const std::string choices = text::join(option.choices, " ");
    if (option.positional()) {
      if (!choices.empty())
        cases += fmt::format("    \"{} \"*) words='{}' ;;\n", command.name, choices);
      continue;
    }
    for (const std::string& name : text::split(option.names, ',')) {
      options += " " + name;
      if (!option.value.empty())
        cases += fmt::format("    \"{} {} \"*) words='{}' ;;\n", command.name, name, choices);
    }
  }
  return cases + fmt::format("    \"{} \"*\" -\"*) words='{}' ;;\n", command.name, options);
}

std::string bash_completion() {
  std::string names, cases;
  for (const Command& command : commands()) {
    names += fmt::format("{} ", command.name);
    cases += bash_cases(command);
  }
  return fmt::format(R"(_clwhy() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}} words= i
  COMPREPLY=()
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${{COMP_WORDS[i]}} == -- ]] || continue
    ((i == COMP_CWORD - 1)) && [[ $current != */* ]] && COMPREPLY=($(compgen -c -- "$current"))
    return 0
  done
  # Bash splits --name=value into three words.
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD-2]}}
  [[ $current == = ]] && current=
  case "${{COMP_WORDS[1]}} $previous $current" in
{}  esac
  ((COMP_CWORD == 1)) && words='{}--help --version'
  [[ -z $words ]] || COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _clwhy clwhy
)",
                     cases, names);
}

// Help as one shell word, less the characters that the shells' own formats reserve.
std::string completion_help(std::string_view help) {
  std::string plain;
  for (const char c : help.substr(0, std::min(help.find(". "), help.find(": ")))) {
    if (c == '\'')
      plain += "’";
    else if (std::string_view("[]:\\`").find(c) == std::string::npos)
      plain += c;
  }
  return plain;
}

std::string zsh_specifications(const Command& command) {
  std::string specifications, rest = " '*:file:_files'";
  if (command.takes_program) rest = " '*::program:_normal'";
  for (const Option& option : command.options) {
    const std::string action =
        option.choices.empty() ? "_files" : "(" + text::join(option.choices, " ") + ")";
    if (option.positional() && !option.choices.empty()) rest = " ':value:" + action + "'";
    if (option.positional()) continue;
    for (const std::string& name : text::split(option.names, ','))
      specifications += fmt::format(" \\\n    '{}{}{}[{}]{}'", option.repeats ? "*" : "", name,
                                    option.value.empty() ? "" : "=", completion_help(option.help),
                                    option.value.empty() ? "" : ":value:" + action);
  }
  return specifications + rest;
}

std::string zsh_completion() {
  std::string names, cases;
  for (const Command& command : commands()) {
    names += fmt::format("\n    '{}:{}'", command.name, completion_help(command.summary));
    cases += fmt::format("  {}) _arguments -S{} ;;\n", command.name, zsh_specifications(command));
  }
  return fmt::format(R"(#compdef clwhy
if ((CURRENT == 2)); then
  local -a names=({})
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string fish_completion() {
  std::string script;
  for (const Command& command : commands()) {
    script += fmt::format("complete -c clwhy -n __fish_use_subcommand -f -a {} -d '{}'\n",
                          command.name, completion_help(command.summary));
    for (const Option& option : command.options) {
      if (option.positional() && option.choices.empty()) continue;
      script += fmt::format("complete -c clwhy -n '__fish_seen_subcommand_from {}'", command.name);
      if (!option.positional())
        for (const std::string& name : text::split(option.names, ','))
          script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (!option.value.empty()) script += " -r";
      if (!option.choices.empty()) script += " -f -a '" + text::join(option.choices, " ") + "'";
      script += fmt::format(" -d '{}'\n", completion_help(option.help));
    }
  }
  return script;
}

int print_completion(const Arguments& arguments) {
  const std::string shell = arguments.get("SHELL");
  fmt::print("{}", shell == "bash"  ? bash_completion()
                   : shell == "zsh" ? zsh_completion()
                                    : fish_completion());
  return success;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print a script that completes clwhy's commands in a shell",
          .options = {{.names = "SHELL",
                       .help = "bash, zsh or fish",
                       .choices = {"bash", "zsh", "fish"}}},
          .examples = {"source <(clwhy completion bash)"},
          .run = print_completion};
}

}  // namespace clwhy::cli
