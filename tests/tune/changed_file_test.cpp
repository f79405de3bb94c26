#include "tune/changed_file.hpp"

#include <gtest/gtest.h>

namespace {

using clwhy::tune::changed_file;

const std::string old_kernel = "kernel void k(global int* a) {\n  a[0] = 1;\n  a[1] = 2;\n}\n";
const std::string new_kernel =
    "kernel void k(global int* restrict a) {\n  a[0] = 1;\n  // \"new\"\n  a[1] = 2;\n}\n";

std::string with_crlf(const std::string& text) {
  std::string result;
  for (const char c : text) result += c == '\n' ? "\r\n" : std::string(1, c);
  return result;
}

TEST(ChangedFile, KeepsWhatTheProgramDroppedAndLeavesOutWhatItAdded) {
  const std::string mark = "\xEF\xBB\xBF", added = "#define N 4\n";
  EXPECT_EQ(changed_file(mark + with_crlf(old_kernel), added + old_kernel, added + new_kernel),
            mark + with_crlf(new_kernel));
  EXPECT_EQ(changed_file(with_crlf(old_kernel), with_crlf(old_kernel), with_crlf(new_kernel)),
            with_crlf(new_kernel));
}

TEST(ChangedFile, FollowsTheStyleOfAStringInHostCode) {
  EXPECT_EQ(changed_file(R"(char quote = '"';  // it's "k"
const char* text = "kernel void k(global int* a) {\n"
    "  a[0] = 1;\n"
    "  a[1] = 2;\n"  /* the last */
    "}\n";
)",
                         old_kernel, new_kernel),
            R"(char quote = '"';  // it's "k"
const char* text = "kernel void k(global int* restrict a) {\n"
    "  a[0] = 1;\n"
    "  // \"new\"\n"
    "  a[1] = 2;\n"  /* the last */
    "}\n";
)");
  EXPECT_EQ(changed_file("s = \"a\\n\\\nb\\n\\\nc\\n\\\nd\";", "a\nb\nc\nd", "a\nx\ny\nc\nd"),
            "s = \"a\\n\\\nx\\n\\\ny\\n\\\nc\\n\\\nd\";");
  EXPECT_EQ(changed_file("\"a\\n\"\n\"b\\n\"\n\"c\\n\";", "a\nb\nc\n", "a\nc\n"),
            "\"a\\n\"\n\"c\\n\";");
  EXPECT_EQ(changed_file("f(\"k() { g(); }\");", "k() { g(); }", "k() {\n#pragma x\n g(); }"),
            "f(\"k() {\\n#pragma x\\n g(); }\");");
  EXPECT_EQ(changed_file("f(R\"(" + old_kernel + ")\");", old_kernel, new_kernel),
            "f(R\"(" + new_kernel + ")\");");
}

TEST(ChangedFile, FindsAKernelInAScriptThoughALibraryAddedToIt) {
  const std::string comment = "// " + std::string(200, '-') + "\n", added = "\nint added = 0;";
  EXPECT_EQ(changed_file("run('''" + comment + old_kernel + "''')", comment + old_kernel + added,
                         comment + new_kernel + added),
            "run('''" + comment + new_kernel + "''')");
}

TEST(ChangedFile, LeavesAFileThatDoesNotHoldTheSourceJustOnce) {
  EXPECT_FALSE(changed_file(old_kernel + old_kernel, old_kernel, new_kernel));
  EXPECT_FALSE(changed_file("void f() {\n  a[0] = 1;\n  a[1] = 2;\n}\n", old_kernel, new_kernel));
  EXPECT_FALSE(changed_file("{\"a\\n\", \"b\\n\"}", "a\nb\n", "a\nx\nb\n"));
  EXPECT_FALSE(changed_file("", old_kernel, new_kernel));
}

}  // namespace
