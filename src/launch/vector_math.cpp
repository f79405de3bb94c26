#include "launch/vector_math.hpp"

namespace clwhy::detail {
namespace {

constexpr std::string_view width_macros = R"(#ifdef __clang__
// Vectors wider than the CPU's registers draw a warning about calling conventions.
#pragma clang diagnostic ignored "-Wunknown-warning-option"
#pragma clang diagnostic ignored "-Wpsabi"
#endif
#define CLWHY_JOIN(a, b) a##b
#define CLWHY_NAME(a, b) CLWHY_JOIN(a, b)
#define CLWHY_V(name) CLWHY_NAME(name, CLWHY_WIDTH)
#define CLWHY_MASK(type) CLWHY_V(convert_##type)
)";

// In PoCL 3.1 and 7.1, one huge or infinite lane ruins the vector sin, cos and tan of the small
// ones, so such a vector is taken lane by lane.
//
// Where the compiler targets fused multiply-add, sin and cos are written out, since calling PoCL's
// costs five times as much. The argument is reduced by a multiple of pi, which is given in three
// parts; the polynomial is a minimax fit of sin up to pi/2 + 0.06. The error reaches 2 ulp, and
// OpenCL allows 4.
constexpr std::string_view trigonometry = R"(
#define CLWHY_FLOAT CLWHY_V(float)
#define CLWHY_FMA(a, b, c) fma(a, (CLWHY_FLOAT)(b), (CLWHY_FLOAT)(c))
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
// sin(x + shift * pi)
__attribute__((always_inline)) CLWHY_FLOAT clwhy_shifted_sin(CLWHY_FLOAT x, float shift) {
  const CLWHY_FLOAT rounded = CLWHY_FMA(x, 0x1.45f306p-2f, shift) + 0x1.8p23f;
  const CLWHY_V(int) turns = CLWHY_V(as_int)(rounded) - 0x4b400000;
  const CLWHY_FLOAT k = CLWHY_V(convert_float)(turns) - shift;
  CLWHY_FLOAT r = CLWHY_FMA(k, -0x1.921fb6p+1f, x);
  r = CLWHY_FMA(k, 0x1.ee59dap-49f, CLWHY_FMA(k, 0x1.777a5cp-24f, r));
  const CLWHY_FLOAT square = r * r;
  CLWHY_FLOAT p = CLWHY_FMA(square, 0x1.5c0b48p-19f, -0x1.9f51b4p-13f);
  p = CLWHY_FMA(CLWHY_FMA(p, square, 0x1.110e32p-7f), square, -0x1.555548p-3f);
  return CLWHY_V(as_float)(CLWHY_V(as_int)(CLWHY_FMA(p * square, r, r)) ^ (turns << 31));
}
#define CLWHY_SIN(x) select(clwhy_shifted_sin(x, 0.0f), x, x == 0.0f)
#define CLWHY_COS(x) clwhy_shifted_sin(x, 0.5f)
#else
#define CLWHY_SIN sin
#define CLWHY_COS cos
#endif
#define CLWHY_TRIGONOMETRIC(name, whole)                                         \
  __attribute__((noinline)) CLWHY_FLOAT clwhy_lanes_of_##name(CLWHY_FLOAT x) {   \
    float lanes[CLWHY_WIDTH];                                                    \
    CLWHY_V(vstore)(x, 0, lanes);                                                \
    for (int k = 0; k < CLWHY_WIDTH; ++k) lanes[k] = name(lanes[k]);             \
    return CLWHY_V(vload)(0, lanes);                                             \
  }                                                                              \
  __attribute__((always_inline)) CLWHY_FLOAT clwhy_trig_##name(CLWHY_FLOAT x) {  \
    if (any(fabs(x) > 0x1p19f)) return clwhy_lanes_of_##name(x);                 \
    return whole(x);                                                             \
  }
CLWHY_TRIGONOMETRIC(sin, CLWHY_SIN)
CLWHY_TRIGONOMETRIC(cos, CLWHY_COS)
CLWHY_TRIGONOMETRIC(tan, tan)
)";

}  // namespace

std::string float_function_on_cpu(const std::string& function) {
  // The native_ and half_ forms may be as exact as they like.
  const std::string plain = function.substr(function.find('_') + 1);
  return plain == "sin" || plain == "cos" || plain == "tan" ? "clwhy_trig_" + plain : function;
}

std::string vector_support(std::string_view code) {
  const bool needed = code.find("clwhy_trig_") != std::string_view::npos;
  return std::string(width_macros).append(needed ? trigonometry : "");
}

}  // namespace clwhy::detail
