// Makes a kernel from the code for one element.

#include <algorithm>

#include "launch/automatic.hpp"
#include "launch/vector_math.hpp"
#include "launch/vector_value.hpp"
#include "launch/vectorize.hpp"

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

constexpr std::string_view elementwise_kernel = R"(#ifdef CLWHY_WIDTH
#ifdef __clang__
// Vectors wider than the CPU's registers draw a warning about calling conventions.
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"
#endif
#define CLWHY_JOIN(a, b) a##b
#define CLWHY_NAME(a, b) CLWHY_JOIN(a, b)
#define CLWHY_V(name) CLWHY_NAME(name, CLWHY_WIDTH)
@ACCESS
@MATH
__constant int clwhy_lanes[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
void clwhy_vector(@PARAMETERS, const size_t i) {
@VECTOR}
#endif

__kernel void @NAME(@PARAMETERS, const @INDEX clwhy_first, const @INDEX clwhy_end, const @INDEX clwhy_span) {
#if BLOCK_LEN != 1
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
  opencl::Tokens tokens = opencl::tokenize(list);
  tokens.push_back({opencl::Token::Kind::punctuation, ","});
  std::string all;
  std::string one;
  bool pointer = false;
  bool placed = false;
  for (const opencl::Token& token : tokens) {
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

ElementCode expand_code(std::string_view preamble, std::string_view body,
                        std::string_view options) {
  opencl::Preprocessed text = opencl::preprocess(
      std::string(preamble) + "\nclwhy_body\n" + std::string(body) + "\n;", options);
  opencl::Tokens& tokens = text.tokens;
  for (opencl::Token& token : tokens) token.certain = token.certain && text.complete;
  TypeAliases aliases = find_type_aliases(tokens);
  for (opencl::Token& token : tokens) {
    if (const auto alias = aliases.find(token.text); alias != aliases.end())
      token.text = alias->second;
  }
  const auto start = std::find_if(tokens.begin(), tokens.end(),
                                  [](const auto& token) { return token.is("clwhy_body"); });
  return {
      {tokens.begin(), start}, {start + (start != tokens.end()), tokens.end()}, std::move(aliases)};
}

bool compares_index(const opencl::Tokens& body) {
  const auto compares = [](const opencl::Token& token) { return opencl::precedence(token) == 7; };
  return std::adjacent_find(body.begin(), body.end(), [&](const auto& a, const auto& b) {
           return (a.is("i") && compares(b)) || (compares(a) && b.is("i"));
         }) != body.end();
}

bool is_light(const opencl::Tokens& body) {
  constexpr std::size_t most_tokens = 64;
  const auto costly = [](const opencl::Token& a, const opencl::Token& b) {
    const bool calls =
        a.is_identifier() && b.is("(") && !a.is("if") && !a.is("fma") && !a.is("mad");
    return calls || a.text[0] == '/' || a.text[0] == '%';
  };
  return body.size() <= most_tokens &&
         std::adjacent_find(body.begin(), body.end(), costly) == body.end();
}

// A kernel cannot share its name with a function or a type.
std::string symbol_for(const std::string& name, const ElementCode& element) {
  const opencl::Tokens& preamble = element.preamble;
  const bool defined =
      std::adjacent_find(preamble.begin(), preamble.end(), [&](const auto& a, const auto& b) {
        return a.is(name) && b.is("(");
      }) != preamble.end();
  const bool reserved = name == "main" || name == "kernel" ||
                        opencl::kind_of_type(name) != opencl::Parameter::Kind::unknown;
  return defined || reserved || is_built_in(name) ? name + "_each" : name;
}

bool is_indexed(const opencl::Tokens& body, const std::string& name) {
  for (std::size_t at = 0; at + 3 < body.size(); ++at) {
    const bool member = at > 0 && (body[at - 1].is(".") || body[at - 1].is("->"));
    if (!member && body[at].is(name) && body[at + 1].is("[") && body[at + 2].is("i") &&
        body[at + 3].is("]"))
      return true;
  }
  return false;
}

std::string argument_list(const std::string& name, std::string_view parameters,
                          const ElementCode& element) {
  const auto refuse = [&](const std::string& reason) {
    fail(CL_INVALID_VALUE, "cannot make element-wise kernel `" + name + "`", reason);
  };
  const opencl::Tokens name_tokens = opencl::tokenize(name);
  if (name_tokens.size() != 1 || !name_tokens[0].is_identifier() || name_tokens[0].text != name)
    refuse("its name must be an identifier");
  std::string list;
  for (const opencl::Parameter& parameter : opencl::parse_parameters(parameters)) {
    if (parameter.name.empty()) refuse("each parameter needs a type and a name");
    if (parameter.name == "i") refuse("`i` is the element's index, and cannot be a parameter");
    if (parameter.kind == opencl::Parameter::Kind::local)
      refuse("it has no work-groups, so no local memory");
    list += (list.empty() ? "" : ", ") + parameter.name;
  }
  if (list.empty()) refuse("it needs parameters, such as \"float* y, const float* x\"");
  opencl::Tokens code = element.preamble;
  code.insert(code.end(), element.body.begin(), element.body.end());
  for (const opencl::Token& token : code) {
    for (const char* prefix :
         {"get_global_", "get_local_", "get_group_id", "get_num_groups", "barrier"}) {
      if (token.text.rfind(prefix, 0) == 0 && (prefix[0] == 'g' || token.is(prefix))) {
        refuse("the library maps elements to work-items, so the body cannot use " + token.text +
               "; the element's index is `i`");
      }
    }
  }
  return list;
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

// The flavors that a first launch may need are built now, since a build can wait for the device.
void build_elementwise(ProgramState& program, ElementwiseFacts& facts) {
  const ContextState& context = *program.context;
  if (facts.vectorized && context.tuning != Tuning::pinned) {
    program.primary_flavor = context.device.cpu ? Flavor{any_block_length, 16} : Flavor{1, 4};
    try {
      program.primary = program.build(program.primary_flavor, Keep::on_disk);
      if (!context.device.cpu) program.build({}, Keep::on_disk);
      return;
    } catch (const BuildError&) {
      // If the body itself is at fault, the scalar build says so in the user's own terms.
      facts.vectorized = false;
      program.primary = nullptr;
    }
  }
  program.primary_flavor = {};
  program.primary = program.build({}, Keep::on_disk);
}

}  // namespace

bool prepare_elementwise(const Request& request) {
  KernelState& kernel = request.kernel;
  if (request.work.dimensions() != 1)
    refuse_launch(request, CL_INVALID_WORK_DIMENSION, "an element-wise kernel has one dimension");
  const std::size_t first = request.work.offset()[0];
  const std::size_t end = first + request.work.sizes()[0];
  const std::size_t visible = kernel.visible_count();
  const ElementwiseFacts facts = kernel.elementwise.value_or(ElementwiseFacts{});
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
  if (!facts.vectorized) return true;
  if (!all_present || (!kernel.context().device.cpu && first % 16 != 0)) return false;
  return facts.tolerates_aliases || !writes_through_an_alias(kernel);
}

}  // namespace detail

Elementwise Context::elementwise(const std::string& name, std::string_view parameters,
                                 std::string_view body, std::string_view preamble,
                                 std::string_view options) const {
  const detail::DeviceFacts& device = detail::state_of(*this).device;
  const detail::ElementCode element = detail::expand_code(preamble, body, options);
  const std::string symbol = detail::symbol_for(name, element);
  const std::string index_type = device.limits.address_bits > 32 ? "ulong" : "uint";
  detail::Fields fields{
      {"NAME", symbol},
      {"PARAMETERS", detail::declare_parameters(parameters, index_type)},
      {"ARGUMENTS", detail::argument_list(name, parameters, element)},
      {"PREAMBLE", std::string(preamble)},
      {"BODY", std::string(body)},
      {"INDEX", index_type},
      {"ACCESS", std::string(device.cpu ? detail::unaligned_access : detail::aligned_access)},
      {"WHOLE_GROUP", device.cpu ? std::string(detail::whole_group_test) : "0"},
      {"MATH", ""},
      {"VECTOR", ""}};
  const auto generate = [&] {
    return detail::fill_in(detail::elementwise_prologue, fields) +
           detail::fill_in(detail::elementwise_kernel, fields);
  };

  const bool double_literals =
      device.has_doubles && options.find("-cl-single-precision-constant") == std::string_view::npos;
  const auto vector =
      detail::is_simulator(device)
          ? std::nullopt
          : detail::vectorize(element,
                              opencl::scan_source(generate(), options).kernel(symbol).parameters,
                              {index_type, double_literals, device.cpu});
  const bool branches = std::any_of(element.body.begin(), element.body.end(),
                                    [](const auto& t) { return t.is("if") || t.is("?"); });
  detail::ElementwiseFacts facts{vector.has_value(), vector && vector->tolerates_aliases, branches,
                                 detail::compares_index(element.body),
                                 detail::is_light(element.body)};
  if (vector) {
    fields["VECTOR"] = vector->code;
    fields["MATH"] = detail::stand_ins_for(vector->code);
  }

  auto program = std::make_shared<detail::ProgramState>(state_, generate(), options);
  program->label = "element-wise kernel `" + name + "`";
  detail::build_elementwise(*program, facts);
  auto kernel = std::make_shared<detail::KernelState>(std::move(program), symbol);
  kernel->elementwise = facts;
  kernel->set_hidden(detail::Hidden::span, 1);
  for (detail::KernelParameter& parameter : kernel->parameters) {
    parameter.indexed = parameter.kind == opencl::Parameter::Kind::buffer &&
                        detail::is_indexed(element.body, parameter.name);
  }
  return detail::Internals::make<Elementwise>(std::move(kernel));
}

const std::string& Elementwise::source() const { return detail::state_of(*this).program->source; }

bool Elementwise::vectorized() const {
  return detail::state_of(*this).elementwise.value_or(detail::ElementwiseFacts{}).vectorized;
}

}  // namespace clwhy
