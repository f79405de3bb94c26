// What went into a program's builds.
#pragma once

#include <string_view>
#include <vector>

#include "model/model.hpp"

namespace clwhy::model {

// The program's latest build that did not fail, up to and including the call `last`; or null.
const Program::Build* build_before(const Model& model, ObjectId program, CallId last = {});

// One run of the compiler: a program's own code, with that build's options and headers.
struct Compilation {
  ObjectId program;
  const Program::Build* build;  // never null
};

// For a linked program, the compilations of its inputs as they were at the link, through libraries
// too. For any other, its own. A function's are compilations_of(model, it.program, it.build).
std::vector<Compilation> compilations_of(const Model& model, ObjectId program, CallId last = {});

// An embedded header by its name, or else the file that the build would have opened by this path,
// which may be relative to its directory. Null if there was none.
const Program::Header* find_header(const Program::Build& build, std::string_view path);

}  // namespace clwhy::model
