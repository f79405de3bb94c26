#include "launch/generator.hpp"

#include <algorithm>

#include "launch/agreement.hpp"
#include "launch/expansion.hpp"
#include "launch/kernel_patterns.hpp"
#include "launch/probe.hpp"
#include "launch/vector_math.hpp"

namespace clwhy::detail {
namespace {

using Fields = std::map<std::string_view, std::string>;

// In one pass, so that the user's text is never taken for a field.
std::string fill_in(std::string_view pattern, const Fields& fields) {
  std::string text;
  for (std::size_t at = 0; (at = pattern.find('@')) != std::string_view::npos;) {
    const std::size_t end = pattern.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_", at + 1);
    text.append(pattern.substr(0, at)).append(fields.at(pattern.substr(at + 1, end - at - 1)));
    pattern.remove_prefix(end);
  }
  return text.append(pattern);
}

// The list as written, with `__global` before each pointer that names no address space, and
// `index_type` for size_t, which no kernel may take.
std::string declare_parameters(std::string_view list, const std::string& index_type) {
  Tokens tokens = tokenize(list);
  tokens.push_back({Token::Kind::punctuation, ","});
  std::string all;
  std::string one;
  bool pointer = false;
  bool placed = false;
  for (const Token& token : tokens) {
    pointer = pointer || token.is("*") || token.is("[");
    placed = placed || token.is("global") || token.is("__global") || token.is("constant") ||
             token.is("__constant");
    if (!token.is(",")) {
      one += (one.empty() || token.is("*") ? "" : " ") +
             (token.is("size_t") ? index_type : token.text);
      continue;
    }
    all += (all.empty() ? "" : ", ") + std::string(pointer && !placed ? "__global " : "") +
           std::exchange(one, {});
    pointer = placed = false;
  }
  return all;
}

bool compares_index(const Tokens& body) {
  const auto compares = [](const Token& token) { return precedence(token) == 7; };
  return std::adjacent_find(body.begin(), body.end(), [&](const auto& a, const auto& b) {
           return (a.is("i") && compares(b)) || (compares(a) && b.is("i"));
         }) != body.end();
}

bool is_light(const Tokens& body) {
  constexpr std::size_t most_tokens = 64;
  const auto costly = [](const Token& a, const Token& b) {
    const bool calls = a.is_identifier() && b.is("(") && !a.is_any({"if", "return", "fma", "mad"});
    return calls || a.text[0] == '/' || a.text[0] == '%';
  };
  return body.size() <= most_tokens &&
         std::adjacent_find(body.begin(), body.end(), costly) == body.end();
}

// A kernel cannot share its name with a function or a type.
std::string symbol_for(const std::string& name, const ElementCode& element) {
  const Tokens& preamble = element.preamble;
  const bool defined =
      std::adjacent_find(preamble.begin(), preamble.end(), [&](const auto& a, const auto& b) {
        return a.is(name) && b.is("(");
      }) != preamble.end();
  const bool reserved =
      name == "main" || name == "kernel" || kind_of_type(name) != Parameter::Kind::unknown;
  return defined || reserved || is_built_in(name) ? name + "_each" : name;
}

bool is_assigned(const Tokens& body, const std::string& name) {
  for (std::size_t at = 0; at + 4 < body.size(); ++at) {
    const Token& next = body[at + 4];
    if (is_element_at(body, at, name) && next.text.back() == '=' && precedence(next) == 0)
      return true;
  }
  return false;
}

// "reduction `norm`"
std::string label_of(const Blueprint& blueprint) {
  return (blueprint.fold ? "reduction `" : "element-wise kernel `") + blueprint.name + "`";
}

[[noreturn]] void refuse_element(const Blueprint& blueprint, const std::string& reason) {
  fail(CL_INVALID_VALUE, "cannot make " + label_of(blueprint), reason);
}

std::string argument_list(const Blueprint& blueprint) {
  const auto refuse = [&](const std::string& reason) { refuse_element(blueprint, reason); };
  const std::string& name = blueprint.name;
  const Tokens name_tokens = tokenize(name);
  if (name_tokens.size() != 1 || !name_tokens[0].is_identifier() || name_tokens[0].text != name)
    refuse("its name must be an identifier");
  std::string list;
  for (const Parameter& parameter : parse_parameters(tokenize(blueprint.parameters))) {
    if (parameter.name.empty()) refuse("each parameter needs a type and a name");
    if (parameter.name == "i") refuse("`i` is the element's index, and cannot be a parameter");
    if (parameter.kind == Parameter::Kind::local)
      refuse("it has no work-groups, so no local memory");
    list += (list.empty() ? "" : ", ") + parameter.name;
  }
  if (list.empty()) refuse("it needs parameters, such as \"float* y, const float* x\"");
  return list;
}

// Whether the code may see its launch. It is refused if it evidently does.
bool sees_launch(const Blueprint& blueprint, const ElementCode& element) {
  bool sees = false;
  for (const Tokens* code : {&element.preamble, &element.body}) {
    for (const Token& token : *code) {
      if (token.is_any({"get_global_id", "get_global_size", "get_global_offset",
                        "get_global_linear_id", "get_local_id", "get_local_size",
                        "get_local_linear_id", "get_group_id", "get_num_groups", "barrier"})) {
        refuse_element(blueprint,
                       "the library maps elements to work-items, so the body cannot use " +
                           token.text + "; the element's index is `i`");
      }
      sees = sees || may_see_launch(token.text);
    }
  }
  return sees;
}

// These two gain nothing from vectors, and get some wrong. Oclgrind, which claims to be every kind
// of device, converts a vector of truth values to 255 rather than 1; llvmpipe errs in selecting
// longs.
bool suits_vectors(const DeviceFacts& device) {
  const auto type = query<cl_device_type>(clGetDeviceInfo, device.id, CL_DEVICE_TYPE);
  return !device.llvmpipe && ((type & CL_DEVICE_TYPE_CPU) == 0 || (type & CL_DEVICE_TYPE_GPU) == 0);
}

// Makes the program of one element-wise kernel or reduction.
class Generator {
 public:
  Generator(std::shared_ptr<ContextState> context, const Blueprint& blueprint)
      : context_(std::move(context)),
        device_(context_->device),
        blueprint_(blueprint),
        options_(blueprint.options) {
    const std::string index_type = device_.index_type();
    const bool double_literals = device_.has_doubles && !contains(options_ + driver_settings(),
                                                                  "-cl-single-precision-constant");
    target_ = {index_type, double_literals, device_.cpu};
    fields_ = {{"PARAMETERS", declare_parameters(blueprint.parameters, index_type)},
               {"ARGUMENTS", argument_list(blueprint)},
               // A last line may end in a backslash.
               {"PREAMBLE", std::string(without_bom(blueprint.preamble)) + "\n"},
               {"BODY", std::string(without_bom(blueprint.body)) + "\n"},
               {"INDEX", index_type},
               {"LITERAL_SIZE", double_literals ? "8" : "4"},
               {"VECTOR_RESULT", "void"},
               {"VECTOR_TOTAL", ""},
               {"ACCESS", std::string(device_.cpu ? unaligned_access : aligned_access)},
               {"WHOLE_GROUP", device_.loops_over_items() ? std::string(whole_group_test) : "0"}};
    helpers_ = fields_["PREAMBLE"];
    if (blueprint.fold) add_fold(*blueprint.fold);
    macros_ = macro_names(tokenize(helpers_ + "\n" + fields_["BODY"]),
                          options_ + " " + driver_settings());
  }

  std::shared_ptr<KernelState> run() {
    std::optional<ElementCode> expanded =
        expand_element(*context_, helpers_, fields_["PARAMETERS"], fields_["BODY"], options_);
    const bool known = expanded.has_value();
    const ElementCode element =
        known ? std::move(*expanded)
              : ElementCode{tokenize(helpers_), {}, tokenize(fields_["BODY"])};
    const std::string symbol = fields_["NAME"] = symbol_for(blueprint_.name, element);
    fields_["FINISH"] = symbol + "_finish";
    ElementwiseFacts facts;
    facts.branches =
        !known || std::any_of(element.body.begin(), element.body.end(), [](const Token& t) {
          return t.is_any({"if", "?", "&&", "||"});
        });
    facts.compares_index = compares_index(element.body) || (!known && !macros_.empty());
    facts.light = is_light(element.body);
    facts.result_bytes = blueprint_.fold ? blueprint_.fold->bytes : 0;

    std::shared_ptr<ProgramState> program;
    facts.as_asked = known && sees_launch(blueprint_, element);
    if (known && !facts.as_asked) {
      program = build_vector(element, facts);
      if (!program) program = build("", {});
      program->facts[symbol].parameters = element.parameters;
      // Vector code is known to use no variable of the program's.
      if (program->primary->has_variables && !facts.vector) program = nullptr;
    }
    // A reduction has one way to run, so of the proof it needs only the parameters' types.
    if (!program && blueprint_.fold)
      program = build_program(context_, recipe(fill_in(fold_kernels, fields_)));
    if (!program) program = build_on_proof(symbol, facts);
    return make_kernel(program, element.body, std::move(facts));
  }

 private:
  void add_fold(const Fold& fold) {
    const std::string vector = "CLWHY_V(" + fold.type + ")";
    target_.fold_type = fold.type;
    fields_["VECTOR_RESULT"] = vector;
    fields_["VECTOR_TOTAL"] = ", const " + vector + " clwhy_total";
    fields_.insert({{"RESULT", fold.type},
                    {"RESULT_BYTES", std::to_string(fold.bytes)},
                    {"COMBINE", fold.combine + "\n"},
                    {"IDENTITY", fold.identity + "\n"},
                    {"LANES", std::to_string(usual_width(device_))},
                    {"GROUP", std::to_string(fold_group_limit(device_, fold.bytes))},
                    {"STRETCHES", device_.takes_stretches() ? "1" : "0"}});
    helpers_ += fill_in("\n@RESULT clwhy_combine(@RESULT a, @RESULT b) {\n@COMBINE\n;}\n", fields_);
  }

  std::shared_ptr<KernelState> make_kernel(const std::shared_ptr<ProgramState>& program,
                                           const Tokens& body, ElementwiseFacts facts) const {
    auto kernel = std::make_shared<KernelState>(program, fields_.at("NAME"));
    // A reduction also has its result's buffer and index.
    kernel->hidden = static_cast<std::size_t>(Hidden::count) + (blueprint_.fold ? 2 : 0);
    if (blueprint_.fold)
      kernel->finish = std::make_shared<KernelState>(program, fields_.at("FINISH"));
    for (KernelParameter& parameter : kernel->parameters) {
      if (parameter.kind != Parameter::Kind::buffer) continue;
      parameter.indexed = is_indexed(body, parameter.name);
      parameter.assigned = is_assigned(body, parameter.name);
      if (facts.vector && facts.vector->shared.count(parameter.name))
        parameter.shared_reach = facts.vector->shared.at(parameter.name);
    }
    kernel->elementwise = std::move(facts);
    kernel->set_hidden(Hidden::span, 1);
    return kernel;
  }

  Recipe recipe(const std::string& kernel) const {
    return {fill_in(generated_prologue, fields_) +
                fill_in(blueprint_.fold ? fold_functions : element_function, fields_) + kernel,
            options_, label_of(blueprint_)};
  }

  std::shared_ptr<ProgramState> build(const std::string& vector_code, Flavor flavor) const {
    const std::string kernel =
        blueprint_.fold ? fill_in(fold_kernels, fields_)
                        : fill_in(elementwise_head, fields_) + fill_in(chosen_elements, fields_);
    auto program = std::make_shared<ProgramState>(context_, recipe(vector_code + kernel));
    program->generated = true;
    program->primary_flavor = flavor;
    program->primary = program->build(flavor, Keep::on_disk);
    return program;
  }

  // For code that the library cannot read, as for a kernel of the user's own.
  std::shared_ptr<ProgramState> build_on_proof(const std::string& symbol,
                                               ElementwiseFacts& facts) const {
    auto plain = build_program(
        context_, recipe(fill_in(elementwise_head, fields_) + fill_in(plain_elements, fields_)));
    facts.as_asked = facts.as_asked || plain->has_blocks || !plain->facts[symbol].splittable();
    if (facts.as_asked) return plain;
    auto program = build("", {});
    program->facts = plain->facts;
    program->repeatable = plain->repeatable;
    return program;
  }

  // Whether the user's macros would change code that has been expanded already.
  bool is_touched_by_macros(const std::string& code) const {
    // CLWHY_V makes names that end in the width.
    const auto is_made = [](const std::string& macro) {
      return kind_of_type(macro) == Parameter::Kind::value || starts_with(macro, "vload") ||
             starts_with(macro, "vstore") || starts_with(macro, "convert_") ||
             starts_with(macro, "as_");
    };
    const Tokens tokens = tokenize(code);
    return std::any_of(macros_.begin(), macros_.end(), is_made) ||
           std::any_of(tokens.begin(), tokens.end(),
                       [&](const Token& t) { return macros_.count(t.text); });
  }

  // The flavors that a first launch may need are built now, since a build can wait for the device.
  std::shared_ptr<ProgramState> build_vector(const ElementCode& element, ElementwiseFacts& facts) {
    std::optional<VectorBody> vector =
        suits_vectors(device_) ? vectorize(element, target_) : std::nullopt;
    if (!vector) return nullptr;
    Fields fields = fields_;
    fields["VECTOR"] = vector->code;
    fields["SUPPORT"] = vector_support(vector->code);
    fields["PARAMETERS"] = "";  // They are still to be expanded.
    const bool loops = device_.cpu && !blueprint_.fold;
    const Flavor wide{loops ? any_block_length : 1, usual_width(device_)};
    if (is_touched_by_macros(fill_in(vector_function, fields)) ||
        !agrees_with_scalars(*context_, options_, *vector, wide.vector_width))
      return nullptr;
    fields["PARAMETERS"] = fields_["PARAMETERS"];
    try {
      const bool pinned = context_->tuning == Tuning::pinned && !blueprint_.fold;
      auto program = build(fill_in(vector_function, fields), pinned ? Flavor{} : wide);
      if (!device_.cpu) program->build({}, Keep::on_disk);
      facts.vector = std::move(vector);
      return program;
    } catch (const BuildError&) {
      // If the body itself is at fault, the scalar build says so in the user's own terms.
      return nullptr;
    }
  }

  std::shared_ptr<ContextState> context_;
  const DeviceFacts& device_;
  const Blueprint& blueprint_;
  std::string options_;
  VectorTarget target_;
  Fields fields_;
  std::string helpers_;  // What the body may call: the preamble, and a reduction's combination.
  Names macros_;
};

}  // namespace

std::shared_ptr<KernelState> generate_kernel(std::shared_ptr<ContextState> context,
                                             const Blueprint& blueprint) {
  return Generator(std::move(context), blueprint).run();
}

std::size_t fold_group_limit(const DeviceFacts& device, std::size_t bytes) {
  std::size_t items = device.takes_stretches() ? 1 : device.cpu ? 16 : 256;
  while (items > 1 && items * bytes > device.limits.local_memory / 2) items /= 2;
  return items;
}

}  // namespace clwhy::detail
