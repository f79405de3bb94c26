// All that the generated C says of the program beyond its script. A private reproducer gets labels
// that come from the script alone.
#pragma once

#include <string>
#include <unordered_map>

#include "experiment/script/from_model.hpp"
#include "repro/goal.hpp"

namespace clwhy::repro {

struct Labels {
  struct Name {
    std::string stem;  // a C identifier that is no keyword, and gets a number where it repeats
    uint32_t kin = 0;  // a released object's variable serves the next one of the same stem and kin
    bool numbered = true;
  };
  std::vector<Name> names;                                 // by variable
  std::unordered_map<model::CallId, std::string> notes;    // fit for a comment
  std::unordered_map<model::CallId, std::string> scalars;  // the OpenCL C type that a call sets
};

Labels make_labels(const model::Model& model, const Script& script, const Goal& goal,
                   bool anonymous);

}  // namespace clwhy::repro
