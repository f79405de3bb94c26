#include "kernel/macros.hpp"

#include <iterator>
#include <sstream>

namespace clwhy::kernel {

std::vector<std::string> usual_macros(const std::string& extensions) {
  std::istringstream words(
      "__OPENCL_VERSION__ __OPENCL_C_VERSION__ CL_VERSION_1_0 CL_VERSION_1_1 CL_VERSION_1_2 "
      "CL_VERSION_2_0 CL_VERSION_3_0 __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ __FAST_RELAXED_MATH__ "
      "__opencl_c_generic_address_space __opencl_c_fp64 cl_khr_fp64 cl_khr_fp16 cl_amd_fp64 "
      "cl_amd_printf __NV_CL_C_VERSION __clang__ __cplusplus FLT_MAX FLT_EPSILON M_PI M_PI_F "
      "NULL " +
      extensions);
  return {std::istream_iterator<std::string>(words), {}};
}

bool looks_predefined(const std::string& name) {
  return name.starts_with("cl_") || name.starts_with("CL_VERSION") || name.starts_with("FP_") ||
         (name.starts_with("__") && name.find("_H") == std::string::npos);
}

std::string macro_probe(const std::vector<std::string>& names) {
  std::string text =
      "#define CLWHY_QUOTE(x) #x\n#define CLWHY_VALUE(x) CLWHY_QUOTE(x)\n__constant char "
      "clwhy_text[] =\n";
  for (const std::string& name : names)
    text += "#ifdef " + name + "\n\"=\" CLWHY_VALUE(" + name + ")\n#endif\n\"\\n\"\n";
  return text +
         ";\n__kernel void clwhy_probe(__global char* out) {\n"
         "  for (uint i = 0; i < sizeof clwhy_text && i < " +
         std::to_string(macro_probe_bytes) + "; i++) out[i] = clwhy_text[i];\n}\n";
}

bool read_macro_probe(const std::string& answer, const std::vector<std::string>& names,
                      Macros& macros) {
  std::istringstream lines(answer);
  for (const std::string& name : names) {
    std::string line;
    if (!std::getline(lines, line)) return false;
    macros[name] = line.empty() ? std::nullopt : std::optional(line.substr(1));
  }
  return true;
}

std::string options_for_copy(const std::string& options) {
  std::string kept;
  for (const std::string& option : split_options(options))
    if ((option.starts_with("-cl-") || option.starts_with("-f")) &&
        kept.find(option + " ") == std::string::npos)
      kept += option + " ";
  return kept + "-w";
}

}  // namespace clwhy::kernel
