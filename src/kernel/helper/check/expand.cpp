#include "kernel/helper/check/expand.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

#include <algorithm>

#include "kernel/helper/frontend.hpp"

namespace clwhy::kernel::check {
namespace {

// Notes each undefined name that a condition asks about.
class TestedNames final : public clang::PPCallbacks {
 public:
  TestedNames(clang::Preprocessor& preprocessor, std::set<std::string>& names)
      : preprocessor_(preprocessor), names_(names) {}

  void Ifdef(clang::SourceLocation, const clang::Token& name,
             const clang::MacroDefinition& definition) override {
    if (!definition) note(name);
  }
  void Ifndef(clang::SourceLocation, const clang::Token& name,
              const clang::MacroDefinition& definition) override {
    if (!definition) note(name);
  }
  void Defined(const clang::Token& name, const clang::MacroDefinition& definition,
               clang::SourceRange) override {
    if (!definition) note(name);
  }
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition&,
                      const clang::MacroDirective*) override {
    undefined_.insert(preprocessor_.getSpelling(name));
  }
  void note(const clang::Token& name) {
    const std::string word = preprocessor_.getSpelling(name);
    if (word != "defined" && !undefined_.contains(word)) names_.insert(word);
  }

 private:
  clang::Preprocessor& preprocessor_;
  std::set<std::string>& names_;
  std::set<std::string> undefined_;
};

// Passes a pragma on. Its macros are expanded, since their definitions will be gone, except in
// those whose words are names of extensions and switches.
class CopyPragma final : public clang::PragmaHandler {
 public:
  CopyPragma(std::string prefix, std::string& out) : prefix_(std::move(prefix)), out_(out) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer,
                    clang::Token& token) override {
    const std::string first = preprocessor.getSpelling(token);
    const bool expands = prefix_ != "STDC " && first != "OPENCL" && first != "STDC";
    out_ += "\n#pragma " + prefix_;
    while (token.isNot(clang::tok::eod)) {
      out_ += preprocessor.getSpelling(token) + " ";
      expands ? preprocessor.Lex(token) : preprocessor.LexUnexpandedToken(token);
    }
    out_ += "\n";
  }

 private:
  std::string prefix_;
  std::string& out_;
};

std::string define_macros(const Macros& macros) {
  std::string text;
  for (const auto& [name, value] : macros) {
    if (!value) continue;
    // Any other text may name what only the driver's own headers declare.
    const bool is_number =
        !value->empty() && value->find_first_not_of("0123456789") == std::string::npos;
    text += "#define " + name + " " + (is_number ? *value : name) + "\n";
  }
  return text;
}

}  // namespace

class ExpandAction final : public clang::PreprocessorFrontendAction {
 public:
  ExpandAction(Expansion& out, std::set<std::string> renamed)
      : out_(out), renamed_(std::move(renamed)) {}

  std::set<std::string> statics;      // the names that it declares so
  std::set<std::string> own_statics;  // those of them that are not as in an earlier source

 private:
  void ExecuteAction() override {
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    auto owned_names = std::make_unique<TestedNames>(preprocessor, out_.assumed_);
    TestedNames& names = *owned_names;
    preprocessor.addPPCallbacks(std::move(owned_names));
    preprocessor.setPreprocessToken(true);
    preprocessor.setTokenWatcher([&](const clang::Token& token) {
      if (preprocessor.isParsingIfOrElifDirective() && token.is(clang::tok::identifier) &&
          !token.getIdentifierInfo()->hasMacroDefinition())
        names.note(token);
    });
    // The preprocessor owns its handlers.
    preprocessor.AddPragmaHandler(new CopyPragma("", out_.text_));
    for (const std::string space : {"clang", "GCC"})
      preprocessor.AddPragmaHandler(space, new CopyPragma(space + " ", out_.text_));

    preprocessor.EnterMainSourceFile();
    clang::Token token;
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token))
      if (!token.isAnnotation()) append(token, preprocessor);
    preprocessor.setTokenWatcher(nullptr);
  }

  void append(const clang::Token& token, clang::Preprocessor& preprocessor) {
    const clang::SourceManager& sources = preprocessor.getSourceManager();
    const clang::SourceLocation location = sources.getFileLoc(token.getLocation());
    const clang::PresumedLoc place = sources.getPresumedLoc(location);
    const auto [file, offset] = sources.getDecomposedLoc(location);
    const size_t line_start = offset - (place.getColumn() - 1);
    const auto [line, is_new] = line_index_.try_emplace({file, line_start}, out_.lines_.size());
    if (is_new) {
      const llvm::StringRef text =
          sources.getBufferData(file).substr(line_start).take_until([](char c) {
            return c == '\n' || c == '\r';
          });
      out_.lines_.push_back({out_.units_,
                             place.getFilename() == program_file ? "" : place.getFilename(),
                             place.getLine(), 0, text.take_front(longest_line).str()});
    }
    const std::string word = preprocessor.getSpelling(token);
    if (token.is(clang::tok::identifier)) out_.identifiers_.insert(word);
    out_.text_ += token.isAtStartOfLine() ? '\n' : ' ';
    out_.tokens_.push_back({out_.text_.size(), word.size(), line->second, place.getColumn(),
                            token.hasLeadingSpace() || token.isAtStartOfLine()});
    out_.text_ += word;
    const bool is_member = previous_ == "." || previous_ == "->" || (depth_ && is_in_record_);
    if (renamed_.contains(word) && !is_member) out_.text_ += "_clwhy" + std::to_string(out_.units_);
    if (depth_ == 0) note_name(word);

    if (word == "{" && depth_++ == 0) is_function_ = follows_parameters_;
    if (word == "}") depth_--;
    if (depth_ == 0 && (word == ";" || (word == "}" && is_function_))) {
      if (out_.end_declaration()) own_statics.insert(names_.begin(), names_.end());
      statics.insert(names_.begin(), names_.end());
      names_.clear();
      is_type_ = is_static_ = is_in_record_ = false;
    }
    // `struct __attribute__((packed)) {` and `= (T){` are no functions.
    if (depth_ == 0 && (word == "typedef" || word == "=")) is_type_ = true;
    if (depth_ == 0 && word == "__attribute__" && (previous_ == "struct" || previous_ == "union"))
      is_type_ = true;
    follows_parameters_ = word == ")" && !is_type_;
    previous_ = word;
  }

  // For a word outside all braces.
  void note_name(const std::string& word) {
    const bool ends_name = word == "(" || word == "[" || word == "=";
    if (is_static_ && !parentheses_ && ends_name && out_.mentions(previous_) &&
        (names_.empty() || follows_comma_))
      names_.push_back(previous_);
    parentheses_ += (word == "(") - (word == ")");
    if (parentheses_) return;
    is_static_ |= word == "static";
    follows_comma_ = previous_ == ",";
    if (word == "{") is_in_record_ = !follows_parameters_ && previous_ != "=";
  }

  static constexpr size_t longest_line = 2000;
  Expansion& out_;
  std::set<std::string> renamed_;
  std::vector<std::string> names_;  // that the current declaration gives to something static
  std::map<std::pair<clang::FileID, size_t>, uint32_t> line_index_;
  std::string previous_;
  int depth_ = 0, parentheses_ = 0;
  bool is_static_ = false, is_in_record_ = false, follows_comma_ = false;
  bool follows_parameters_ = false, is_function_ = false, is_type_ = false;
};

void Expansion::add(const Source& source, const Macros& macros) {
  std::vector<CompileError> errors;
  // The driver's macros come first, so that -D and -U options override them.
  Macros kept = macros;
  for (const std::string& option : split_options(source.options))
    if (option.starts_with("-D") || option.starts_with("-U"))
      kept.erase(option.substr(2, option.find_first_of("=(") - 2));
  const FrontendSettings settings{.built_ins = FrontendSettings::BuiltIns::none,
                                  .predefined_macros = false,
                                  .preamble = define_macros(kept)};
  const Expansion before = *this;
  ExpandAction action(*this, {});
  run_frontend(source, action, settings, errors);
  // What is static belongs to its source, and in the joined text needs a name of its own.
  if (std::ranges::any_of(action.own_statics, [&](auto& name) { return before.mentions(name); })) {
    *this = before;
    ExpandAction again(*this, action.statics);
    run_frontend(source, again, settings, errors);
  }
  units_++;
  std::erase_if(assumed_, [&](const std::string& name) { return macros.contains(name); });
  if (!errors.empty())
    throw Refusal("clang stops at line " + std::to_string(errors[0].line) + ": " +
                  errors[0].message);
}

bool Expansion::end_declaration() {
  const size_t start = declarations_.back();
  std::string words;
  for (auto token = token_at(start); token != tokens_.end(); ++token)
    words += text_.substr(token->offset,
                          text_.find_first_of(" \n", token->offset + token->size) - token->offset) +
             " ";
  if (unit_of_declaration_.try_emplace(words, units_).first->second == units_) {
    declarations_.push_back(text_.size());
    return true;
  }
  text_.resize(start);
  tokens_.erase(token_at(start), tokens_.end());
  return false;
}

std::vector<Expansion::Token>::const_iterator Expansion::token_at(size_t offset) const {
  return std::ranges::lower_bound(tokens_, offset, {}, &Token::offset);
}

TwinPlace Expansion::place_of(size_t offset) const {
  const auto token = token_at(offset);
  if (token == tokens_.end()) return {};
  TwinPlace place = lines_[token->line];
  place.column = token->column;
  return place;
}

std::string Expansion::quote(size_t begin, size_t end) const {
  std::string words;
  for (auto token = token_at(begin); token != tokens_.end() && token->offset < end; ++token)
    words += (token->follows_space && !words.empty() ? " " : "") +
             text_.substr(token->offset, token->size);
  return words;
}

size_t Expansion::start_of_declaration(size_t offset) const {
  return token_at(*std::prev(std::ranges::upper_bound(declarations_, offset)))->offset;
}

}  // namespace clwhy::kernel::check
