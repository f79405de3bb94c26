// Makes a compiler read the headers that a trace holds, and none of today's files.
//
// Each set of headers gets a tree of its own, `headers/HASH/`, which stands for the recorded
// machine's root folder. The build runs in that tree's copy of the recorded working folder.
#pragma once

#include "experiment/script/script.hpp"
#include "model/builds.hpp"

namespace clwhy::experiment {

struct Header {
  std::string path, text;
  bool embedded = false;  // `path` is then the name that clCompileProgram was given
};

// All that one run of the compiler reads. Change any of it before staging.
struct BuildInput {
  std::string code, options;
  std::string folder;  // the working one; empty if the code includes nothing
  std::vector<Header> headers;
  bool reads_todays_files = false;   // since the trace is too old to hold headers
  std::vector<std::string> caveats;  // a clause each, on what the trace lacks
};
BuildInput recorded_input(const model::Model& model, const model::Compilation& compilation);

// The same, with paths that lead into the tree. `folder` and those of the files are relative to a
// workspace, and stay inside it. A path that ends with a slash is of a folder.
BuildInput staged(BuildInput input);

// Stages each build that includes something, and enters its folder before it.
Script with_recorded_headers(const model::Model& model, Script script);

}  // namespace clwhy::experiment
