// The probe is the user's source, built once more and never run. Each built-in that reveals the
// launch is poisoned: it becomes a macro that expands to itself, and advances __COUNTER__ by a
// weight. Empty kernels, named after the counter's value, mark off the user's kernels. So the names
// in the built program tell what the compiler met in each, through any macro, condition or header.
// A probe builds whenever the source does, so it leaves no errors in a terminal or a trace.

#include "launch/probe.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "launch/outline.hpp"

#include "opencl/number_types.hpp"

namespace clwhy::detail {
namespace {

// Many uses of one weight pass for a use of the next, which errs on the safe side.
constexpr std::uint64_t size_weight = 8;
constexpr std::uint64_t group_weight = 64;

constexpr std::string_view probe_macros = R"(#define CLWHY_DROP(x)
#define CLWHY_EXPAND(x) CLWHY_DROP(x)
#define CLWHY_1 CLWHY_EXPAND(__COUNTER__)
#define CLWHY_8 CLWHY_1 CLWHY_1 CLWHY_1 CLWHY_1 CLWHY_1 CLWHY_1 CLWHY_1 CLWHY_1
#define CLWHY_64 CLWHY_8 CLWHY_8 CLWHY_8 CLWHY_8 CLWHY_8 CLWHY_8 CLWHY_8 CLWHY_8
#define CLWHY_PASTE(a, b) a##b
#define CLWHY_COUNTED(a, b) CLWHY_PASTE(a, b)
#define CLWHY_MARK(name) __kernel void CLWHY_COUNTED(name, __COUNTER__)(int clwhy_unused) {}
)";

constexpr std::size_t probed_scalars = std::size(opencl::scalar_types) - 1;  // not `half`
constexpr const char* probed_widths[] = {"", "2", "3", "4", "8", "16"};

bool reads_size(const std::string& name) {
  return name == "get_global_size" || name == "get_global_offset" || name == "get_global_linear_id";
}

// The ones that pasting or a header could bring in. Any that the source spells out are added.
const Names& standard_built_ins() {
  static const Names names = [] {
    Names all;
    const auto add = [&](const char* starts, const char* middles, const char* ends) {
      for (const std::string& start : words_of(starts)) {
        for (const std::string& middle : words_of(middles)) {
          for (const std::string& end : words_of(ends)) all.insert(start + middle + end);
        }
      }
    };
    for (const std::string& name : words_of(
             "get_global_size get_global_offset get_global_linear_id get_group_id get_num_groups "
             "get_local_id get_local_size get_local_linear_id get_enqueued_local_size "
             "get_num_sub_groups get_enqueued_num_sub_groups get_max_sub_group_size barrier local "
             "__local address_space opencl_local printf enqueue_kernel asm __asm __asm__"))
      all.insert(name);
    add("get_sub_group_", "local_ eq_ ge_ gt_ le_ lt_", "mask");
    add("get_", "sub_group_", "id local_id size");
    add("work_ sub_", "group_", "all any broadcast barrier reserve_read_pipe reserve_write_pipe");
    add("work_group_ sub_group_ sub_group_non_uniform_ sub_group_clustered_",
        "reduce_ scan_inclusive_ scan_exclusive_", "add min max mul and or xor");
    add("sub_group_ intel_sub_group_", "shuffle", "_up _down _xor");
    add("sub_ intel_sub_", "group_", "shuffle ballot elect broadcast_first block_read block_write");
    add("__nvvm_read_ptx_sreg_", "tid_ ntid_ ctaid_ nctaid_", "x y z");
    add("__builtin_amdgcn_", "workitem_id_ workgroup_id_ workgroup_size_ grid_size_", "x y z");
    return all;
  }();
  return names;
}

// A source that asks whether a poisoned name is a macro would take another branch in the probe.
bool tests_for_any(const Tokens& tokens, const Names& poisoned) {
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const Token& before = tokens[at - 1 - (at > 1 && tokens[at - 1].is("("))];
    if (poisoned.count(tokens[at].text) &&
        (before.is("defined") || before.is_directive({"ifdef", "ifndef", "elifdef", "elifndef"})))
      return true;
  }
  return false;
}

// A kernel whose required group size says which number type `name` is, if any.
std::string type_probe(const std::string& name) {
  std::string scalar = "1";
  std::string width = "1";
  for (std::size_t s = 0; s < probed_scalars; ++s) {
    for (std::size_t w = 0; w < std::size(probed_widths); ++w) {
      const std::string type(opencl::scalar_types[s].scalar);
      const char* const test = type == "double"         ? "CLWHY_IS_DOUBLE("
                               : contains(type, "long") ? "CLWHY_IS_LONG("
                                                        : "CLWHY_IS(";
      const std::string term = " + " + std::string(test) + name + ", " + type + probed_widths[w];
      scalar += term + ") * " + std::to_string(s + 1);
      width += term + ") * " + std::to_string(w);
    }
  }
  return "__kernel __attribute__((reqd_work_group_size(" + scalar + ", " + width +
         ", 1))) void clwhy_type_" + name + "(int clwhy_unused) {}\n";
}

std::string type_probes(const ProgramFacts& facts, const Names& macros) {
  Names types;
  for (const auto& [name, kernel] : facts) {
    for (const Parameter& parameter : kernel.parameters) {
      if (words_of(parameter.type).size() == 1 && parameter.type != "void" &&
          kind_of_type(parameter.type) == Parameter::Kind::unknown)
        types.insert(parameter.type);
    }
  }
  std::string text = R"(#if defined(__clang__) && !defined(__cplusplus)
#define CLWHY_IS(a, b) __builtin_types_compatible_p(a, b)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CLWHY_IS_DOUBLE CLWHY_IS
#else
#define CLWHY_IS_DOUBLE(a, b) 0
#endif
#if defined(__EMBEDDED_PROFILE__) && !defined(cles_khr_int64)
#define CLWHY_IS_LONG(a, b) 0
#else
#define CLWHY_IS_LONG CLWHY_IS
#endif
)" + undefine(macros);
  for (const std::string& type : types) text += type_probe(type);
  return text + "#endif\n";
}

class Probe {
 public:
  Probe(const ContextState& context, const Recipe& recipe, std::size_t block_length)
      : context_(context),
        recipe_(recipe),
        options_(recipe.options + " " + driver_settings()),
        block_length_(block_length),
        tokens_(tokenize(recipe.source)),
        poisoned_(standard_built_ins()),
        kernels_(outline_kernels(tokens_, options_)) {
    for (const Token& token : tokenize(recipe.source + "\n\n" + options_)) {
      if (token.is_identifier() && may_see_launch(token.text)) poisoned_.insert(token.text);
    }
    // A header may call any kernel.
    if (reads_outside(recipe.source, options_)) {
      for (KernelText& kernel : kernels_) kernel.callable = true;
    }
  }

  void run(ProgramFacts& facts) {
    const std::string text = poisons() + marked_source() + self_test() +
                             type_probes(facts, macro_names(tokens_, options_));
    const auto built = compile_source(context_, {text, recipe_.options + " -w", "a probe"});
    TypeAliases aliases;
    std::map<std::uint64_t, std::string> marks;
    for (const auto& [name, kernel] : kernels_in(built->handle.get())) {
      if (starts_with(name, "clwhy_type_")) note_type(name.substr(11), kernel.get(), aliases);
      if (!starts_with(name, "clwhy_mark_")) continue;
      const std::size_t count = name.rfind('_');
      marks[std::strtoull(&name[count + 1], nullptr, 10)] = name.substr(11, count - 11);
    }
    for (auto& [name, kernel] : facts) resolve_aliases(kernel.parameters, aliases);
    if (is_plain_text(recipe_.source + "\n\n" + options_) && !tests_for_any(tokens_, poisoned_))
      read_marks(marks, facts);
  }

 private:
  std::uint64_t weight_of(const std::string& name) const {
    return !reads_size(name) ? group_weight : block_length_ ? size_weight : 1;
  }

  static std::string mark(const std::string& label) {
    return " CLWHY_MARK(clwhy_mark_" + label + "_) ";
  }

  std::string poisons() const {
    std::string text(probe_macros);
    for (const std::string& name : poisoned_) {
      const std::string count = " CLWHY_" + std::to_string(weight_of(name)) + " ";
      // One that is a macro already cannot be wrapped, so its calls become a number.
      text += "#ifdef " + name + "\n#undef " + name + "\n#define " + name + "(...)" + count +
              (starts_with(name, "get_") ? "((size_t)1)" : "0") + "\n#else\n#define " + name +
              count + name + "\n#endif\n";
    }
    if (block_length_)
      text += "#undef BLOCK_LEN\n#define BLOCK_LEN CLWHY_1 " + std::to_string(block_length_) + "\n";
    return text + mark("start") + "\n#line 1\n";
  }

  std::string marked_source() const {
    std::string text;
    std::size_t done = 0;
    for (std::size_t n = 0; n < kernels_.size(); ++n) {
      const KernelText& kernel = kernels_[n];
      text += recipe_.source.substr(done, kernel.begin - done) + mark(std::to_string(n)) +
              recipe_.source.substr(kernel.begin, kernel.end - kernel.begin) +
              mark("after" + std::to_string(n));
      done = kernel.end;
    }
    return text + recipe_.source.substr(done) + "\n\n";
  }

  // Uses every poison once. The sum shows that the compiler counts, and that none was undefined.
  std::string self_test() const {
    std::string text = mark("test");
    for (const std::string& name : poisoned_) text += "CLWHY_EXPAND(" + name + "())\n";
    return text + (block_length_ ? "CLWHY_EXPAND(BLOCK_LEN)" : "") + mark("end") + "\n";
  }

  void note_type(const std::string& name, cl_kernel kernel, TypeAliases& aliases) const {
    const auto [scalar, width, one] = query<std::array<std::size_t, 3>>(
        clGetKernelWorkGroupInfo, kernel, context_.device.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    if (scalar - 2 < probed_scalars && width - 1 < std::size(probed_widths))
      aliases[name] =
          std::string(opencl::scalar_types[scalar - 2].scalar) + probed_widths[width - 1];
  }

  void read_marks(const std::map<std::uint64_t, std::string>& marks, ProgramFacts& facts) const {
    std::uint64_t expected = block_length_ != 0;
    for (const std::string& name : poisoned_) expected += weight_of(name);
    if (marks.size() < 3 || marks.begin()->second != "start") return;
    const auto test = std::prev(marks.end(), 2);
    if (test->second != "test" || marks.rbegin()->first - test->first - 1 != expected) return;

    std::uint64_t shared = 0;  // The largest count in code that any kernel may reach.
    std::map<std::string, std::uint64_t> own;
    for (auto at = marks.begin(); at != test; ++at) {
      const auto next = std::next(at);
      const std::uint64_t count = next->first - at->first - 1;
      const KernelText* kernel =
          next->second == "after" + at->second ? &kernels_.at(std::stoul(at->second)) : nullptr;
      if (!kernel || kernel->callable) shared = std::max(shared, count);
      if (!kernel || !facts.count(kernel->name)) continue;
      own[kernel->name] += count;
      // A use in a function that it may not call is no use for certain.
      facts[kernel->name].uses_block_len =
          block_length_ && kernel->scales_by_block_len && count % size_weight != 0;
    }
    for (auto& [name, kernel] : facts) {
      const std::uint64_t count = std::max(shared, own[name]);
      kernel.sees_size = count >= weight_of("get_global_size");
      kernel.sees_groups =
          count >= group_weight ||
          std::any_of(kernel.parameters.begin(), kernel.parameters.end(),
                      [](const Parameter& p) { return p.kind == Parameter::Kind::local; });
    }
  }

  const ContextState& context_;
  const Recipe& recipe_;
  std::string options_;  // With those that the driver adds.
  std::size_t block_length_;
  Tokens tokens_;
  Names poisoned_;
  std::vector<KernelText> kernels_;
};

}  // namespace

bool may_see_launch(const std::string& name) {
  for (const char* start :
       {"work_group_", "sub_group_", "intel_", "get_sub_group_", "_Z", "__builtin_amdgcn",
        "__builtin_IB", "__builtin_spirv", "__spirv", "__nvvm", "__ockl", "__pocl", "_local_",
        "_group_id", "_num_groups", "_global_offset", "arm_get_", "qcom_"}) {
    if (starts_with(name, start)) return name != "work_group_size_hint";
  }
  return standard_built_ins().count(name) != 0;
}

ProgramFacts list_kernels(const ContextState& context, const Recipe& recipe, cl_program built) {
  const std::string options = recipe.options + " " + driver_settings();
  std::optional<std::vector<KernelText>> outline;
  ProgramFacts facts;
  for (const auto& [name, kernel] : kernels_in(built)) {
    Parameters& parameters = facts[name].parameters;
    if (context.device.has_1_2) parameters = ask_for_parameters(kernel.get());
    const auto count = query<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
    if (parameters.size() == count) continue;

    // The driver does not tell, so a definition that is spelt out just once has to do.
    if (!outline) outline = outline_kernels(tokenize(recipe.source), options);
    const auto named = [&wanted = name](const KernelText& text) { return text.name == wanted; };
    if (std::count_if(outline->begin(), outline->end(), named) == 1)
      parameters = std::find_if(outline->begin(), outline->end(), named)->parameters;
    if (parameters.size() != count) parameters.assign(count, {});
  }
  return facts;
}

ProgramFacts probe_program(const ContextState& context, const Recipe& recipe, cl_program built,
                           std::size_t block_length) {
  ProgramFacts facts = list_kernels(context, recipe, built);
  try {
    if (!facts.empty()) Probe(context, recipe, block_length).run(facts);
  } catch (const Error&) {
    // A compiler that cannot build the probe has proved nothing.
  }
  return facts;
}

std::string to_text(const ProgramFacts& facts) {
  std::ostringstream text;
  for (const auto& [name, kernel] : facts) {
    text << name << ' ' << kernel.sees_size << ' ' << kernel.sees_groups << ' '
         << kernel.uses_block_len << ' ' << kernel.parameters.size() << '\n';
    for (const Parameter& parameter : kernel.parameters) {
      text << static_cast<int>(parameter.kind) << ' ' << std::quoted(parameter.name) << ' '
           << std::quoted(parameter.type) << ' ' << std::quoted(parameter.declaration) << '\n';
    }
  }
  return text.str();
}

ProgramFacts facts_from_text(const std::string& text) {
  std::istringstream in(text);
  ProgramFacts facts;
  for (std::string name; in >> name;) {
    KernelFacts& kernel = facts[name];
    std::size_t count = 0;
    in >> kernel.sees_size >> kernel.sees_groups >> kernel.uses_block_len >> count;
    for (int kind = 0; kernel.parameters.size() < count && in >> kind;) {
      Parameter& parameter = kernel.parameters.emplace_back();
      parameter.kind = static_cast<Parameter::Kind>(kind);
      in >> std::quoted(parameter.name) >> std::quoted(parameter.type) >>
          std::quoted(parameter.declaration);
    }
  }
  return facts;
}

}  // namespace clwhy::detail
