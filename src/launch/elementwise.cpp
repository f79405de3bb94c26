// Makes a kernel from the code for one element.

#include <algorithm>

#include "launch/agreement.hpp"
#include "launch/automatic.hpp"
#include "launch/expansion.hpp"
#include "launch/probe.hpp"
#include "launch/vector_math.hpp"

namespace clwhy {
namespace detail {
namespace {

// Fusing a multiplication with an addition changes results, and compilers do it in some variants
// only.
constexpr std::string_view elementwise_prologue = R"(#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF
#line 1 "preamble"
@PREAMBLE
#line 1 "parameters"
void clwhy_element(@PARAMETERS, const size_t i) {
#line 1 "body"
@BODY
;}
#line 1 "generated"
)";

constexpr std::string_view elementwise_head =
    "__kernel void @NAME(@PARAMETERS, const @INDEX clwhy_first, const @INDEX clwhy_end, "
    "const @INDEX clwhy_span) {\n";

// For a launch exactly as asked.
constexpr std::string_view plain_elements = "  clwhy_element(@ARGUMENTS, get_global_id(0));\n}\n";

constexpr std::string_view vector_function = R"(#ifdef CLWHY_WIDTH
@SUPPORT
@ACCESS
#define CLWHY_STORE_WHERE(type, p, value, mask)                           \
  if (all(mask)) {                                                        \
    CLWHY_STORE(type, p, value);                                          \
  } else if (any(mask)) {                                                 \
    type clwhy_values[CLWHY_WIDTH];                                       \
    int clwhy_wanted[CLWHY_WIDTH];                                        \
    CLWHY_V(vstore)(value, 0, clwhy_values);                              \
    CLWHY_V(vstore)(mask, 0, clwhy_wanted);                               \
    for (int clwhy_lane = 0; clwhy_lane < CLWHY_WIDTH; ++clwhy_lane)      \
      if (clwhy_wanted[clwhy_lane]) p[i + clwhy_lane] = clwhy_values[clwhy_lane]; \
  }
// The build fails if a literal has another type than the vector code gives it.
typedef char clwhy_check[sizeof(0.5) == @LITERAL_SIZE ? 1 : -1];
#define CLWHY_LANES_2 0, 1
#define CLWHY_LANES_4 CLWHY_LANES_2, 2, 3
#define CLWHY_LANES_8 CLWHY_LANES_4, 4, 5, 6, 7
#define CLWHY_LANES_16 CLWHY_LANES_8, 8, 9, 10, 11, 12, 13, 14, 15
void clwhy_vector(@PARAMETERS, const size_t i) {
@VECTOR}
#endif
)";

constexpr std::string_view chosen_elements = R"(#ifdef CLWHY_LOOP
  size_t i = clwhy_first + get_global_id(0) * clwhy_span;
  const size_t clwhy_stop = i + clwhy_span < clwhy_end ? i + clwhy_span : clwhy_end;
#ifdef CLWHY_WIDTH
  for (; i + CLWHY_WIDTH <= clwhy_stop; i += CLWHY_WIDTH) clwhy_vector(@ARGUMENTS, i);
#endif
  for (; i < clwhy_stop; ++i) clwhy_element(@ARGUMENTS, i);
#elif defined(CLWHY_WIDTH)
  size_t i = clwhy_first + get_global_id(0) * CLWHY_WIDTH;
  if (i + CLWHY_WIDTH <= clwhy_end) {
    clwhy_vector(@ARGUMENTS, i);
  } else {
    for (; i < clwhy_end; ++i) clwhy_element(@ARGUMENTS, i);
  }
#else
  const size_t i = clwhy_first + get_global_id(0);
  if (@WHOLE_GROUP) {
    clwhy_element(@ARGUMENTS, i);
  } else if (i < clwhy_end) {
    clwhy_element(@ARGUMENTS, i);
  }
#endif
}
)";

// A CPU loads unaligned vectors at full speed. A GPU must be told that they are aligned.
constexpr std::string_view unaligned_access =
    R"(#define CLWHY_LOAD(type, p) CLWHY_V(vload)(0, p + i)
#if defined(__clang__) && !defined(__SPIR__)
// PoCL cuts a vstore into pieces of 16 bytes.
#define CLWHY_STORE(type, p, value) \
  { typedef CLWHY_V(type) __attribute__((aligned(1))) clwhy_loose; *(__global clwhy_loose*)(p + i) = value; }
#else
#define CLWHY_STORE(type, p, value) CLWHY_V(vstore)(value, 0, p + i)
#endif)";
constexpr std::string_view aligned_access =
    R"(#define CLWHY_LOAD(type, p) (*(__global const CLWHY_V(type)*)(p + i))
#define CLWHY_STORE(type, p, value) (*(__global CLWHY_V(type)*)(p + i) = value))";

// The same for all of a group, so that a CPU's compiler can drop the bounds check from its loop.
constexpr std::string_view whole_group_test =
    "clwhy_first + (get_group_id(0) + 1) * get_local_size(0) <= clwhy_end";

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
    const bool calls =
        a.is_identifier() && b.is("(") && !a.is("if") && !a.is("fma") && !a.is("mad");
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

bool is_indexed(const Tokens& body, const std::string& name) {
  for (std::size_t at = 0; at + 3 < body.size(); ++at) {
    const bool member = at > 0 && (body[at - 1].is(".") || body[at - 1].is("->"));
    if (!member && body[at].is(name) && body[at + 1].is("[") && body[at + 2].is("i") &&
        body[at + 3].is("]"))
      return true;
  }
  return false;
}

[[noreturn]] void refuse_element(const std::string& name, const std::string& reason) {
  fail(CL_INVALID_VALUE, "cannot make element-wise kernel `" + name + "`", reason);
}

std::string argument_list(const std::string& name, std::string_view parameters) {
  const auto refuse = [&](const std::string& reason) { refuse_element(name, reason); };
  const Tokens name_tokens = tokenize(name);
  if (name_tokens.size() != 1 || !name_tokens[0].is_identifier() || name_tokens[0].text != name)
    refuse("its name must be an identifier");
  std::string list;
  for (const Parameter& parameter : parse_parameters(tokenize(parameters))) {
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
bool sees_launch(const std::string& name, const ElementCode& element) {
  bool sees = false;
  for (const Tokens* code : {&element.preamble, &element.body}) {
    for (const Token& token : *code) {
      if (token.is_any({"get_global_id", "get_global_size", "get_global_offset",
                        "get_global_linear_id", "get_local_id", "get_local_size",
                        "get_local_linear_id", "get_group_id", "get_num_groups", "barrier"})) {
        refuse_element(name, "the library maps elements to work-items, so the body cannot use " +
                                 token.text + "; the element's index is `i`");
      }
      sees = sees || may_see_launch(token.text);
    }
  }
  return sees;
}

bool overlap(const Argument& a, const Argument& b) {
  if (!a.memory || !b.memory || a.memory->root().handle.get() != b.memory->root().handle.get())
    return false;
  return a.memory->origin < b.memory->origin + b.memory_bytes &&
         b.memory->origin < a.memory->origin + a.memory_bytes;
}

bool writes_through_an_alias(const KernelState& kernel) {
  for (std::size_t a = 0; a < kernel.visible_count(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const bool written = !kernel.parameters[a].read_only || !kernel.parameters[b].read_only;
      if (written && overlap(kernel.arguments[a], kernel.arguments[b])) return true;
    }
  }
  return false;
}

// Oclgrind claims to be every kind of device. It gains nothing from vectors, and converts a vector
// of truth values to 255 rather than 1.
bool is_simulator(const DeviceFacts& device) {
  const auto type = query<cl_device_type>(clGetDeviceInfo, device.id, CL_DEVICE_TYPE);
  return (type & CL_DEVICE_TYPE_CPU) != 0 && (type & CL_DEVICE_TYPE_GPU) != 0;
}

// Makes the program of one element-wise kernel.
class Generator {
 public:
  Generator(std::shared_ptr<ContextState> context, const std::string& name,
            std::string_view parameters, std::string_view body, std::string_view preamble,
            std::string_view options)
      : context_(std::move(context)), device_(context_->device), name_(name), options_(options) {
    const std::string index_type = device_.limits.address_bits > 32 ? "ulong" : "uint";
    const bool double_literals = device_.has_doubles && !contains(options_ + driver_settings(),
                                                                  "-cl-single-precision-constant");
    target_ = {index_type, double_literals, device_.cpu};
    fields_ = {{"PARAMETERS", declare_parameters(parameters, index_type)},
               {"ARGUMENTS", argument_list(name, parameters)},
               // A last line may end in a backslash.
               {"PREAMBLE", std::string(without_bom(preamble)) + "\n"},
               {"BODY", std::string(without_bom(body)) + "\n"},
               {"INDEX", index_type},
               {"LITERAL_SIZE", double_literals ? "8" : "4"},
               {"ACCESS", std::string(device_.cpu ? unaligned_access : aligned_access)},
               {"WHOLE_GROUP", device_.loops_over_items() ? std::string(whole_group_test) : "0"}};
    macros_ = macro_names(tokenize(fields_["PREAMBLE"] + "\n" + fields_["BODY"]),
                          options_ + " " + driver_settings());
  }

  std::shared_ptr<KernelState> run() {
    std::optional<ElementCode> expanded = expand_element(
        *context_, fields_["PREAMBLE"], fields_["PARAMETERS"], fields_["BODY"], options_);
    const bool known = expanded.has_value();
    const ElementCode element =
        known ? std::move(*expanded)
              : ElementCode{tokenize(fields_["PREAMBLE"]), {}, tokenize(fields_["BODY"])};
    const std::string symbol = fields_["NAME"] = symbol_for(name_, element);
    ElementwiseFacts facts;
    facts.branches =
        !known || std::any_of(element.body.begin(), element.body.end(), [](const Token& t) {
          return t.is_any({"if", "?", "&&", "||"});
        });
    facts.compares_index = compares_index(element.body) || (!known && !macros_.empty());
    facts.light = is_light(element.body);

    std::shared_ptr<ProgramState> program;
    facts.as_asked = known && sees_launch(name_, element);
    if (known && !facts.as_asked) {
      program = build_vector(element, facts);
      if (!program) program = build("", {});
      program->facts[symbol].parameters = element.parameters;
    }
    // Vector code is known to use no variable of the program's.
    if (!program || (program->primary->has_variables && !facts.vector))
      program = build_on_proof(symbol, facts);

    auto kernel = std::make_shared<KernelState>(std::move(program), symbol);
    kernel->elementwise = std::move(facts);
    kernel->set_hidden(Hidden::span, 1);
    for (KernelParameter& parameter : kernel->parameters) {
      parameter.indexed =
          parameter.kind == Parameter::Kind::buffer && is_indexed(element.body, parameter.name);
    }
    return kernel;
  }

 private:
  Recipe recipe(const std::string& kernel) const {
    return {fill_in(elementwise_prologue, fields_) + kernel, options_,
            "element-wise kernel `" + name_ + "`"};
  }

  std::shared_ptr<ProgramState> build(const std::string& vector_code, Flavor flavor) const {
    auto program = std::make_shared<ProgramState>(
        context_, recipe(vector_code + fill_in(elementwise_head, fields_) +
                         fill_in(chosen_elements, fields_)));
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
        is_simulator(device_) ? std::nullopt : vectorize(element, target_);
    if (!vector) return nullptr;
    Fields fields = fields_;
    fields["VECTOR"] = vector->code;
    fields["SUPPORT"] = vector_support(vector->code);
    fields["PARAMETERS"] = "";  // They are still to be expanded.
    const Flavor wide = device_.cpu ? Flavor{any_block_length, 16} : Flavor{1, 4};
    if (is_touched_by_macros(fill_in(vector_function, fields)) ||
        !agrees_with_scalars(*context_, options_, *vector, wide.vector_width))
      return nullptr;
    fields["PARAMETERS"] = fields_["PARAMETERS"];
    try {
      const bool pinned = context_->tuning == Tuning::pinned;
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
  std::string name_;
  std::string options_;
  VectorTarget target_;
  Fields fields_;
  Names macros_;
};

}  // namespace

bool prepare_elementwise(const Request& request) {
  KernelState& kernel = request.kernel;
  if (request.work.dimensions() != 1)
    refuse_launch(request, CL_INVALID_WORK_DIMENSION, "an element-wise kernel has one dimension");
  const std::size_t first = request.work.offset()[0];
  const std::size_t end = first + request.work.sizes()[0];
  const std::size_t visible = kernel.visible_count();
  if (!kernel.elementwise) return true;
  const ElementwiseFacts& facts = *kernel.elementwise;
  bool all_present = true;
  for (std::size_t index = 0; index < visible; ++index) {
    const KernelParameter& parameter = kernel.parameters[index];
    const Argument& argument = kernel.arguments[index];
    const std::size_t element =
        parameter.scalar.size ? parameter.scalar.size * parameter.lanes : argument.element_bytes;
    if (!parameter.indexed || element == 0 || argument.memory_bytes / element >= end) continue;
    // The body may well keep within it, but the vector code loads every element.
    all_present = false;
    if (facts.compares_index || (!argument.memory && facts.branches)) continue;
    refuse_launch(request, CL_INVALID_VALUE,
                  kernel.describe(index) + " has " +
                      counted(argument.memory_bytes / element, "element") + ", and the body uses " +
                      parameter.name + "[i] up to i = " + std::to_string(end - 1));
  }
  if (kernel.context().device.limits.address_bits <= 32 && end > UINT32_MAX - (1 << 28)) {
    refuse_launch(request, CL_INVALID_GLOBAL_WORK_SIZE,
                  "it does not fit the device's 32-bit size_t");
  }
  kernel.set_hidden(Hidden::first, first);
  kernel.set_hidden(Hidden::end, end);
  if (!facts.vector) return true;
  if (!all_present || (!kernel.context().device.cpu && first % 16 != 0)) return false;
  return facts.vector->tolerates_aliases || !writes_through_an_alias(kernel);
}

}  // namespace detail

Elementwise Context::elementwise(const std::string& name, std::string_view parameters,
                                 std::string_view body, std::string_view preamble,
                                 std::string_view options) const {
  return detail::Internals::make<Elementwise>(
      detail::Generator(detail::Internals::share(*this), name, parameters, body, preamble, options)
          .run());
}

const std::string& Elementwise::source() const {
  return detail::state_of(*this).program->recipe.source;
}

bool Elementwise::vectorized() const { return detail::state_of(*this).vectorized(); }

}  // namespace clwhy
