#include "kernel/helper/reading.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManagerInternals.h>
#include <clang/Frontend/CompilerInstance.h>

#include <functional>

#include "kernel/helper/frontend.hpp"
#include "kernel/helper/macro_watcher.hpp"
#include "kernel/helper/units.hpp"

namespace clwhy::kernel {
namespace {

using OnParsed = std::function<void(const clang::ASTContext&)>;

class ParseAndCall final : public clang::ASTFrontendAction {
 public:
  ParseAndCall(const Source& source, Conditions& conditions, OptionUses& macros, OnParsed then)
      : source_(source), conditions_(conditions), macros_(macros), then_(std::move(then)) {}

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef) override {
    watch_macros(compiler.getPreprocessor(), source_, conditions_, macros_);
    return std::make_unique<clang::ASTConsumer>();
  }
  void ExecuteAction() override {
    ASTFrontendAction::ExecuteAction();
    then_(getCompilerInstance().getASTContext());
  }

 private:
  const Source& source_;
  Conditions& conditions_;
  OptionUses& macros_;
  OnParsed then_;
};

void list_definitions(const clang::DeclContext& scope,
                      std::vector<const clang::FunctionDecl*>& functions) {
  for (const clang::Decl* declaration : scope.decls()) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (function && function->doesThisDeclarationHaveABody()) functions.push_back(function);
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration))
      list_definitions(*llvm::cast<clang::DeclContext>(declaration), functions);
  }
}

bool is_in_body(const clang::FunctionDecl& function, clang::SourceLocation location) {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  const clang::CharSourceRange body =
      sources.getExpansionRange(function.getBody()->getSourceRange());
  return location.isValid() && body.isValid() &&
         sources.isPointWithin(location, body.getBegin(), body.getEnd());
}

std::string describe_error(const CompileError& error) {
  const std::string place = error.file == program_file ? "line " : error.file + ":";
  return "clang cannot read its source (" +
         (error.line ? place + std::to_string(error.line) + ": " : "") + error.message + ")";
}

class ProgramReader {
 public:
  ProgramReader(std::span<const Source> sources, const Assumption& assumption,
                FrontendSettings::BuiltIns built_ins)
      : sources_(sources), macros_(sources.size()) {
    settings_.built_ins = built_ins;
    for (const auto& [name, value] : assumption) {
      if (name == language_macro) {
        settings_.arguments.emplace_back(value == 300 ? "-cl-std=CL3.0" : "-cl-std=CL2.0");
        continue;
      }
      settings_.preamble += "#undef " + name + "\n";
      if (value) settings_.preamble += "#define " + name + " " + std::to_string(*value) + "\n";
    }
    read_next();
  }

  Reading reading;
  bool needs_all_built_ins = false;

 private:
  // Each source is read while clang still holds those before it.
  void read_next() {
    const size_t unit = units_.contexts.size();
    if (unit == sources_.size()) return describe_kernels();
    std::vector<CompileError> errors;
    ParseAndCall action(sources_[unit], reading.conditions, macros_[unit],
                        [&](const clang::ASTContext& context) {
                          add_unit(context, errors);
                          read_next();
                        });
    run_frontend(sources_[unit], action, settings_, errors);
    if (units_.contexts.size() == unit)
      reading.facts.failure =
          errors.empty() ? "clang cannot read its source" : describe_error(errors[0]);
  }

  void add_unit(const clang::ASTContext& context, const std::vector<CompileError>& errors) {
    units_.contexts.push_back(&context);
    std::vector<const clang::FunctionDecl*> functions;
    list_definitions(*context.getTranslationUnitDecl(), functions);
    for (const clang::FunctionDecl* function : functions) {
      if (function->isExternallyVisible() && !function->hasAttr<clang::OverloadableAttr>())
        units_.exported[function->getNameAsString()] = function;
      if (function->hasAttr<clang::OpenCLKernelAttr>()) kernels_.push_back(function);
    }
    for (const CompileError& error : errors) weigh_error(error, functions);
    add_files(context.getSourceManager());
  }

  // An error inside a function spoils that function alone.
  void weigh_error(const CompileError& error,
                   const std::vector<const clang::FunctionDecl*>& functions) {
    reading.has_errors = true;
    if (error.id == clang::diag::err_pp_hash_error) reading.is_ruled_out = true;
    if (error.id == clang::diag::err_opencl_implicit_function_decl ||
        error.id == clang::diag::warn_builtin_unknown) {
      const llvm::StringRef name =
          llvm::StringRef(error.message).split('\'').second.split('\'').first;
      const bool is_vendors =
          name.startswith("intel_") || name.startswith("amd_") || name.startswith("arm_");
      needs_all_built_ins |=
          is_vendors && llvm::StringRef(clwhy_opencl_c).contains((" " + name + "(").str());
      return;  // the call stays in the tree
    }
    const auto function = std::ranges::find_if(functions, [&](const clang::FunctionDecl* one) {
      return is_in_body(*one, error.location);
    });
    // After a missing header, clang reports no further errors.
    if (function != functions.end() && !(*function)->isInvalidDecl() &&
        error.id != clang::diag::err_pp_file_not_found) {
      units_.broken.try_emplace(*function, describe_error(error));
    } else if (reading.facts.failure.empty()) {
      reading.facts.failure = describe_error(error);
    }
  }

  void add_files(const clang::SourceManager& sources) {
    const auto unit = static_cast<uint32_t>(units_.contexts.size() - 1);
    for (unsigned i = 1; i < sources.local_sloc_entry_size(); i++) {
      const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(i);
      if (!entry.isFile()) continue;
      const auto start = clang::SourceLocation::getFromRawEncoding(entry.getOffset());
      const llvm::StringRef name = sources.getFilename(start);
      if (name.empty() || name.startswith(built_in_folder)) continue;
      if (name != program_file) reading.facts.headers.push_back(position_in(sources, start).header);
      if (!entry.getFile().hasLineDirectives()) continue;
      for (const auto& [file, directives] :
           const_cast<clang::SourceManager&>(sources).getLineTable()) {
        if (file != sources.getFileID(start)) continue;
        for (const clang::LineEntry& directive : directives) {
          const clang::SourceLocation at =
              start.getLocWithOffset(static_cast<int>(directive.FileOffset));
          Position from = position_in(sources, at);
          from = {unit, from.header, from.line + 1};
          reading.facts.line_directives.push_back(
              {from, directive.FilenameID < 0 ? "" : sources.getPresumedLoc(at).getFilename(),
               directive.LineNo});
        }
      }
    }
  }

  void describe_kernels() {
    if (!reading.facts.failure.empty() ||
        (needs_all_built_ins && settings_.built_ins != FrontendSettings::BuiltIns::all))
      return;
    for (const clang::FunctionDecl* function : kernels_) {
      Kernel& kernel = reading.facts.kernels[function->getNameAsString()];
      kernel = {units_.position(*function, function->getLocation()), true};
      for (const clang::ParmVarDecl* parameter : function->parameters())
        kernel.parameters.push_back(declared_parameter(units_, *parameter));
      std::set<std::string> names;
      for (const clang::FunctionDecl* run : find_uses(units_, *function, kernel))
        for (const auto& [location, name] : macros_[units_.position(*run, run->getLocation()).unit])
          if (!names.contains(name) && is_in_body(*run, location)) names.insert(name);
      kernel.macros.assign(names.begin(), names.end());
    }
  }

  std::span<const Source> sources_;
  FrontendSettings settings_;
  std::vector<OptionUses> macros_;
  Units units_;
  std::vector<const clang::FunctionDecl*> kernels_;
};

}  // namespace

Reading read_program(std::span<const Source> sources, const Assumption& assumption) {
  ProgramReader quick(sources, assumption, FrontendSettings::BuiltIns::standard);
  if (!quick.needs_all_built_ins) return std::move(quick.reading);
  return ProgramReader(sources, assumption, FrontendSettings::BuiltIns::all).reading;
}

}  // namespace clwhy::kernel
