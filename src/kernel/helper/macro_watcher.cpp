#include "kernel/helper/macro_watcher.hpp"

#include <clang/Lex/Lexer.h>
#include <clang/Lex/MacroInfo.h>

#include "kernel/helper/frontend.hpp"

namespace clwhy::kernel {
namespace {

// Whether drivers differ on it in a way that the trace does not tell.
bool is_up_to_driver(llvm::StringRef name, const Source& source) {
  static const std::set<llvm::StringRef> settled{
      // The standard says what these are.
      "__OPENCL_VERSION__", "__OPENCL_CPP_VERSION__", "__IMAGE_SUPPORT__", "__ENDIAN_LITTLE__",
      "__FAST_RELAXED_MATH__", "__FILE__", "__LINE__", "__COUNTER__", "__VA_ARGS__", "__cplusplus",
      "__kernel_exec",
      // Shared headers test for compilers and editors that are no OpenCL driver.
      "__CUDACC__", "__CUDACC_RTC__", "__HIPCC__", "__HIP__", "__HIP_DEVICE_COMPILE__",
      "__METAL_VERSION__", "__INTELLISENSE__", "__CDT_PARSER__", "__JETBRAINS_IDE__",
      "__CLION_IDE__"};
  if (name == language_macro) return !requested_version(source) && source.device.version >= 200;
  if (name.startswith("__opencl_c_")) return !source.device.features || !requested_version(source);
  if (name.startswith("cl_"))
    return !source.device.extensions || name.startswith("cl_clang_") || name == "cl_khr_int64";
  return (name.startswith("__") && !name.startswith("__has_") && !settled.contains(name)) ||
         name.startswith("FP_FAST_FMA") || name.startswith("POCL_") ||
         name.startswith("CL_DEVICE_") || name == "_WIN32" || name == "_WIN64" || name == "_LP64";
}

class MacroWatcher final : public clang::PPCallbacks {
 public:
  MacroWatcher(clang::Preprocessor& preprocessor, const Source& source, Conditions& conditions,
               OptionUses& uses)
      : preprocessor_(preprocessor),
        sources_(preprocessor.getSourceManager()),
        source_(source),
        conditions_(conditions),
        uses_(uses) {
    for (const std::string& option : split_options(source.options))
      if (option.starts_with("-D") || option.starts_with("-U"))
        options_.insert(option.substr(2, option.find_first_of("=(") - 2));
  }

  void If(clang::SourceLocation at, clang::SourceRange, ConditionValueKind) override {
    test_condition(at);
  }
  void Elif(clang::SourceLocation at, clang::SourceRange, ConditionValueKind value,
            clang::SourceLocation) override {
    if (value != CVK_NotEvaluated) test_condition(at);
  }
  void Ifdef(clang::SourceLocation at, const clang::Token& name,
             const clang::MacroDefinition&) override {
    if (is_users(at)) test(name.getIdentifierInfo()->getName(), {});
  }
  void Ifndef(clang::SourceLocation at, const clang::Token& name,
              const clang::MacroDefinition&) override {
    if (is_users(at) && !is_include_guard(at)) test(name.getIdentifierInfo()->getName(), {});
  }
  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation) override {
    if (is_users(range.getBegin())) conditions_.skipped += range.printToString(sources_);
  }
  void MacroDefined(const clang::Token& name, const clang::MacroDirective*) override {
    settle(name);
  }
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition&,
                      const clang::MacroDirective*) override {
    settle(name);
  }
  void MacroExpands(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    const llvm::StringRef text = name.getIdentifierInfo()->getName();
    if (options_.contains(text) && !users_own_.contains(text))
      uses_.emplace_back(sources_.getExpansionLoc(name.getLocation()), text);
  }

 private:
  bool is_users(clang::SourceLocation at) const {
    const llvm::StringRef file = sources_.getFilename(at);
    return !file.empty() && !file.startswith(built_in_folder);
  }
  void settle(const clang::Token& name) {
    if (is_users(name.getLocation())) users_own_.insert(name.getIdentifierInfo()->getName().str());
  }

  // The words of the directive whose name is at `at`, and of as many further lines.
  std::vector<std::string> words_from(clang::SourceLocation at, int more_lines = 0) const {
    const auto [file, offset] = sources_.getDecomposedLoc(at);
    const llvm::StringRef text = sources_.getBufferData(file);
    clang::Lexer lexer(sources_.getLocForStartOfFile(file), preprocessor_.getLangOpts(),
                       text.begin(), text.begin() + offset, text.end());
    std::vector<std::string> words;
    for (clang::Token token;;) {
      lexer.LexFromRawLexer(token);
      if (token.is(clang::tok::eof) ||
          (!words.empty() && token.isAtStartOfLine() && more_lines-- == 0))
        return words;
      words.push_back(preprocessor_.getSpelling(token));
    }
  }

  // "#ifndef __NAME_H__" and "#define __NAME_H__", perhaps as 1: no default for a driver's macro.
  bool is_include_guard(clang::SourceLocation at) const {
    const std::vector<std::string> words = words_from(at, 1);
    if (words.size() < 5 || words[3] != "define" || words[4] != words[1]) return false;
    const llvm::StringRef stem = llvm::StringRef(words[1]).rtrim('_');
    return words.size() == 5 || stem.endswith_insensitive("_h") || stem.endswith_insensitive("_cl");
  }

  void test_condition(clang::SourceLocation at) {
    if (!is_users(at)) return;
    std::vector<std::string> words = words_from(at);
    std::set<std::string> open, compared, expanded;
    std::set<uint64_t> numbers;
    for (size_t i = 1; i < words.size(); i++) {
      const std::string word = words[i];
      if (uint64_t number = 0; !llvm::StringRef(word).rtrim("uUlL").getAsInteger(0, number))
        numbers.insert(number);
      if (!clang::isValidAsciiIdentifier(word)) continue;
      const bool only_asked_for =
          words[i - 1] == "defined" || (i > 1 && words[i - 2] == "defined" && words[i - 1] == "(");
      const clang::MacroInfo* macro =
          preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(word));
      if (is_open(word)) {
        open.insert(word);
        if (!only_asked_for) compared.insert(word);
      } else if (macro && !only_asked_for && expanded.insert(word).second) {
        for (const clang::Token& token : macro->tokens())
          words.push_back(preprocessor_.getSpelling(token));
      }
    }
    for (const std::string& name : open)
      test(name, compared.contains(name) ? numbers : std::set<uint64_t>());
    if (open.size() > 1 && (llvm::is_contained(words, "&&") || llvm::is_contained(words, "!")))
      conditions_.conjoined.merge(open);
  }

  bool is_open(llvm::StringRef name) const {
    return is_up_to_driver(name, source_) && !options_.contains(name) && !users_own_.contains(name);
  }

  void test(llvm::StringRef name, const std::set<uint64_t>& compared_with) {
    if (!is_open(name)) return;
    std::set<MacroValue>& values = conditions_.open_macros[name.str()];
    if (name == language_macro) {
      values.insert(source_.device.version >= 300 ? 300 : 200);
      return;
    }
    values.insert(preprocessor_.isMacroDefined(name) ? MacroValue() : 1);
    for (const uint64_t number : compared_with) values.insert({number, number + 1});
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  const Source& source_;
  Conditions& conditions_;
  OptionUses& uses_;
  std::set<std::string, std::less<>> options_, users_own_;
};

}  // namespace

void watch_macros(clang::Preprocessor& preprocessor, const Source& source, Conditions& conditions,
                  OptionUses& uses) {
  preprocessor.addPPCallbacks(
      std::make_unique<MacroWatcher>(preprocessor, source, conditions, uses));
}

}  // namespace clwhy::kernel
