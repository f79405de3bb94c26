#include "launch/parameters.hpp"

#include <algorithm>

#include "opencl/number_types.hpp"

namespace clwhy::detail {
namespace {

std::string type_name(const std::vector<std::string>& words) {
  std::string name;
  bool is_unsigned = false;
  for (const std::string& word : words) {
    is_unsigned = is_unsigned || word == "unsigned";
    const bool implied = word == "int" && (name == "short" || name == "long");
    if (word != "unsigned" && word != "signed" && !implied)
      name += (name.empty() ? "" : " ") + word;
  }
  if (name.empty()) name = "int";
  return is_unsigned ? "u" + name : name;
}

Parameter parse_parameter(const Tokens& tokens) {
  Parameter parameter;
  std::vector<std::string> words;
  int pointers = 0;
  bool local = false;
  bool plain = true;
  for (const Token& token : tokens) {
    plain = plain && (token.is_identifier() || token.is("*"));
    pointers += token.is_any({"*", "["});
    if (token.is("[")) break;
    if (token.is_any({"local", "__local"})) {
      local = true;
    } else if (token.is_any({"const", "constant", "__constant"})) {
      parameter.read_only = parameter.read_only || pointers == 0;
    } else if (token.is_identifier() &&
               !token.is_any({"global", "__global", "private", "__private", "volatile", "restrict",
                              "__restrict", "__restrict__", "read_only", "__read_only",
                              "write_only", "__write_only", "read_write", "__read_write"})) {
      words.push_back(token.text);
    }
  }
  if (words.size() < 2) return {};
  parameter.name = words.back();
  words.pop_back();
  parameter.type = type_name(words);
  parameter.kind = pointers == 0 ? kind_of_type(parameter.type)
                   : local       ? Parameter::Kind::local
                                 : Parameter::Kind::buffer;
  for (std::size_t at = 0; plain && pointers < 2 && at + 1 < tokens.size(); ++at)
    parameter.declaration += tokens[at].text + " ";
  return parameter;
}

}  // namespace

bool Parameter::points_to_constant_memory() const {
  const std::string words = " " + declaration;
  return contains(words, " constant ") || contains(words, " __constant ");
}

Parameter::Kind kind_of_type(std::string_view type) {
  if (type == "sampler_t") return Parameter::Kind::sampler;
  const std::size_t digits = std::min(type.find_first_of("0123456789"), type.size());
  const Token stem{Token::Kind::identifier, std::string(type.substr(0, digits))};
  const Token rest{Token::Kind::number, std::string(type.substr(digits))};
  if (stem.is("image") && rest.is_any({"1d_t", "2d_t", "3d_t", "1d_array_t", "2d_array_t",
                                       "1d_buffer_t", "2d_depth_t", "2d_array_depth_t"}))
    return Parameter::Kind::image;
  return opencl::number_type(type) ? Parameter::Kind::value : Parameter::Kind::unknown;
}

std::vector<Tokens> split_parameters(const Tokens& list) {
  if (list.size() < 2) return {};
  std::vector<Tokens> each(1);
  int depth = 0;
  for (const Token& token : list) {
    depth += token.is("(") - token.is(")");
    if (depth == 0 && token.is(",")) {
      each.emplace_back();
    } else {
      each.back().push_back(token);
    }
  }
  return each;
}

Parameters parse_parameters(const Tokens& list) {
  const std::vector<Tokens> each = split_parameters(list);
  Parameters parameters(each.size());
  std::transform(each.begin(), each.end(), parameters.begin(), parse_parameter);
  return parameters;
}

Parameters ask_for_parameters([[maybe_unused]] cl_kernel kernel) {
  Parameters parameters;
#if CLWHY_LINKS_OPENCL_1_2
  const auto count = query<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index) {
    cl_kernel_arg_address_qualifier space = 0;
    if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                           nullptr) != CL_SUCCESS)
      return {};
    const std::string type = query_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    const bool pointer = contains(type, "*");
    std::string qualifier;
    if (pointer) {
      qualifier = space == CL_KERNEL_ARG_ADDRESS_LOCAL      ? "__local "
                  : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? "__constant "
                                                            : "__global ";
    }
    Parameter parameter = parse_parameter(
        tokenize(qualifier + type + " " +
                 query_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME)));
    // PoCL renames whatever shares its name with a built-in.
    if (starts_with(parameter.name, "_cl_")) parameter.name.erase(0, 4);
    const auto access = query<cl_kernel_arg_access_qualifier>(clGetKernelArgInfo, kernel, index,
                                                              CL_KERNEL_ARG_ACCESS_QUALIFIER);
    if (parameter.kind == Parameter::Kind::image) {
      parameter.declaration.insert(0, access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY   ? "__write_only "
                                      : access == CL_KERNEL_ARG_ACCESS_READ_WRITE ? "__read_write "
                                                                                  : "__read_only ");
    } else if (!pointer && space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
      // A pipe, which is named by its element, or a typedef that hides an image or a pointer.
      parameter = {
          space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Parameter::Kind::local : Parameter::Kind::unknown,
          parameter.name};
    }
    parameters.push_back(std::move(parameter));
  }
#endif
  return parameters;
}

TypeAliases find_type_aliases(const Tokens& tokens) {
  TypeAliases aliases;
  int depth = 0;
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    depth += at->is("{") - at->is("}");
    if (depth != 0 || !at->is("typedef")) continue;
    // Nothing but words may follow: no pointer, array, struct or attribute.
    Tokens words;
    auto end = at + 1;
    for (; end != tokens.end() && end->is_identifier() && !end->is("volatile"); ++end) {
      const auto known = aliases.find(end->text);
      words.push_back({end->kind, known == aliases.end() ? end->text : known->second});
    }
    if (end == tokens.end() || !end->is(";")) continue;
    const Parameter declared = parse_parameter(words);
    if (declared.kind == Parameter::Kind::value && declared.name == end[-1].text)
      aliases[declared.name] = declared.type;
  }
  return aliases;
}

void resolve_aliases(Parameters& parameters, const TypeAliases& aliases) {
  for (Parameter& parameter : parameters) {
    const auto alias = aliases.find(parameter.type);
    if (alias == aliases.end()) continue;
    parameter.type = alias->second;
    if (parameter.kind == Parameter::Kind::unknown) parameter.kind = Parameter::Kind::value;
  }
}

}  // namespace clwhy::detail
