// Staging a build, for what no recording at hand has.
#include "experiment/script/headers.hpp"

#include <gtest/gtest.h>

namespace clwhy::experiment {
namespace {

TEST(Headers, AnOlderTraceSaysThatItReadsTodaysFiles) {
  model::Model model;
  model.run.facts = {{"directory", "/home/me"}};
  const std::string source = "# include \"k.h\"\n";
  const model::ObjectId program = model.objects.add({.type = Type::program});
  model.programs.push_back({.object = program,
                            .origin = model::Program::Origin::source,
                            .code = {model.blobs.add({.size = source.size(), .bytes = source})}});
  const model::Program::Build build{.options = "-I inc"};
  const BuildInput input = staged(recorded_input(model, {program, &build}));
  EXPECT_EQ(input.folder, "/home/me");
  EXPECT_EQ(input.options, "-I inc");
  ASSERT_EQ(input.caveats.size(), 1);
  EXPECT_NE(input.caveats[0].find("today's files"), std::string::npos);
}

TEST(Headers, NoPathOfADamagedTraceLeavesItsTree) {
  const BuildInput input =
      staged({.options = "-I ../../../up -I/usr/include",
              .folder = "../a",
              .headers = {{"../../etc/x.h"}, {"/a/../../b.h"}, {"/..\\..\\c.h"}}});
  EXPECT_TRUE(input.options.starts_with("-I ../../../up -I./../usr/include "));
  for (const Header& header : input.headers) {
    EXPECT_TRUE(header.path.starts_with("headers/")) << header.path;
    EXPECT_EQ(header.path.find("/../"), std::string::npos) << header.path;
    EXPECT_EQ(header.path.find('\\'), std::string::npos) << header.path;
  }
}

TEST(Headers, ABuildFromWindowsIsStagedAsOneFromLinux) {
  const BuildInput windows =
      staged({.code = "#include \"sub\\a.h\"\n#include <c:\\lib\\b.h>\nchar end = '\\n';",
              .options = R"(-I ..\inc -I "C:\my lib" -DEND='\n')",
              .folder = "/C:/work",
              .headers = {{"/C:/inc/sub/a.h"}, {"/C:/lib/b.h"}}});
  const BuildInput from_linux =
      staged({.code = "#include \"sub/a.h\"\n#include </C/lib/b.h>\nchar end = '\\n';",
              .options = R"(-I../inc -I"/C/my lib" -DEND='\n')",
              .folder = "/C/work",
              .headers = {{"/C/inc/sub/a.h"}, {"/C/lib/b.h"}}});
  EXPECT_EQ(windows.code, from_linux.code);
  EXPECT_EQ(windows.options, from_linux.options);
  EXPECT_EQ(windows.folder, from_linux.folder);
  EXPECT_EQ(windows.headers[0].path, from_linux.headers[0].path);
}

}  // namespace
}  // namespace clwhy::experiment
