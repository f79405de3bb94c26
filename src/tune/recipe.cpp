#include "tune/recipe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "opencl/tokens.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::tune {
namespace {

const std::string block_macro = "BLOCK_LEN";
constexpr uint64_t longest_block = 1 << 24;

// The value, if `line` is "#define NAME value" and no function-like macro.
std::optional<std::string> value_defined(std::string_view line, const std::string& name) {
  if (line.find(name) == std::string_view::npos) return std::nullopt;
  const opencl::Tokens tokens = opencl::tokenize(line);
  if (tokens.size() < 3 || !tokens[0].is("#") || !tokens[1].is("define") || !tokens[2].is(name) ||
      (tokens.size() > 3 && !tokens[3].follows_space) || text::trim(line).ends_with('\\'))
    return std::nullopt;
  std::string value;
  for (size_t i = 3; i < tokens.size(); i++) value += tokens[i].text;
  return value;
}

// Puts `replacement` in the place of each #define of `name`.
std::string redefine(const std::string& source, const std::string& name,
                     const std::string& replacement) {
  std::vector<std::string> lines = text::split(source, '\n');
  for (std::string& line : lines) {
    if (!value_defined(line, name)) continue;
    const size_t comment = line.rfind("/*");
    const bool runs_on = comment != std::string::npos && line.find("*/", comment) == line.npos;
    line = replacement + (runs_on ? " /*" : "");
  }
  return text::join(lines, "\n") + '\n';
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
  for (const std::string& word : opencl::split_options(subject.options))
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

// The scan trusts BLOCK_LEN only where an option gives it.
opencl::KernelTraits traits_of(const Subject& subject, const std::vector<Definition>& definitions) {
  if (!subject.has_source()) return {};
  BuildInput input = apply_definitions({subject.code, subject.options}, definitions);
  const Definition block = recorded_definition(subject, block_macro);
  const bool length_changes =
      std::any_of(definitions.begin(), definitions.end(),
                  [](const Definition& definition) { return definition.name == block_macro; });
  if (block_length_in(block.recorded)) {
    input.code = redefine(input.code, block_macro, "");
    if (block.in_source && !length_changes) input.options += " -DBLOCK_LEN=" + block.recorded;
  }
  return opencl::scan_source(input.code, input.options).kernel(subject.kernel).traits;
}

void check_choices(const Subject& subject, const std::vector<Choice>& choices) {
  if (choices.empty()) return;
  if (!subject.has_source())
    throw text::BadInput(
        fmt::format("--define needs source, and `{}` came from a binary or IL", subject.kernel));
  const opencl::Tokens tokens = opencl::tokenize(subject.code + '\n' + subject.options);
  for (auto choice = choices.begin(); choice != choices.end(); ++choice) {
    const auto mentions = [&](const opencl::Token& token) {
      return token.is(choice->name) || token.is("include") || token.is("##");
    };
    if (std::none_of(tokens.begin(), tokens.end(), mentions))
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
  const opencl::Tokens name = opencl::tokenize(choice.name);
  if (equals == typed.npos || name.size() != 1 || !name[0].is_identifier() ||
      !name[0].is(choice.name))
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
    std::vector<std::string> words = opencl::split_options(input.options);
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
  Recipe recorded{{}, traits_of(subject, {})};
  const auto length = block_length_in(recorded_definition(subject, block_macro).recorded);
  const bool blocks = recorded.traits.uses_block_len && length && !subject.size.offset[0];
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
  for (size_t i = 1; i < recipes.size(); i++)
    recipes[i].traits = traits_of(subject, recipes[i].definitions);
  return recipes;
}

}  // namespace clwhy::tune
