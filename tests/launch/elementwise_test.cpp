// Element-wise kernels: their vector code must agree with the body as written.

#include <cfloat>
#include <cmath>
#include <random>

#include "spy.hpp"

namespace clwhy::test {
namespace {

// Random code without undefined behaviour: every variable stays within -8 to 8.
class BodyWriter {
 public:
  explicit BodyWriter(unsigned seed) : random_(seed) {}

  std::string preamble() {
    return "static inline float helper(float f, const int n) { if (" + expression(1, 2) +
           " > 1) return " + bounded(2, 2) + "; f = " + bounded(1, 2) + "; return f; }";
  }

  std::string body() {
    std::string text = "float f = x[i]; int n = c[i] % 9 - 4; uchar b = c[i] & 7; uint h = 1;\n";
    for (int count = 0; count < 12; ++count) text += statement(2, count > 8) + "\n";
    return text + "y[i] = (h >> 9) + f;";
  }

 private:
  std::string any_of(std::initializer_list<const char*> words, std::size_t first = SIZE_MAX) {
    return words.begin()[random_() % std::min(first, words.size())];
  }

  // From the first `leaves` kinds of operand, since a helper sees only two.
  std::string expression(int depth, std::size_t leaves = SIZE_MAX) {
    if (depth == 0)
      return any_of({"f", "n", "b", "a", "k", "x[i]", "3u", "0.1f", "2", "(i % 5)"}, leaves);
    const std::string left = expression(depth - 1, leaves);
    const std::string right = expression(depth - 1, leaves);
    switch (random_() % (leaves == SIZE_MAX ? 7 : 6)) {
      case 0: return "(" + left + " < 1 ? " + right + " : " + expression(0, leaves) + ")";
      case 1: return "(" + left + " < 2" + any_of({" && ", " || "}) + "!(" + right + " > 0))";
      case 2: return "(" + left + any_of({" < ", " >= ", " == ", " != "}) + right + ")";
      case 6: return "helper(" + left + ", n)";
      default: return "(" + left + any_of({" + ", " - ", " * "}) + right + ")";
    }
  }

  std::string bounded(int depth, std::size_t leaves = SIZE_MAX) {
    return "clamp((float)" + expression(depth, leaves) + ", -8.0f, 8.0f)";
  }

  std::string statement(int depth, bool may_return) {
    const auto inner = [&] { return statement(depth - 1, may_return); };
    switch (random_() % (depth == 0 ? 4 : 7)) {
      case 0: return any_of({"f", "n", "y[i]"}) + " = " + bounded(2) + ";";
      case 1: return may_return && depth < 2 ? "{ y[i] = h >> 9; return; }" : "b = (b + n) & 7;";
      case 2:
      case 3: return "h = h * 31 + as_uint((float)" + expression(2) + " + 0.5f) / 3;";
      case 4:
        if (depth < 2 || may_return) return inner();
        return "for (int m = k; m < -4; ++m) { h += m; " + inner() + inner() + " }";
      default:
        return "if (" + expression(1) + " > 0) { " + inner() + inner() + " } else " + inner();
    }
  }

  std::mt19937 random_;
};

class Bodies : public LaunchTest {
 protected:
  Elementwise make(const std::string& body, const std::string& preamble = "") {
    Elementwise map = context.elementwise(
        "map", "float* y, const float* x, const uchar* c, float a, int k", body, preamble);
    EXPECT_TRUE(map.vectorized()) << preamble << "\n" << body;
    return map;
  }

  std::vector<float> run(Elementwise map, std::size_t width, int k = -7, bool in_place = false) {
    const Buffer<float> x = context.buffer(host);
    const Buffer<float> y = in_place ? x : context.buffer(std::vector<float>(host.size(), 1.5f));
    map.set_args(y, x, context.buffer(host).as<cl_uchar>(), 0.3f, k)
        .pin({{1}, 2, width})
        .enqueue(queue, host.size());
    return queue.to_vector(y);
  }

  void SetUp() override {
    std::mt19937 random(1);
    for (float& value : host) value = std::uniform_real_distribution<float>(-4, 4)(random);
  }

  std::vector<float> host = std::vector<float>(4003);
};

TEST_F(Bodies, ConversionsAreThoseOfC) {
  const Elementwise map = make(R"(
      const float v = x[i];
      float t = a * v + y[i], u;
      int whole = (int)(v * 100) / 3 + (v > 0) * 5 - !(v < 1) + (c[i] + c[i] > 300) + (~c[i] >> 2) % 7;
      uchar narrow = c[i];
      narrow += 200;
      if (v > 1 && k < 0 || c[i] == 0x40) { float w = t - 0.1; u = w; whole++; }
      else if (whole & 1) u = fmax(v, 0) * M_PI_F;
      else { u = k < 1u ? 1 : -HALF(v); narrow = 3; }
      if (!isnan(u) && (i % 3)) y[i] = u + whole + narrow + min(whole, 3) + abs(k) + (whole ? i : 2u);
      y[i] -= floor(v) + convert_int(v))",
                               "#define HALF(v) ((v) / 2)");
  EXPECT_TRUE(run(map, 16) == run(map, 1));
}

// For a longer soak, run it with other values of --gtest_random_seed.
TEST_F(Bodies, RandomBodiesAgree) {
  BodyWriter writer(GTEST_FLAG_GET(random_seed));
  const std::string preamble = writer.preamble();
  const std::string body = writer.body();
  const Elementwise map = make(body, preamble);
  EXPECT_TRUE(run(map, 16) == run(map, 1)) << preamble << "\n" << body;
}

TEST_F(Bodies, TruthIsOne) {
  const Buffer<float> y = context.buffer(std::vector<float>(64, 5.0f));
  context.elementwise("test", "float* y", "y[i] = y[i] > 3;").set_args(y).enqueue(queue, 64);
  EXPECT_EQ(queue.to_vector(y), std::vector<float>(64, 1.0f));
}

TEST_F(Bodies, AliasesKeepTheBodysOrder) {
  const std::vector<float> got =
      run(make("for (int m = 0; m < 2; m += 1) y[i] += x[i];"), 16, 0, true);
  for (std::size_t i = 0; i < host.size(); ++i) ASSERT_EQ(got[i], 4 * host[i]) << i;
}

TEST_F(Bodies, MathStaysWithinItsBoundsWhateverTheOtherLanesHold) {
  for (std::size_t i = 0; i < host.size(); ++i) {
    host[i] = std::ldexp(host[i], static_cast<int>(i % 32) - (i < 2000 ? 15 : 30));
    if (i > 3000 && i % 16 == 0) host[i] = i % 32 ? 1e30f : INFINITY;
  }
  host[1] = -0.0f;
  const Elementwise map =
      make("y[i] = k == 0 ? sin(x[i]) : k == 1 ? cos(x[i]) : k == 2 ? tan(x[i]) : exp(x[i]);");
  using Function = double (*)(double);
  const std::pair<Function, double> bounds[] = {
      {std::sin, 4}, {std::cos, 4}, {std::tan, 5}, {std::exp, 3}};
  for (int k = 0; k < 4; ++k) {
    const std::vector<float> got = run(map, context.device().is_cpu() ? 16 : 4, k);
    for (std::size_t i = 0; i < host.size(); ++i) {
      const double exact = bounds[k].first(host[i]);
      if (!(std::abs(exact) > FLT_MIN && std::abs(exact) < FLT_MAX)) continue;
#ifdef __MINGW32__
      if (host[i] > 1e9f) continue;  // its own sin(1e30) is wrong
#endif
      ASSERT_LE(std::abs(got[i] - exact), std::ldexp(bounds[k].second, std::ilogb(exact) - 23))
          << "function " << k << " of " << host[i];
    }
    EXPECT_EQ(std::signbit(got[1]), k == 0 || k == 2);
  }
}

TEST_F(Bodies, AnythingElseRunsAsWritten) {
  Elementwise gather = context.elementwise(
      "twice", "int* y, const int* x, int d",
      "if (i == 0) return; for (int n = 0; n < 2; ++n) y[i] += twice(x[i - 1]) / d; // comment",
      "int twice(int v) { return 2 * v; }");
  EXPECT_FALSE(gather.vectorized());
  const Buffer<int> y = context.buffer(std::vector<int>(3));
  gather.set_args(y, context.buffer(std::vector{3, 6}), 3).enqueue(queue, 3);
  EXPECT_EQ(queue.to_vector(y), (std::vector{0, 4, 8}));
  expect_error(CL_INVALID_VALUE, {"(int* y) has 3 elements", "up to i = 3"},
               [&] { gather.enqueue(queue, 4); });
  expect_error(CL_INVALID_VALUE, {"get_global_id"},
               [&] { context.elementwise("k", "int* y", "y[get_global_id(0)] = 1;"); });
  expect_error(CL_BUILD_PROGRAM_FAILURE, {"`k`", "oops"},
               [&] { context.elementwise("k", "int* y", "y[i] = oops;"); });
}

TEST_F(Bodies, ABodyMayGuardAShortOrNullBuffer) {
  Elementwise pad =
      context.elementwise("abs", "int* y, const int* x, size_t m", "y[i] = i < m ? x[i] : -1;");
  const Buffer<int> y = context.buffer<int>(64);
  std::vector<int> expected(64, -1);
  pad.set_args(y, nullptr, 0).enqueue(queue, 64);
  EXPECT_EQ(queue.to_vector(y), expected);
  pad.set_args(y, context.buffer(std::vector{7}), 1).enqueue(queue, 64);
  expected[0] = 7;
  EXPECT_EQ(queue.to_vector(y), expected);
}

}  // namespace
}  // namespace clwhy::test
