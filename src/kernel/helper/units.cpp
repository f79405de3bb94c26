#include "kernel/helper/units.hpp"

#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>

#include "kernel/helper/frontend.hpp"

namespace clwhy::kernel {
namespace {

std::string scalar_name(const clang::ASTContext& context, clang::QualType type) {
  if (type->isBooleanType()) return "";
  const uint64_t bits = context.getTypeSize(type);
  if (type->isRealFloatingType()) return bits == 16 ? "half" : bits == 32 ? "float" : "double";
  const std::string name = bits == 8 ? "char" : bits == 16 ? "short" : bits == 32 ? "int" : "long";
  return type->isUnsignedIntegerOrEnumerationType() ? "u" + name : name;
}

std::string declared_name(const clang::ASTContext& context, clang::QualType type) {
  if (const auto* alias = type->getAs<clang::TypedefType>())
    return alias->getDecl()->getName().str();
  if (type->isBuiltinType() && type->isArithmeticType() && !type->isBooleanType())
    return scalar_name(context, type);
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  const std::string name = type.getUnqualifiedType().getAsString(policy);
  return type->isImageType() ? name.substr(name.find("image")) : name;
}

// `fields_left` keeps structs of structs of structs from making the answer huge.
Type describe_type(const clang::ASTContext& context, clang::QualType declared, int& fields_left) {
  Type type{Type::Kind::other, declared_name(context, declared)};
  if (declared->isIncompleteType() || declared->isOpenCLSpecificType() ||
      declared->isDependentType())
    return type;
  type.size = context.getTypeSizeInChars(declared).getQuantity();
  type.alignment = context.getTypeAlignInChars(declared).getQuantity();
  clang::QualType element = context.getBaseElementType(declared);
  if (const auto* atomic = element->getAs<clang::AtomicType>()) element = atomic->getValueType();
  const auto* vector = element->getAs<clang::VectorType>();
  if (vector) element = vector->getElementType();
  if (element->isPointerType()) {
    type.kind = Type::Kind::pointer;
  } else if (element->isIntegralOrEnumerationType() || element->isRealFloatingType()) {
    type.kind = element->isRealFloatingType() ? Type::Kind::floating : Type::Kind::integer;
    if (!declared->isArrayType())
      type.number =
          scalar_name(context, element) + (vector ? std::to_string(vector->getNumElements()) : "");
  } else if (const clang::RecordDecl* record = element->getAsRecordDecl()) {
    type.kind = Type::Kind::record;
    const clang::ASTRecordLayout& layout = context.getASTRecordLayout(record);
    for (const clang::FieldDecl* field : record->fields())
      if (fields_left-- > 0)
        type.fields.push_back({field->getName().str(),
                               layout.getFieldOffset(field->getFieldIndex()) / 8,
                               describe_type(context, field->getType(), fields_left)});
  }
  return type;
}

}  // namespace

bool contains_pointer(clang::QualType type) {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  const clang::RecordDecl* record = element->getAsRecordDecl();
  return element->isPointerType() ||
         (record && llvm::any_of(record->fields(), [](const clang::FieldDecl* field) {
            return contains_pointer(field->getType());
          }));
}

Position position_in(const clang::SourceManager& sources, clang::SourceLocation location) {
  const clang::PresumedLoc place = sources.getPresumedLoc(sources.getFileLoc(location), false);
  if (place.isInvalid()) return {};
  const llvm::StringRef file = place.getFilename();
  return {0, file == program_file ? "" : file.str(), place.getLine(), place.getColumn()};
}

Position Units::position(const clang::Decl& within, clang::SourceLocation location) const {
  const clang::ASTContext& context = within.getASTContext();
  Position position = position_in(context.getSourceManager(), location);
  position.unit = std::ranges::find(contexts, &context) - contexts.begin();
  return position;
}

const clang::FunctionDecl* Units::definition(const clang::FunctionDecl& function) const {
  if (const clang::FunctionDecl* own = function.getDefinition()) return own;
  if (function.isImplicit()) return nullptr;
  const auto found = exported.find(function.getNameAsString());
  return found == exported.end() || found->second->getNumParams() != function.getNumParams()
             ? nullptr
             : found->second;
}

Parameter declared_parameter(const Units& units, const clang::ParmVarDecl& declaration) {
  using Kind = Parameter::Kind;
  Parameter parameter{.name = declaration.getName().str(),
                      .position = units.position(declaration, declaration.getLocation())};
  clang::QualType type = declaration.getType();
  if (type->isPointerType()) {
    type = type->getPointeeType();
    parameter.kind =
        type.getAddressSpace() == clang::LangAS::opencl_local ? Kind::local : Kind::buffer;
    parameter.is_constant = type.getAddressSpace() == clang::LangAS::opencl_constant;
    parameter.writable = !parameter.is_constant && !type.isConstant(declaration.getASTContext());
  } else if (type->isImageType()) {
    parameter.kind = Kind::image;
    type = type.getCanonicalType();
    const std::string name = type.getAsString();
    parameter.readable = name.find("write_only") == std::string::npos;
    parameter.writable = name.find("read_only") == std::string::npos;
  } else if (const auto* pipe = type->getAs<clang::PipeType>()) {
    parameter.kind = Kind::pipe;
    parameter.readable = pipe->isReadOnly();
    parameter.writable = !pipe->isReadOnly();
    type = pipe->getElementType();
  } else {
    parameter.kind = type->isSamplerT() ? Kind::sampler
                     : type->isQueueT() ? Kind::queue
                                        : Kind::value;
  }
  if ((type->isArithmeticType() && parameter.kind == Kind::value) || type->isImageType())
    parameter.roles = roles_of(units, declaration);
  int fields_left = 500;
  parameter.type = describe_type(declaration.getASTContext(), type, fields_left);
  return parameter;
}

}  // namespace clwhy::kernel
