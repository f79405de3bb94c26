#include "kernel/helper/frontend.hpp"

#include <clang/Basic/CharInfo.h>
#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <utility>

#include "text/paths.hpp"

namespace clwhy::kernel {
namespace {

// Finds the headers of a program that ran on Windows by the names that it used there.
class WindowsNames final : public llvm::vfs::ProxyFileSystem {
 public:
  using ProxyFileSystem::ProxyFileSystem;

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    const auto found = ProxyFileSystem::status(stored(path));
    return found ? llvm::vfs::Status::copyWithNewName(*found, path) : found;
  }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    return llvm::vfs::File::getWithPath(ProxyFileSystem::openFileForRead(stored(path)), path);
  }

 private:
  std::string stored(const llvm::Twine& path) {
    const std::string name = path.str();
    const bool is_ours = name.starts_with('/') && getUnderlyingFS().exists(name);
    return is_ours ? name : text::uniform_path(name, *getCurrentWorkingDirectory());
  }
};

// Clang looks beside a header by the slashes in its name. No position moves.
std::string with_slashes(std::string_view name) {
  std::string result(name);
  std::ranges::replace(result, '\\', '/');
  return result;
}

class ErrorCollector final : public clang::DiagnosticConsumer {
 public:
  explicit ErrorCollector(std::vector<CompileError>& errors) : errors_(errors) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    CompileError error{diagnostic.getID(), std::string(message)};
    if (diagnostic.hasSourceManager() && diagnostic.getLocation().isValid()) {
      const clang::SourceManager& sources = diagnostic.getSourceManager();
      error.location = sources.getExpansionLoc(diagnostic.getLocation());
      if (const clang::PresumedLoc place = sources.getPresumedLoc(error.location);
          place.isValid()) {
        error.file = place.getFilename();
        error.line = place.getLine();
        error.column = place.getColumn();
      }
    }
    errors_.push_back(std::move(error));
  }

 private:
  std::vector<CompileError>& errors_;
};

// Of the other options, none changes what a program means to the parser.
bool matters_to_parser(llvm::StringRef option) {
  const bool has_value = option.size() > 2 && (option.startswith("-D") || option.startswith("-U") ||
                                               option.startswith("-I"));
  return has_value || option == "-cl-single-precision-constant" ||
         option == "-cl-fast-relaxed-math" || option == "-cl-finite-math-only";
}

std::string language_option(const Source& source) {
  for (const std::string& option : split_options(source.options))
    if (llvm::StringRef(option).startswith_insensitive("-cl-std=CLC++"))
      return llvm::StringRef(option).endswith("2021") ? "-cl-std=CLC++2021" : "-cl-std=CLC++";
  unsigned version = requested_version(source);
  if (!version) version = std::clamp(source.device.c_version, 100U, 120U);
  version = std::min(version, 300U);
  return "-cl-std=CL" + std::to_string(version / 100) + "." + std::to_string(version / 10 % 10);
}

// Clang accepts every extension, since drivers accept more than they list. What the source can
// test is the macros, and those are made the device's here.
std::string device_macros(const Source& source) {
  const Device& device = source.device;
  std::string text = "#define __OPENCL_VERSION__ " + std::to_string(device.version) + "\n";
  if (!device.images) text += "#undef __IMAGE_SUPPORT__\n";
  const auto keep_only = [&](const std::vector<std::string>& listed, llvm::StringRef prefix) {
    // The macros that clang or its header defines: each is a word of one of these texts.
    const llvm::StringRef clangs_own =
#define OPENCLEXTNAME(name) " " #name
#include <clang/Basic/OpenCLExtensions.def>
        ;
    const std::string start = " " + prefix.str();
    for (llvm::StringRef rest : {clangs_own, llvm::StringRef(clwhy_opencl_c_base)})
      for (size_t at = 0; (at = rest.find(start)) != llvm::StringRef::npos;) {
        rest = rest.substr(at + 1);
        const auto name = rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
        if (name != "__opencl_c_named_address_space_builtins")
          text += "#undef " + name.str() + "\n";
      }
    for (const std::string& name : listed)
      if (clang::isValidAsciiIdentifier(name)) text += "#define " + name + " 1\n";
  };
  if (device.extensions) keep_only(*device.extensions, "cl_");
  if (device.features && requested_version(source) >= 300)
    keep_only(*device.features, "__opencl_c_");
  return text;
}

}  // namespace

unsigned requested_version(const Source& source) {
  unsigned version = 0;
  for (const std::string& option : split_options(source.options)) {
    llvm::StringRef number = option;
    if (!number.consume_front_insensitive("-cl-std=CL")) continue;
    unsigned major = 0, minor = 0;
    if (number.startswith("C++")) {
      version = number.endswith("2021") ? 300 : 200;
    } else if (!number.split('.').first.getAsInteger(10, major)) {
      number.split('.').second.getAsInteger(10, minor);
      version = 100 * major + 10 * minor;
    }
  }
  return version;
}

bool run_frontend(const Source& source, clang::FrontendAction& action,
                  const FrontendSettings& settings, std::vector<CompileError>& errors) {
  using BuiltIns = FrontendSettings::BuiltIns;
  const std::string folder = built_in_folder.str();
  std::string preamble;
  if (settings.built_ins == BuiltIns::standard) preamble = "#include \"opencl-c-base.h\"\n";
  if (settings.built_ins == BuiltIns::all) preamble = "#include \"opencl-c.h\"\n";
  if (settings.predefined_macros) preamble += device_macros(source);
  preamble += settings.preamble + "\n";
  std::vector<std::string> words{
      "-triple",
      source.device.address_bits == 32 ? "spir-unknown-unknown" : "spir64-unknown-unknown",
      "-x",
      "cl",
      language_option(source),
      "-w",
      "-ferror-limit",
      "0",
      "-fno-spell-checking",
      "-fno-caret-diagnostics",
      "-nostdsysteminc",
      "-nobuiltininc",
      "-include",
      folder + "preamble.h",
      program_file.str()};
  for (std::string before; const std::string& option : split_options(source.options)) {
    if (std::exchange(before, option) == "-include")
      words.insert(words.end(), {"-include", option});
    if (!matters_to_parser(option)) continue;
    // Defined after the built-ins, so that -Dx=1 leaves their declarations alone.
    const auto [name, value] = llvm::StringRef(option).substr(2).split('=');
    if (option[1] == 'D' || option[1] == 'U')
      preamble += "#undef " + name.split('(').first.str() + "\n";
    if (option[1] == 'D') {
      preamble += "#define " + name.str() + " " +
                  (option.find('=') == std::string::npos ? "1" : value.str()) + "\n";
    } else if (option[1] != 'U') {
      words.push_back(option);
    }
  }
  words.emplace_back("-I.");
  if (settings.built_ins == BuiltIns::standard) words.emplace_back("-fdeclare-opencl-builtins");
  words.insert(words.end(), settings.arguments.begin(), settings.arguments.end());

  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->setCurrentWorkingDirectory(source.directory.starts_with('/') ? source.directory
                                                                      : "/program");
  const bool is_from_windows = text::is_windows_path(source.directory);
  const auto add = [&](const std::string& path, llvm::StringRef code) {
    using llvm::MemoryBuffer;
    files->addFile(path, 0,
                   is_from_windows && code.contains('\\')
                       ? MemoryBuffer::getMemBufferCopy(
                             text::with_include_names(code.str(), with_slashes), path)
                       : MemoryBuffer::getMemBuffer(code, path));
  };
  add(program_file.str(), source.text);
  add(folder + "preamble.h", preamble);
  add(folder + "opencl-c-base.h", clwhy_opencl_c_base);
  add(folder + "opencl-c.h", clwhy_opencl_c);
  for (const Header& header : source.headers) add(header.path, header.contents);

  const size_t errors_before = errors.size();
  ErrorCollector collector(errors);
  clang::CompilerInstance compiler;
  compiler.createDiagnostics(&collector, false);
  std::vector<const char*> arguments;
  for (const std::string& word : words) arguments.push_back(word.c_str());
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments,
                                                 compiler.getDiagnostics()))
    return false;
  compiler.createDiagnostics(&collector, false);  // anew, with the arguments' settings
  if (!settings.predefined_macros) {
    compiler.getPreprocessorOpts().UsePredefines = false;
    compiler.getTargetOpts().OpenCLExtensionsAsWritten = {"-all"};
  }
  if (is_from_windows)
    compiler.createFileManager(llvm::makeIntrusiveRefCnt<WindowsNames>(files));
  else
    compiler.createFileManager(files);
  compiler.ExecuteAction(action);
  return errors.size() == errors_before;
}

}  // namespace clwhy::kernel
