#include "writer.hpp"

#include <cfloat>
#include <cmath>

namespace clwhy::test {

// Most of these only the device's own compiler can decide.
std::string Writer::condition() {
  return any_of({"#if UINT_MAX > 65535", "#if defined(INFINITY)", "#ifdef NULL", "#ifndef M_PI_F",
                 "#if MODE & 0b10", "#if MODE == 1", "#if __OPENCL_VERSION__ >= 120", "#if 0",
                 "#ifdef cl_khr_fp64", "#if FLT_RADIX == 2 && !defined NAN", "#if -1 > 0u",
                 "#if 'a' == 97", "#if CHAR_BIT \\\n == 8", "# /* */ ifdef __ENDIAN_LITTLE__"});
}

std::string Writer::expression(int depth, const std::vector<std::string>& leaves) {
  if (depth == 0) {
    return one_in(4) ? any_of({"2", "3u", "0.1f", "-1.5f", "M_PI_F", "0x10", "(i % 5)", "1e20f"})
                     : any_of(leaves);
  }
  const std::string left = "(float)" + expression(depth - 1, leaves);
  const std::string right = expression(depth - 1, leaves);
  switch (below(8)) {
    case 0: return "(" + left + " < 1 ? " + right + " : " + expression(0, leaves) + ")";
    case 1: return "(" + left + any_of({" < ", " >= ", " == ", " != "}) + right + ")";
    case 2: return "(" + left + " > 0" + any_of({" && ", " || "}) + "!isnan((float)" + right + "))";
    case 3: return any_of(functions_) + "(" + left + ")";
    case 4: return "((int)fmin(fmax(" + left + ", -99.0f), 99.0f) " + any_of({"/ 3", "& 6"}) + ")";
    default: return "(" + left + any_of({" + ", " - ", " * "}) + right + ")";
  }
}

std::string Writer::statement(int depth, std::vector<std::string>& leaves) {
  const auto inner = [&] { return statement(depth - 1, leaves); };
  const std::string value = expression(2, leaves);
  switch (below(depth == 0 ? 3 : 7)) {
    case 0: return "v = " + value + ";\n";
    case 1: return "y[i] = " + value + ";\n";
    case 2: return any_of({"v", "y[i]"}) + any_of({" += ", " *= "}) + value + ";\n";
    case 3: return "for (uint m = 0; m < n % 4; ++m) { v += m; " + statement(0, leaves) + "}\n";
    case 4: {
      const std::string test = condition();
      const std::string first = inner();
      return "{\n" + test + "\n" + first + "#else\n" + inner() + "#endif\n}\n";
    }
    default: {
      const std::string taken = inner();
      return "if (" + value + " > 1) { " + taken + "}" + (one_in(2) ? " else " + inner() : "\n");
    }
  }
}

Element Writer::exact_element() {
  const std::string id = std::to_string(names_++);
  const std::string real = "real" + id;
  Element element{"__global " + real + "* y, __global const float* x, uint n, " + real + " a"};
  functions_ = {"fabs", "floor", "rint"};
  std::vector<std::string> leaves{"v", "a", "x[i]", "y[i]"};
  element.preamble = "typedef float " + real + ";\n";
  if (one_in(2)) {
    element.preamble += real + " helper" + id + "(" + real +
                        " f) { const int i = 3; if (f > 2) return f - i; return " +
                        expression(1, {"f"}) + "; }\n";
    functions_.push_back("helper" + id);
  }
  const bool directives = one_in(2);
  if (directives) {
    element.preamble += condition() + "\n#define GAIN" + id + " -2\n#else\n#define GAIN" + id +
                        " 0.25f\n#endif\n#define SQUARE" + id + "(f) (f * f-GAIN" + id +
                        ")\n#ifndef INFINITY\n#define INFINITY 1e30f\n#endif\n";
    functions_.push_back("SQUARE" + id);
    leaves.push_back("GAIN" + id);
    leaves.emplace_back("INFINITY");
  }
  element.body = real + " v = x[i];\n";
  for (int count = 0; count < 3; ++count) element.body += statement(directives ? 2 : 1, leaves);
  return element;
}

Element Writer::element() {
  Element element = exact_element();
  if (one_in(4)) element.body += "if (v < 0) return;\n";
  if (one_in(2)) {
    element.inexact = true;
    element.body += "y[i] = " +
                    any_of({"sin(v)", "cos(v)", "tan(v)", "exp(v)", "log(v)", "sqrt(v)", "tanh(v)",
                            "pow(v, 2.0f)", "atan2(v, y[i])", "cbrt(v)", "hypot(v, a)", "erf(v)",
                            "exp2(v)", "log10(v)", "asin(v)", "rsqrt(v)"}) +
                    ";\n";
  }
  return element;
}

OwnKernel Writer::own_kernel(bool hides, bool may_take_blocks) {
  Element element = exact_element();
  const std::string id = std::to_string(names_++);
  OwnKernel kernel{"kernel" + id};
  kernel.takes_blocks = may_take_blocks && one_in(3);
  if (!kernel.takes_blocks && one_in(3)) {
    kernel.may_see_groups = one_in(3);
    const std::string what = kernel.may_see_groups
                                 ? any_of({"group_id", "local_id", "local_size", "num_groups"})
                                 : any_of({"global_size", "global_offset"});
    const std::string call = "get_" + what + "(0)";
    std::string use = "y[i] = SEEN" + id + ";\n";
    switch (below(hides ? 6 : 4)) {
      case 0: use = "// a lone CR ends this\ry[i] = " + call + ";\n"; break;
      case 1: use = "y[i] = get_\\\n" + what + "(0);\n"; break;
      case 2: element.preamble += "#define SEEN" + id + " " + call + "\n"; break;
      case 3: use = condition() + "\ny[i] = " + call + ";\n#endif\n"; break;
      case 4:
        element.preamble += "#define GET" + id + "(w) get_##w(0)\n#define SEEN" + id + " GET" + id +
                            "(" + what + ")\n";
        break;
      default:
        element.preamble += "float see" + id + "(void) { return " + call + "; }\n#define SEEN" +
                            id + " see" + id + "()\n";
    }
    element.body += use;
  }
  kernel.checks_bounds = !kernel.takes_blocks && one_in(3);
  const std::string start =
      kernel.takes_blocks
          ? "const size_t g = get_global_id(0);\n"
            "for (size_t i = g * BLOCK_LEN; i < min((g + 1) * BLOCK_LEN, (size_t)n); ++i) {\n"
          : "const size_t i = get_global_id(1) * get_work_dim() * 64 + get_global_id(0);\n" +
                std::string(kernel.checks_bounds ? "if (i < n) {\n" : "{\n");
  kernel.source = element.preamble + "__kernel void " + kernel.name + "(" + element.parameters +
                  ") {\n" + start + element.body + "}\n}\n";
  return kernel;
}

std::vector<float> Writer::data(std::size_t count) {
  constexpr float special[] = {0,       -0.0f,    1,      INFINITY, -INFINITY, NAN,
                               FLT_MAX, -FLT_MAX, 1e-41f, FLT_MIN,  1e30f,     0x1p24f};
  std::vector<float> values(count);
  for (float& value : values)
    value = one_in(12) ? special[below(std::size(special))] : below(8001) / 1000.0f - 4;
  return values;
}

std::size_t Writer::awkward_size() {
  constexpr std::size_t sizes[] = {1, 15, 17, 127, 257, 1003, 1024, 4099, 8209, 10007};
  return one_in(4) ? 1 + below(3000) : sizes[below(std::size(sizes))];
}

}  // namespace clwhy::test
