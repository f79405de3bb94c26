// Each group first combines its atomics in local memory, and then makes one for each element that
// it changed. That takes a small buffer which sees only integer atomics of one kind, whose results
// are not used: in any order, those leave the same values.
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

constexpr uint64_t most_combined_bytes = 16 << 10;

struct Combined {
  std::string operation;  // "add", "min" and so on
  uint64_t elements = 0;
  bool by_size = false;  // else the indexes are constants
};

std::optional<Combined> combinable(const Code& code, const ParmVarDecl* buffer) {
  const QualType element = buffer->getType()->getPointeeType();
  if (!element->isIntegerType() || code.ast.getTypeSize(element) != 32) return std::nullopt;
  Combined combined;
  for (const DeclRefExpr* reference : code.about(buffer).references) {
    const Stmt* above = code.parent(reference);
    const Expr* index = nullptr;
    if (const auto* sum = dyn_cast<BinaryOperator>(above); sum && sum->getOpcode() == BO_Add) {
      index = variable_in(sum->getLHS()) == buffer ? sum->getRHS() : sum->getLHS();
      above = code.parent(sum);
    } else if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(above)) {
      const auto* address = dyn_cast<UnaryOperator>(code.parent(subscript));
      if (!address || address->getOpcode() != UO_AddrOf) return std::nullopt;
      index = subscript->getIdx();
      above = code.parent(address);
    }
    const auto* call = dyn_cast<CallExpr>(above);
    if (!call || !is_atomic(call) || !code.is_statement(call)) return std::nullopt;
    std::string operation = StringRef(built_in_name(call)).split('_').second.str();
    if (operation == "inc" || operation == "dec" || operation == "sub") operation = "add";
    if (!llvm::is_contained(
            std::initializer_list<StringRef>{"add", "min", "max", "and", "or", "xor"}, operation) ||
        (!combined.operation.empty() && combined.operation != operation))
      return std::nullopt;
    combined.operation = operation;
    const int64_t place = index ? code.constant(index).value_or(-1) : 0;
    combined.by_size |= place < 0;
    combined.elements = std::max<uint64_t>(combined.elements, std::max<int64_t>(place, 0) + 1);
  }
  return combined.operation.empty() ? std::nullopt : std::optional(combined);
}

// What the operation leaves as it is.
std::string neutral_value(const std::string& operation, bool is_signed) {
  if (operation == "min") return is_signed ? "INT_MAX" : "UINT_MAX";
  if (operation == "max" && is_signed) return "INT_MIN";
  return operation != "and" ? "0" : is_signed ? "-1" : "UINT_MAX";
}

// A work-item that reads what others have published would see their atomics too late.
void refuse_signalling(const Code& code) {
  for (const CallExpr* call : all_of_type<CallExpr>(code.body))
    if (is_atomic(call) ? !code.is_statement(call)
                        : code.effects_of(call).synchronizes && built_in_name(call) != "barrier")
      throw Refusal("its work-items may signal to each other");
  if (code.hides_pointers) throw Refusal("it keeps pointers where they cannot be followed");
}

// PoCL transforms the loops of a kernel that has a barrier, and may then get those of no turn
// wrong. So their lengths must stay as they were when the outputs were compared.
void require_same_loops(Work& work) {
  const std::vector<Launch::Argument>& given = work.request.launches[0].arguments;
  for (const ParmVarDecl* parameter : work.code.function.parameters()) {
    const uint32_t index = parameter->getFunctionScopeIndex();
    const auto is_it = [&](const Expr* part) { return variable_in(part) == parameter; };
    const auto steers = [&](const Stmt* loop) {
      return is_loop(loop) && llvm::any_of(loop->children(), [&](const Stmt* part) {
               return part != body_of(loop) &&
                      llvm::any_of(all_of_type<Expr>(part),
                                   [&](const Expr* it) { return work.code.depends_on(it, is_it); });
             });
    };
    if (parameter->getType()->isIntegerType() && index < given.size() &&
        llvm::any_of(all_of_type<Stmt>(work.code.body), steers))
      work.require({Condition::Kind::argument_is,
                    {index},
                    given[index].value,
                    cat("`", parameter->getNameAsString(), "` has its recorded value")});
  }
}

std::string combine_atomics(Work& work, const RewriteStep&) {
  const Code& code = work.code;
  const std::string line = "\n" + work.text.body_margin;
  const std::string item = work.new_name("item"), items = work.new_name("items"),
                    at = work.new_name("at");
  std::string declarations, clearing, adding;
  std::vector<std::string> names;
  uint64_t bytes = 0;
  for (const ParmVarDecl* buffer : code.function.parameters()) {
    auto combined = work.facts_of(buffer).kind == Parameter::Kind::buffer ? combinable(code, buffer)
                                                                          : std::nullopt;
    if (!combined) continue;
    const uint32_t index = buffer->getFunctionScopeIndex();
    const std::string name = buffer->getNameAsString();
    for (const Launch& launch : work.request.launches)
      if (combined->by_size)
        combined->elements =
            std::max(combined->elements, (launch.arguments.at(index).size + 3) / 4);
    if (combined->elements > (most_combined_bytes - bytes) / 4) continue;
    bytes += 4 * combined->elements;
    if (combined->by_size)
      work.require({Condition::Kind::bytes_at_most,
                    {index},
                    4 * combined->elements,
                    cat("`", name, "` has at most ", combined->elements, " elements")});
    work.require_separate(buffer);
    const std::string copy = work.new_name(name + "_in_group");
    for (const DeclRefExpr* reference : code.about(buffer).references)
      work.edits.replace(work.text.span(reference), copy);
    const QualType element = buffer->getType()->getPointeeType();
    const std::string neutral = neutral_value(combined->operation, element->isSignedIntegerType());
    const std::string each =
        cat(line, "for (uint ", at, " = ", item, "; ", at, " < ", combined->elements, "; ", at,
            " += ", items, ")", line, work.text.level);
    const std::string own = cat(copy, "[", at, "]");
    declarations += cat(line, "__local ", work.text.type_name(element), " ", copy, "[",
                        combined->elements, "];");
    clearing += cat(each, own, " = ", neutral, ";");
    adding += cat(each, "if (", own, " != ", neutral, ") atomic_", combined->operation, "(&", name,
                  "[", at, "], ", own, ");");
    names.push_back(name);
  }
  if (names.empty()) throw Refusal("");
  refuse_signalling(code);
  if (work.request.is_for_cpu) require_same_loops(work);
  work.refuse_conditionals(code.body);

  std::string position = "get_local_id(0)", size = "get_local_size(0)";
  for (uint32_t d = 1; d < work.range().dimensions; d++) {
    position += cat(" + ", size, " * get_local_id(", d, ")");
    size += cat(" * get_local_size(", d, ")");
  }
  const std::string barrier = line + "barrier(CLK_LOCAL_MEM_FENCE);";
  work.edits.insert(work.text.first_line,
                    cat(declarations, line, "const uint ", item, " = ", position, ";", line,
                        "const uint ", items, " = ", size, ";", clearing, barrier));
  // Every work-item must reach the last barrier.
  const std::string label = work.new_name("combine");
  for (const ReturnStmt* exit : all_of_type<ReturnStmt>(code.body))
    work.edits.replace(work.text.span(exit->getSourceRange()), "goto " + label);
  const size_t brace = work.text.span(code.body->getEndLoc()).begin;
  const bool has_own_line = work.text.starts_line(brace);
  work.edits.insert(has_own_line ? work.text.all.rfind('\n', brace) : brace,
                    cat(returns(code.body) ? cat("\n", label, ":") : "", barrier, adding,
                        has_own_line ? "" : "\n"));
  return cat("combine each group's atomics on ", listed(names, "and"), " in local memory");
}

}  // namespace

const Rewrite group_atomics{
    .name = "atomics", .title = "atomics combined in each group", .apply = combine_atomics};

}  // namespace clwhy::kernel::rewrite
