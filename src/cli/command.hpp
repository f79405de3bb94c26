// A command as data, from which parsing, --help, the man page and completion all derive.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::cli {

enum ExitStatus { success = 0, mismatch = 1, bad_input = 2 };

struct Option {
  std::string_view names;  // "-o,--output", "--json", or a positional's "TRACE"
  std::string_view value;  // "FILE"; empty for a flag or a positional
  std::string_view help;
  bool repeats = false;
  bool optional = false;             // a positional that may be left out
  std::vector<std::string> choices;  // typed in any letter case, and handed on as listed

  bool positional() const { return !names.starts_with('-'); }
  std::string_view key() const { return names.substr(names.rfind(',') + 1); }
};

// What the user typed, by an option's last name: "--output", "TRACE".
class Arguments {
 public:
  bool has(std::string_view key) const { return !all(key).empty(); }
  std::string get(std::string_view key, std::string_view otherwise = "") const {
    return has(key) ? all(key).back() : std::string(otherwise);
  }
  // Throws std::out_of_range for an option that the command did not declare.
  const std::vector<std::string>& all(std::string_view key) const { return values.at(key); }

  std::map<std::string_view, std::vector<std::string>> values;
};

struct Command {
  std::string_view name;
  std::string_view summary;      // one line
  std::string_view description;  // more, for its own --help; not wrapped
  std::vector<Option> options;
  std::vector<std::string_view> examples;  // command lines
  // Returns the exit status. An exception's message is printed as one line, and gives bad_input.
  int (*run)(const Arguments&) = nullptr;
  bool takes_program = false;  // everything from its first positional on belongs to that
  bool or_trace = false;       // unless that is a trace, before any `--`: it is then TRACE
  bool then_names = false;     // more words may follow that trace, as further values of TRACE
};

std::span<const Command> commands();
// What the Python package runs. They are no part of the public interface, and no help lists them.
std::span<const Command> internal_commands();

}  // namespace clwhy::cli
