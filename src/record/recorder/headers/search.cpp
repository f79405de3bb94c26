#include "record/recorder/headers/search.hpp"

#include "record/recorder/support/system.hpp"
#include "record/recorder/support/words.hpp"

namespace clwhy::recorder::headers {
namespace {

using std::string_view;

// As a shell would split them, or else with only double quotes special, and left in.
Vector<String> split_options(string_view options, bool as_shell) {
  Vector<String> words;
  String word;
  char quote = 0;
  for (size_t i = 0; i <= options.size(); i++) {
    const char c = i < options.size() ? options[i] : '\0';
    if (!c || (!quote && std::strchr(" \t\r\n", c))) {
      if (word.size()) words.add(std::exchange(word, {}));
    } else if (as_shell && c == '\\' && quote != '\'' && i + 1 < options.size()) {
      word.add(options[++i]);
    } else if (quote ? c == quote : c == '"' || (as_shell && c == '\'')) {
      quote = quote ? '\0' : c;
      if (!as_shell) word.add(c);
    } else {
      word.add(c);
    }
  }
  return words;
}

String without_quotes(string_view text) {
  String plain;
  for (const char c : text)
    if (c != '"') plain.add(c);
  return plain;
}

String joined(string_view folder, string_view name) {
  String path(name.starts_with('/') ? string_view() : folder);
  if (path.size()) path += "/";
  return std::move(path += name);
}

// Without "." and "..", by the text alone.
String normal_form(string_view path) {
  String normal;
  while (!path.empty()) {
    const string_view part = take(path, path.find('/'));
    take(path, 1);
    if (part == "..")
      normal.truncate(normal.view().rfind('/'));
    else if (!part.empty() && part != ".")
      (normal += "/") += part;
  }
  return normal;
}

bool is_literal(string_view operand) {
  return operand.starts_with('"') || operand.starts_with('<');
}

}  // namespace

Search::Search(string_view directory, Sink* sink, void* context)
    : directory_(directory), sink_(sink), context_(context) {
  folders_.add(String("."));
}

void Search::add_options(string_view options) {
  add_words(split_options(options, false));
  if (options.find_first_of("\"'\\") != string_view::npos) add_words(split_options(options, true));
}

void Search::add_words(const Vector<String>& words) {
  for (size_t i = 0; i < words.size(); i++) {
    string_view value = words[i].view();
    const auto is = [&](std::initializer_list<string_view> options) {
      for (const string_view option : options) {
        if (!value.starts_with(option)) continue;
        value.remove_prefix(option.size());
        if (value.starts_with('=')) value.remove_prefix(1);
        if (value.empty() && i + 1 < words.size()) value = words[++i].view();
        return true;
      }
      return false;
    };
    if (is({"-I", "-isystem", "-iquote", "-idirafter", "--include-path"})) {
      folders_.add(system::trace_path_of(without_quotes(value).view()));
    } else if (is({"-include", "--include", "-imacros"})) {
      add_include((String("\"") += without_quotes(value).view()).view(), {});
    } else if (is({"-D"})) {
      String definition(take(value, value.find('=')));
      definition += value.empty() ? " 1" : " ";
      take(value, 1);
      macros_.define((definition += value).view());
    }
  }
}

void Search::add_directives(string_view directives, string_view folder) {
  while (!directives.empty()) {
    string_view line = without_leading_space(take(directives, directives.find('\n')));
    take(directives, 1);
    const string_view word = take_token(line);
    if (word == "include" || word == "include_next" || word == "import") add_include(line, folder);
    if (word == "define") macros_.define(line);
    // Whether a file exists matters too.
    while (line.find("__has_include") != string_view::npos) {
      if (!take_token(line).starts_with("__has_include")) continue;
      line = without_leading_space(line);
      if (take(line, 1) == "(") add_include(line, folder);
    }
  }
}

void Search::add_include(string_view operand, string_view folder) {
  Include include{String(without_leading_space(operand)), String(folder), false, true};
  failed_ |= include.operand.failed() || include.folder.failed();
  includes_.add(std::move(include));
}

// A computed include is tried again after each new file, which may define its macros.
void Search::run() {
  for (size_t files_before = SIZE_MAX; std::exchange(files_before, files_) != files_;)
    for (size_t i = 0; i < includes_.size(); i++)
      if (!includes_[i].is_settled) follow(i);
  for (const Include& include : includes_)
    if (!include.is_exact) sink_(context_, State::unresolved, include.operand.view(), {});
  if (failed_ || macros_.failed() || folders_.failed() || includes_.failed() || visited_.failed())
    sink_(context_, State::unreadable, {}, {});
}

void Search::follow(size_t include) {
  // The texts stay where they are while `includes_` grows.
  const string_view operand = includes_[include].operand.view();
  const string_view folder = includes_[include].folder.view();
  includes_[include].is_settled = is_literal(operand);
  if (is_literal(operand)) return look_for(operand, folder);
  Vector<String> operands;
  includes_[include].is_exact = macros_.expansions(operand, operands);
  for (const String& expanded : operands) look_for(without_leading_space(expanded.view()), folder);
}

void Search::look_for(string_view operand, string_view own_folder) {
  if (!is_literal(operand)) return;
  const char end = take(operand, 1) == "<" ? '>' : '"';
  String name = system::trace_path_of(take(operand, operand.find(end)));
  std::replace(name.begin(), name.end(), '\\', '/');
  if (!own_folder.empty()) visit(own_folder, name.view());
  for (const String& folder : folders_) visit(folder.view(), name.view());
}

void Search::visit(string_view folder, string_view name) {
  const String path = joined(folder, name);
  const String normal = normal_form(joined(directory_, path.view()).view());
  const uint64_t hash = mix_text(0, normal.c_str());
  const size_t place = std::lower_bound(visited_.begin(), visited_.end(), hash) - visited_.begin();
  if (files_ > most_files || (place < visited_.size() && visited_[place] == hash)) return;

  using system::ReadResult;
  String contents;
  const ReadResult result = system::read_file(path.c_str(), most_bytes - bytes_, contents);
  if (result == ReadResult::absent) return;
  visited_.add(hash);
  if (visited_.failed()) return;
  std::rotate(visited_.begin() + place, visited_.end() - 1, visited_.end());
  if (++files_ > most_files || result == ReadResult::too_large)
    return sink_(context_, State::over_limit, normal.view(), {});
  if (result == ReadResult::failed) return sink_(context_, State::unreadable, normal.view(), {});
  bytes_ += contents.size();
  sink_(context_, State::stored, normal.view(), contents.view());
  const String directives = directives_of(contents.view());
  failed_ |= directives.failed();
  string_view whole = path.view();
  add_directives(directives.view(), take(whole, whole.rfind('/') + 1));
}

}  // namespace clwhy::recorder::headers
