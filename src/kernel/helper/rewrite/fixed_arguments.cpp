// Integer arguments that every recorded launch gives one value become build options. Without those
// options, the new source still takes any value. Floats stay, since folding them may round
// otherwise.
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {
namespace {

std::string fix_arguments(Work& work, const RewriteStep&) {
  const Code& code = work.code;
  std::vector<std::string> names;
  std::string lines;
  const std::vector<Launch::Argument>& given = work.request.launches[0].arguments;
  for (uint32_t i = 0; i < std::min<size_t>(given.size(), code.function.getNumParams()); i++) {
    const clang::ParmVarDecl* parameter = code.function.getParamDecl(i);
    const clang::QualType type = parameter->getType();
    if (!type->isBuiltinType() || !type->isIntegerType() ||
        code.about(parameter).references.empty())
      continue;
    const std::string name = parameter->getNameAsString();
    const llvm::APSInt number(llvm::APInt(code.ast.getTypeSize(type), given[i].value),
                              type->isUnsignedIntegerType());
    if (number.getMinSignedBits() > 32 || (number.isUnsigned() && number.isSignBitSet())) continue;
    const Condition same{Condition::Kind::argument_is,
                         {i},
                         given[i].value,
                         cat("`", name, "` is ", number.getExtValue())};
    const auto declaration = work.text.find(parameter->getSourceRange());
    const size_t qualifier =
        declaration ? work.text.of(*declaration).find("const ") : std::string::npos;
    if (!work.always_holds(same) || (type.isConstQualified() && qualifier == std::string::npos))
      continue;
    if (type.isConstQualified())
      work.edits.replace(
          {declaration->begin + qualifier, declaration->begin + qualifier + strlen("const ")}, "");
    work.require(same);
    const std::string macro = work.new_name(cat("FIXED_", llvm::StringRef(name).upper()));
    lines += cat("\n#ifdef ", macro, "\n", work.text.body_margin, name, " = ", macro, ";\n#endif");
    work.result.options.push_back(cat("-D", macro, "=", number.getExtValue()));
    names.push_back(name);
  }
  if (names.empty()) throw Refusal("");
  work.edits.insert(work.text.first_line,
                    lines + (work.text.all[work.text.first_line] == '\n' ? "" : "\n"));
  return cat("fix ", listed(names, "and"), " at build time");
}

}  // namespace

const Rewrite fixed_arguments{
    .name = "constants", .title = "constant arguments", .apply = fix_arguments};

}  // namespace clwhy::kernel::rewrite
