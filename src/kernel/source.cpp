#include "kernel/source.hpp"

#include <cctype>
#include <utility>

namespace clwhy::kernel {

std::vector<std::string> split_options(std::string_view options, Quotes quotes) {
  std::vector<std::string> words;
  std::string word;
  bool quoted = false;
  for (size_t i = 0; i < options.size(); i++) {
    if (options.substr(i, 2) == "\\\"" || options.substr(i, 2) == "\\ ") {
      if (quotes == Quotes::keep) word += options[i];
      word += options[++i];
    } else if (options[i] == '"') {
      if (quotes == Quotes::keep) word += options[i];
      quoted = !quoted;
    } else if (quoted || !std::isspace(static_cast<unsigned char>(options[i]))) {
      word += options[i];
    } else if (!word.empty() && word != "-D" && word != "-U" && word != "-I") {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

}  // namespace clwhy::kernel
