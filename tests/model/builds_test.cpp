#include "model/builds.hpp"

#include <gtest/gtest.h>

#include "support/scripted_run.hpp"

namespace clwhy::test {
namespace {

using trace::header::State;

std::vector<uint64_t> stored(ScriptedRun& run, const std::string& text) {
  const uint64_t hash = std::hash<std::string>()(text);
  run.record(Kind::blob, {hash, 0, text.size(), 0}, {{trace::blob::bytes, text}});
  return {hash, 0, text.size()};
}

Handle from_source(ScriptedRun& run, const std::string& text) {
  return run.create(Api::clCreateProgramWithSource,
                    {{"context", run.context}, {"code", stored(run, text)}});
}

TEST(Builds, ALinkLeadsToItsInputsOptionsAndHeadersAsTheyWere) {
  ScriptedRun run;
  const Handle given = from_source(run, "given"), part = from_source(run, "part");
  run.record(Kind::build_directory, {part}, {{trace::build_directory::path, "/app"}});
  run.record(Kind::header, {part, uint64_t(State::stored), stored(run, "disk")[0], 0, 4},
             {{trace::header::path, "/app/inc/k.h"}});
  run.record(Kind::header, {part, uint64_t(State::unreadable)},
             {{trace::header::path, "/app/locked.h"}});
  run.call(Api::clCompileProgram, {{"program", part},
                                   {"options", std::string("-DN=1")},
                                   {"headers", std::vector{given}},
                                   {"header_names", stored(run, "given.h")}});
  run.create(Api::clLinkProgram, {{"context", run.context}, {"inputs", std::vector{part}}});
  run.call(Api::clCompileProgram, {{"program", part}, {"options", std::string("-DN=2")}});
  const model::Model model = run.load();

  const auto compilations = compilations_of(model, model.programs[2].object);
  ASSERT_EQ(compilations.size(), 1U);
  const model::Program::Build& build = *compilations[0].build;
  EXPECT_EQ(build.options, "-DN=1");
  ASSERT_EQ(build.headers.size(), 2U);
  EXPECT_EQ(model.blobs[find_header(build, "./inc/../inc/k.h")->blob].bytes, "disk");
  EXPECT_EQ(model.blobs[find_header(build, "given.h")->blob].bytes, "given");
  EXPECT_EQ(find_header(build, "k.h"), nullptr);
  EXPECT_EQ(build.missing_headers, std::vector<std::string>{"/app/locked.h could not be read"});
  EXPECT_TRUE(build.headers_recorded);
  EXPECT_FALSE(model.programs[1].builds[1].headers_recorded);
}

}  // namespace
}  // namespace clwhy::test
