// The words of a script, in which all of repro/ speaks.
#pragma once

#include "experiment/script/from_model.hpp"

namespace clwhy::repro {

using experiment::Api;
using experiment::Data;
using experiment::no_variable;
using experiment::Script;
using experiment::Step;
using experiment::Type;
using experiment::Value;
using experiment::Variable;

}  // namespace clwhy::repro
