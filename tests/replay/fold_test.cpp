#include "repro/fold.hpp"

#include <gtest/gtest.h>

#include <bit>

namespace clwhy::repro {
namespace {

std::string folded_text(LoopFolder& folder, std::vector<Code> lines) {
  std::string text;
  for (const Code& line : folder.fold(std::move(lines))) text += line.text() + "\n";
  return text;
}

Code call_of(const char* name, uint64_t value) { return name + ("(" + Code::number(value) + ");"); }

TEST(Fold, LeavesShortRunsAlone) {
  LoopFolder folder;
  EXPECT_EQ(folded_text(folder, {call_of("f", 1), call_of("f", 2), call_of("f", 3)}),
            "f(1);\nf(2);\nf(3);\n");
}

TEST(Fold, NestsLoopsAndFollowsProgressions) {
  std::vector<Code> lines;
  for (int frame = 0; frame < 5; frame++) {
    for (int pass = 0; pass < 4; pass++) lines.push_back(call_of("f", 100 * frame - 2 * pass));
    lines.push_back(call_of("g", 7));
  }
  LoopFolder folder;
  EXPECT_EQ(folded_text(folder, lines),
            "for (long long j = 0; j < 5; j++) {\n"
            "  for (long long i = 0; i < 4; i++) {\n"
            "    f(100 * j - 2 * i);\n"
            "  }\n"
            "  g(7);\n"
            "}\n");
  EXPECT_EQ(folder.table_definition(), "");
}

TEST(Fold, FindsTheInnerLoopWhereTheOuterOneStartsFirst) {
  std::vector<Code> lines;
  for (int frame = 0; frame < 5; frame++) {
    lines.push_back(Code("load(") + Code::number(frame + 1, Code::data_file) + ");");
    for (int pass = 0; pass < 20; pass++) lines.push_back(call_of("f", pass));
  }
  LoopFolder folder;
  EXPECT_EQ(folded_text(folder, lines),
            "for (long long j = 0; j < 5; j++) {\n"
            "  load(numbered(\"data/%d.bin\", 1 + j));\n"
            "  for (long long i = 0; i < 20; i++) {\n"
            "    f(i);\n"
            "  }\n"
            "}\n");
}

TEST(Fold, PutsIrregularNumbersInATable) {
  LoopFolder folder;
  EXPECT_EQ(
      folded_text(folder, {call_of("f", 3), call_of("f", 1), call_of("f", 4), call_of("f", 1)}),
      "for (long long i = 0; i < 4; i++) {\n  f(recorded[i]);\n}\n");
  EXPECT_EQ(folder.table_definition(),
            "static const long long recorded[] = {\n  3, 1, 4, 1,\n};\n");
}

TEST(Fold, SpellsFloatsExactly) {
  const auto spelt = [](float value) {
    return Code::number(std::bit_cast<uint32_t>(value), Code::float_bits).text();
  };
  EXPECT_EQ(spelt(0.1F), "0.1f");
  EXPECT_EQ(spelt(2), "2.0f");
  EXPECT_EQ(spelt(-0.0F), "-0.0f");
  EXPECT_EQ(spelt(std::numeric_limits<float>::infinity()), "as_float(0x7f800000)");
}

TEST(Fold, TextStaysText) {
  EXPECT_EQ(c_string(std::string_view("a\"\\?\n\0001\xff", 8)), R"("a\"\\\?\012\0001\377")");
  EXPECT_EQ(c_comment_text("x */\\\n?\?/"), "x _______");
}

}  // namespace
}  // namespace clwhy::repro
