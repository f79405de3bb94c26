#include "cli/option_values.hpp"

#include <cmath>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {

std::vector<std::string> listed_words(const std::vector<std::string>& lists) {
  std::vector<std::string> words;
  for (const std::string& list : lists)
    for (const std::string& word : text::split(list, ','))
      if (!text::trim(word).empty()) words.emplace_back(text::trim(word));
  return words;
}

std::optional<uint64_t> launch_option(const Arguments& arguments) {
  if (!arguments.has("--launch")) return std::nullopt;
  const double number = text::parse_number(arguments.get("--launch"));
  if (number < 1 || number != std::floor(number))
    throw text::BadInput("--launch takes a whole number; launches count from 1");
  return static_cast<uint64_t>(number);
}

}  // namespace clwhy::cli
