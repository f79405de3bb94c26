#include "kernel/helper/check/parse.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>

#include "kernel/helper/check/splice.hpp"
#include "kernel/helper/frontend.hpp"

namespace clwhy::kernel::check {
namespace {

// Hands a program that parsed without an error to a function.
class WhenParsed final : public clang::ASTFrontendAction {
 public:
  using Use = std::function<void(const clang::ASTContext&)>;
  explicit WhenParsed(Use use) : use_(std::move(use)) {}

 private:
  struct Consumer final : clang::ASTConsumer {
    explicit Consumer(const Use& use) : use(use) {}
    void HandleTranslationUnit(clang::ASTContext& ast) override { use(ast); }
    const Use& use;
  };
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return std::make_unique<Consumer>(use_);
  }

  Use use_;
};

const clang::FunctionDecl& find_kernel(const clang::ASTContext& ast, const std::string& name) {
  for (const clang::Decl* declaration : ast.getTranslationUnitDecl()->decls())
    if (const auto* function = clang::dyn_cast<clang::FunctionDecl>(declaration);
        function && function->getName() == name && function->hasAttr<clang::OpenCLKernelAttr>() &&
        function->doesThisDeclarationHaveABody())
      return *function;
  throw Refusal("clang does not find it in its program's source");
}

// The expanded text, in the language that the driver will read it in.
Source as_the_driver_reads(const Source& source, const std::string& text, const Macros& macros,
                           FrontendSettings& settings) {
  const auto value_of = [&](const std::string& name) {
    return macros.contains(name) ? macros.at(name) : std::nullopt;
  };
  Source expanded{.text = text, .device = source.device};
  for (const std::string& option : split_options(source.options))
    if (option.starts_with("-cl-")) expanded.options += option + " ";
  if (llvm::StringRef(expanded.options).contains_insensitive("CLC++"))
    throw Refusal("it is written in C++ for OpenCL");
  const std::string version = value_of("__OPENCL_C_VERSION__").value_or("120");
  if (version.size() == 3) expanded.options += concat("-cl-std=CL", version[0], ".", version[1]);
  if (version >= "300" && !value_of("__opencl_c_generic_address_space"))
    settings.arguments.emplace_back(
        "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue");
  if (!value_of("cl_khr_fp64") && !value_of("cl_amd_fp64") && !value_of("__opencl_c_fp64"))
    settings.arguments.emplace_back("-cl-ext=-cl_khr_fp64,-__opencl_c_fp64");
  // For the constraints of inline PTX.
  if (value_of("__NV_CL_C_VERSION") && text.find(" asm ") + 1 + text.find(" __asm") + 1)
    settings.arguments.insert(settings.arguments.end(),
                              {"-triple", "nvptx64-nvidia-nvcl", "-cl-ext=+all"});
  return expanded;
}

}  // namespace

void parse_kernel(const Source& source, const std::vector<Source>& linked, const Macros& macros,
                  const std::string& name, Expansion& expansion, const UseKernel& use) {
  expansion.add(source, macros);
  for (const Source& other : linked) expansion.add(other, macros);
  FrontendSettings settings;
  const Source expanded = as_the_driver_reads(source, expansion.text(), macros, settings);
  std::string obstacle;
  for (const auto built_ins :
       {FrontendSettings::BuiltIns::standard, FrontendSettings::BuiltIns::all}) {
    settings.built_ins = built_ins;
    obstacle.clear();
    std::vector<CompileError> errors;
    // Nothing may be thrown through clang.
    WhenParsed action([&](const clang::ASTContext& ast) {
      if (!errors.empty()) {
        const size_t offset = ast.getSourceManager().getFileOffset(errors[0].location);
        obstacle = concat("clang stops at line ", expansion.place_of(offset).line, ": ",
                          errors[0].message);
        return;
      }
      try {
        use(ast, find_kernel(ast, name));
      } catch (const Refusal& refusal) {
        obstacle = refusal.what();
      }
    });
    if (run_frontend(expanded, action, settings, errors)) break;
    if (obstacle.empty()) obstacle = "clang cannot read it";
  }
  if (!obstacle.empty()) throw Refusal(obstacle);
}

std::string require_assumptions(const Expansion& expansion) {
  std::string text;
  for (const std::string& name : expansion.assumed())
    text += concat("#ifdef ", name, "\n#error the driver defines ", name, "\n#endif\n");
  return text;
}

}  // namespace clwhy::kernel::check
