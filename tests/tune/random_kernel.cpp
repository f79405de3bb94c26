#include "random_kernel.hpp"

#include <functional>
#include <random>

namespace {

// In a pattern, $X stands for a new piece of that kind: see Generator::piece().
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  RandomKernel run() {
    choose_launch();
    kernel_.aliased = chance(15);
    const bool has_barriers = kernel_.range.local && chance(12);
    std::string body = statements(2 + below(3));
    if (chance(3)) body += "{\nfloat* own = &s;\n*own += 1;\nx += s;\n}\n";
    if (chance(10)) body += add_race();
    body += fill("a[e] += x + y + t[0] + t[1];\nq[e] = (uint)q[e] + (uint)v + u + (uint)z;\n");
    kernel_.source =
        prelude() +
        "kernel void k(global float* a, global float* b, global const float* c,\n"
        "  global const int* p, global int* q, global int* h, int n, const int m, float s) {\n" +
        ids() + (has_barriers ? tile() : "") + guarded(variables(has_barriers) + body) + "}\n";
    return kernel_;
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  bool chance(size_t percent) { return below(100) < percent; }
  template <class T>
  T pick(std::initializer_list<T> all) {
    return all.begin()[below(all.size())];
  }
  std::string one_of(std::initializer_list<const char*> patterns) { return fill(pick(patterns)); }

  void choose_launch() {
    clwhy::kernel::Range& range = kernel_.range;
    range.dimensions = 1 + below(2);
    range.global = {pick<uint64_t>({16, 32, 48, 64, 37, 17, 50}),
                    range.dimensions == 2 ? pick<uint64_t>({4, 8, 3, 5}) : 1, 1};
    if (chance(70)) range.local = {range.global[0] % 8 ? 1U : 8U, range.global[1] % 2 ? 1U : 2U, 1};
    kernel_.n = static_cast<int>(range.global[0] - below(2) * below(12));
  }

  static std::string prelude() {
    return "#define REAL float\n#define AT(row, column) ((row) * 64 + (column))\n#define SQUARE(w) "
           "((w) * (w))\n"
           "#define ADD(to, w) do { to += (w); } while (0)\n#define OWN c[e]\n"
           "typedef struct { float first; int second; } Pair;\n"
           "float halved(float w) { return w * 0.5f + 1; }\nvoid bump(float* w, float by) { *w += "
           "by; }\n";
  }

  std::string ids() {
    const char* first = kernel_.range.local && chance(15)
                            ? "get_group_id(0) * get_local_size(0) + get_local_id(0)"
                            : "get_global_id(0)";
    // Either dimension may be the one along which addresses run.
    const char* element = kernel_.range.dimensions == 2 && chance(25)
                              ? "i * 8 + j"
                              : pick({"AT(j, i)", "j * 64 + i", "2 * (j * 64 + i)"});
    return std::string(pick({"int", "int", "uint", "size_t", "const int"})) + " i = " + first +
           ";\nint j = get_global_id(1);\n" + pick({"int", "const int", "uint", "long"}) +
           " e = " + element + " + 100;\n";
  }

  std::string tile() {
    return fill(
        "local float tile[2][8];\ntile[get_local_id(1)][get_local_id(0)] = "
        "c[e];\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
        "float shared = tile[get_local_id(1)][get_local_size(0) - 1 - get_local_id(0)];\n");
  }

  std::string variables(bool has_tile) {
    return std::string(has_tile ? "REAL x = shared"
                                : pick({"REAL x = c[e]", "float x = s", "float x = 0"})) +
           pick({", y = 1;\n", ";\nfloat y = c[e + 1];\n"}) +
           pick({"int v = 0;\n", "int v = p[e];\n", "int v = i;\n"}) +
           pick({"uint u = i - 2;\n", "uint u = 7;\n", "uint u = i + 2147483641u;\n",
                 "uint u = (i + 4290) * 1000003u;\n"}) +
           pick({"char z = i * 9;\n", "short z = 3;\n", "uchar z = p[e];\n"}) +
           "float t[2];\nt[0] = 0;\nt[1] = s;\nint k, l;\n";
  }

  std::string guarded(const std::string& body) {
    switch (below(6)) {
      case 0: return body;
      case 1: return "if (i >= n) return;\n" + body;
      case 2: return "if (i < 1 || i >= n - 1 || j > 5) {\nreturn;\n}\n" + body;
      case 3: return "if (i >= n) {\nb[e] = 0;\n} else {\n" + body + "}\n";
      default: return "if (i < n && j < 7) {\n" + body + "}\n";
    }
  }

  std::string add_race() {
    kernel_.has_race = true;
    return one_of({"a[e] = a[e - 2] + $F;\n", "b[e + 2] = $F;\nx += b[e];\n", "a[p[e]] += $F;\n",
                   "b[0] += $F;\n", "for (k = 0; k < m; k++) b[k] += $F;\n",
                   "if (c[e] > 1) b[e / 4] = x;\n",
                   "{\nglobal float* next = a + 2;\nnext[e] = $F;\n}\n", "v += atomic_inc(h);\n"});
  }

  std::string statements(size_t count) {
    std::string text;
    while (count--) text += statement() + "\n";
    return text;
  }

  std::string statement() {
    if (depth_ >= 2 || chance(45)) return simple();
    if (loops_.size() < 2 && chance(65)) return loop();
    return one_of({"if ($C) {\n$B}", "if ($C) {\n$B} else {\n$B}", "if ($C)\n$S",
                   "if ($C) $S else $S",
                   "switch (p[e] & 3) {\ncase 0: $S break;\ncase 1: $S\ndefault: $S\n}",
                   "{\nfloat x = y + $L; /* hides the other */\n$By += x;\n}",
                   "{\nglobal float* own = a + e;\n$B*own += $F;\n}",
                   ("{\nPair two;\ntwo.first = $F;\ntwo.second = $I;\n$Bx += two.first;\nv ^= "
                    "two.second;\n}")});
  }

  std::string simple() {
    if (!loops_.empty() && chance(45))
      return one_of({"a[e] += $F;", "a[e] += $L * $L;", "b[e] -= $F;", "x += $L * $L;",
                     "b[e] = b[e] * 0.5f + $F;", "q[e] ^= $I;"});
    if (chance(6))
      return loops_.empty() ? one_of({"if ($C) return;"})
                            : one_of({"if ($C) break;", "if ($C) continue;", "if ($C) return;"});
    return one_of({"x = $F;",           "y += $F;",
                   "x *= 0.75;",        "a[e] = $F;",
                   "b[e] = $F;",        "a[e] *= s;",
                   "b[e] += $F * 0.3;", "v = $I;",
                   "v += 1;",           "v++;",
                   "u = u * 3u + $I;",  "u -= 3;",
                   "z += p[e];",        "t[1] += $F;",
                   "t[p[e] & 1] = $F;", "q[e] = $I;",
                   "ADD(y, $F);",       "bump(&y, $F);",
                   "x = y = $F;",       "v = 3, x = $F;",
                   "y = s * s + x;",    "atomic_add(&h[p[e] & 7], $I);",
                   "atomic_inc(h + 1);"});
  }

  std::string loop() {
    const std::string counter = loops_.empty() ? "k" : "l";
    std::string head =
        pick({"for (@ = 0; @ < m; @++)", "for (@ = 0; @ < m; @++)", "for (int @ = 0; @ < 5; ++@)",
              "for (@ = m - 1; @ >= 0; @ -= 2)", "for (@ = i; @ < n - 8; @ += 5)",
              "for (int @ = i + 1; @ < 20; @ += 3)", "for (@ = 0; @ < p[e]; @++)",
              "for (@ = 0; @ < (int)i - 3 * m; @ += 7)",
              "\n#pragma unroll 2\nfor (@ = 0; @ < m; @++)", "@ = 0;\nwhile (@++ < m)"});
    for (size_t at = 0; (at = head.find('@')) != std::string::npos;) head.replace(at, 1, counter);
    loops_.push_back(counter);
    const std::string body = one_of({" {\n$B}", " {\n$B}", "\n$S"});
    loops_.pop_back();
    // A counter's last value may be read, too.
    return head + body +
           (head.find("int " + counter) == std::string::npos && chance(15)
                ? "\nv += " + counter + ";"
                : "");
  }

  std::string piece(char kind) {
    switch (kind) {
      case 'B': return statements(1 + below(3));
      case 'S': return simple();
      case 'K': return loops_.empty() ? "m" : loops_[below(loops_.size())];
      case 'L':
        return one_of({"c[e]", "c[e - 1]", "c[$K * 64 + i]", "c[i * 70 + $K]", "c[$K + j]",
                       "c[AT($K, i)]", "c[p[e] + i]", "c[200 - i]", "a[e]", "b[e]", "s", "y",
                       "t[1]", "*(c + e)", "2", "0.25f"});
      case 'C':
        return one_of({"$F > 1", "i < m", "i > 3 && i < 30", "j == 1", "m > 2", "p[e] & 1", "u > 5",
                       "u < 9", "i % 3 == 0", "!(i >= 20)", "i - 1 > 5", "v < m",
                       "2 * i >= n || m < 2", "(size_t)u < 40", "(int)u > 0", "u < 3000000000u"});
      case 'I':
        return one_of({"(int)i", "p[e]", "(v & 255) + m", "p[e] * $K", "(int)(i * 3 - m)", "z",
                       "(p[e] << 2) | j", "p[e] / 3", "(int)u >> 3", "min(v, 9)", "(x > y)",
                       "(int)(c[e] * 10)", "(int)get_global_id(0)", "-p[e]"});
      default:
        if (depth_ > 4 || chance(40)) return chance(2) ? "OWN" : piece('L');
        return one_of({"$F + $F", "$L * $L + $F", "$F - s * s", "($F) * $L", "-($F)", "($F) / 3",
                       "sqrt(fabs(x + $F))", "fmax($L + x, x)", "SQUARE($L)", "halved($F)",
                       "(x > y ? x : s)", "($C ? $L : 1.5f)", "(float)(0.1 * $L)", "(float)i",
                       "(float)u", "($I) * s", "cos(x)", "x"});
    }
  }

  std::string fill(const std::string& pattern) {
    std::string text;
    depth_++;
    for (size_t i = 0; i < pattern.size(); i++)
      text += pattern[i] == '$' ? piece(pattern[++i]) : std::string(1, pattern[i]);
    depth_--;
    return text;
  }

  std::mt19937 random_;
  RandomKernel kernel_;
  std::vector<std::string> loops_;  // their counters
  int depth_ = 0;
};

}  // namespace

RandomKernel random_kernel(unsigned seed) { return Generator(seed).run(); }
