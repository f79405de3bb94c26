#include "tune/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "model/kernels.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::tune {
namespace {

const std::string block_macro = "BLOCK_LEN";
constexpr uint64_t longest_block = 1 << 24;

bool is_in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

// The value, if `line` is "#define NAME value" and no function-like macro.
std::optional<std::string> value_defined(std::string_view line, const std::string& name) {
  if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);  // a file's byte order mark
  for (const std::string_view word :
       {std::string_view("#"), std::string_view("define"), std::string_view(name)}) {
    line = text::trim(line);
    if (!line.starts_with(word)) return std::nullopt;
    line.remove_prefix(word.size());
  }
  if (line.ends_with('\\') || (!line.empty() && (is_in_name(line[0]) || line[0] == '(')))
    return std::nullopt;
  std::string value(line.substr(0, std::min(line.find("//"), line.find("/*"))));
  std::erase_if(value, [](char c) { return c == ' ' || c == '\t'; });
  return value;
}

// Puts `replacement` in the place of each #define of `name`.
std::string redefine(const std::string& source, const std::string& name,
                     const std::string& replacement) {
  std::vector<std::string> lines = text::split(source, '\n');
  for (std::string& line : lines) {
    if (!value_defined(line, name)) continue;
    // The margin, a comment at the end and the line end stay, since this may become a patch.
    size_t end = line.find_last_not_of(" \t\r") + 1;
    const size_t opening = line.rfind("/*"), closing = line.find("*/", opening);
    if (opening != line.npos && (closing == line.npos || closing + 2 == end)) end = opening;
    end = line.find_last_not_of(" \t", std::min(end, line.find("//")) - 1) + 1;
    line = line.substr(0, line.find('#')) + replacement + line.substr(end);
  }
  return text::join(lines, "\n") + (source.ends_with('\n') ? "\n" : "");
}

std::optional<std::string> value_in_option(const std::string& word, const std::string& name) {
  if (word == "-D" + name) return "1";
  if (word.starts_with("-D" + name + "=")) return word.substr(name.size() + 3);
  return std::nullopt;
}

Definition recorded_definition(const Subject& subject, const std::string& name) {
  Definition definition{name};
  for (const std::string& line : text::split(subject.code, '\n'))
    if (const auto value = value_defined(line, name)) definition = {name, "", *value, true};
  for (const std::string& word : kernel::split_options(subject.options))
    if (const auto value = value_in_option(word, name)) definition = {name, "", *value, false};
  return definition;
}

std::optional<uint64_t> block_length_in(std::string_view value) {
  if (value.starts_with('(') && value.ends_with(')')) value = value.substr(1, value.size() - 2);
  value = value.substr(0, value.find_last_not_of("uUlL") + 1);
  uint64_t length = 0;
  const char* end = value.data() + value.size();
  if (std::from_chars(value.data(), end, length).ptr != end) return std::nullopt;
  return length && length <= longest_block ? std::optional(length) : std::nullopt;
}

// With BLOCK_LEN as an option alone, since the facts tell which options a kernel's code uses.
kernel::Sources sources_for(const Subject& subject, const Recipe& recipe) {
  if (!subject.has_source()) return {};
  const Definition block = recorded_definition(subject, block_macro);
  const bool length_changes =
      std::ranges::count(recipe.definitions, block_macro, &Definition::name);
  const auto without_block = [&](const std::string& text) {
    return block_length_in(block.recorded) ? redefine(text, block_macro, "") : text;
  };
  kernel::Sources sources;
  for (const BuildInput& unit : units_for(subject, recipe)) {
    kernel::Source& source =
        sources.emplace_back(kernel::Source{without_block(unit.code), unit.options, unit.folder});
    if (block_length_in(block.recorded) && block.in_source && !length_changes)
      source.options += " -DBLOCK_LEN=" + block.recorded;
    for (const experiment::Header& header : unit.headers)
      source.headers.push_back({header.path, without_block(header.text)});
    if (subject.device) source.device = model::device_for_compiler(*subject.device);
  }
  return sources;
}

void add_facts(const Subject& subject, std::span<Recipe> recipes) {
  std::vector<kernel::Sources> programs;
  for (const Recipe& recipe : recipes) programs.push_back(sources_for(subject, recipe));
  kernel::Answers answers;
  const std::vector<kernel::Facts> facts = kernel::facts_of(programs, answers);
  for (size_t i = 0; i < recipes.size(); i++) recipes[i].facts = facts[i].kernel(subject.kernel);
}

// Or may: a pasted name, or a header that the trace lacks, can be anything.
bool mentions(const Subject& subject, const std::string& name) {
  const std::string text =
      "  " + subject.code + '\n' + text::join(kernel::split_options(subject.options), " ") + ' ';
  for (size_t at = 0; (at = text.find(name, at + 1)) != std::string::npos;)
    if ((!is_in_name(text[at - 1]) || text.compare(at - 2, 2, "-D") == 0) &&
        !is_in_name(text[at + name.size()]))
      return true;
  return text.find("##") != std::string::npos ||
         std::ranges::any_of(subject.units, &BuildInput::reads_todays_files);
}

void check_choices(const Subject& subject, const std::vector<Choice>& choices) {
  if (choices.empty()) return;
  if (!subject.has_source())
    throw text::BadInput(
        fmt::format("--define needs source, and `{}` came from a binary or IL", subject.kernel));
  for (auto choice = choices.begin(); choice != choices.end(); ++choice) {
    if (!mentions(subject, choice->name))
      throw text::BadInput(
          fmt::format("the source of `{}` never mentions {}", subject.kernel, choice->name));
    if (std::any_of(choices.begin(), choice, [&](auto& c) { return c.name == choice->name; }))
      throw text::BadInput(fmt::format("--define names {} twice", choice->name));
  }
}

Choice usual_block_lengths(const Subject& subject, uint64_t recorded) {
  Choice choice{block_macro};
  for (const uint64_t length : {1, 4, 16, 64, 128, 512, 2048})
    if (length * 16 <= subject.size.global[0] * recorded)
      choice.values.push_back(std::to_string(length));
  return choice;
}

}  // namespace

Choice parse_choice(std::string_view typed) {
  const size_t equals = typed.find('=');
  Choice choice{std::string(text::trim(typed.substr(0, equals)))};
  if (equals == typed.npos || choice.name.empty() ||
      std::isdigit(static_cast<unsigned char>(choice.name[0])) ||
      !std::ranges::all_of(choice.name, is_in_name))
    throw text::BadInput(fmt::format("--define `{}` is not of the form NAME=1,2,4", typed));
  for (const std::string& part : text::split(typed.substr(equals + 1), ',')) {
    const std::string value(text::trim(part));
    if (value.find_first_of(" \t\r\n\"'\\") != std::string::npos)
      throw text::BadInput(
          fmt::format("--define {}: `{}` has a space or a quote; separate values with commas",
                      choice.name, value));
    if (!value.empty() && !std::count(choice.values.begin(), choice.values.end(), value))
      choice.values.push_back(value);
  }
  if (choice.values.empty())
    throw text::BadInput(fmt::format("--define {0} has no values; write {0}=1,2,4", choice.name));
  return choice;
}

BuildInput apply_definitions(BuildInput input, const std::vector<Definition>& definitions) {
  for (const Definition& definition : definitions) {
    const std::string& name = definition.name;
    const std::string line = fmt::format("#define {} {}", name, definition.value);
    input.code = redefine(input.code, name, line);
    for (experiment::Header& header : input.headers)
      header.text = redefine(header.text, name, line);
    std::vector<std::string> words = kernel::split_options(input.options, kernel::Quotes::keep);
    if (std::erase_if(words, [&](auto& word) { return value_in_option(word, name).has_value(); }))
      input.options = text::join(words, " ");
    input.options += fmt::format(" -D{}={}", name, definition.value);
  }
  return input;
}

std::vector<BuildInput> units_for(const Subject& subject, const Recipe& recipe) {
  std::vector<BuildInput> units = subject.units;
  for (BuildInput& unit : units) unit = apply_definitions(std::move(unit), recipe.definitions);
  return units;
}

std::vector<Recipe> plan_recipes(const Subject& subject, std::vector<Choice> choices) {
  check_choices(subject, choices);
  Recipe recorded;
  add_facts(subject, {&recorded, 1});
  const auto length = block_length_in(recorded_definition(subject, block_macro).recorded);
  const bool blocks =
      std::ranges::count(recorded.facts.macros, block_macro) && length && !subject.size.offset[0];
  if (blocks) {
    recorded.block_length = recorded.recorded_block_length = *length;
    if (std::none_of(choices.begin(), choices.end(), [](auto& c) { return c.name == block_macro; }))
      choices.push_back(usual_block_lengths(subject, *length));
  }

  std::vector<Recipe> recipes{recorded};
  for (const Choice& choice : choices) {
    Definition definition = recorded_definition(subject, choice.name);
    const size_t earlier = recipes.size();
    for (const std::string& value : choice.values) {
      if ((definition.value = value) == definition.recorded) continue;
      if (recipes.size() + earlier > max_recipes)
        throw text::BadInput(
            fmt::format("the --define values make more than {} builds; name fewer", max_recipes));
      for (size_t i = 0; i < earlier; i++) {
        Recipe recipe = recipes[i];
        recipe.definitions.push_back(definition);
        if (blocks && choice.name == block_macro)
          recipe.block_length = block_length_in(value).value_or(0);
        if (!recipe.block_length)
          throw text::BadInput(fmt::format("BLOCK_LEN must be from 1 to {}, not `{}`",
                                           text::count(longest_block), value));
        recipes.push_back(std::move(recipe));
      }
    }
  }
  add_facts(subject, std::span(recipes).subspan(1));
  return recipes;
}

}  // namespace clwhy::tune
