// Phrases and judgements that several of the rules use.
#pragma once

#include <fmt/core.h>

#include <string>

#include "diagnose/rules/wrong/inquiry.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"
#include "opencl/names.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose::wrong {

// "app.cpp:88"; without a source line, also the launch's number and the thread.
std::string locate(const Model& model, CallId call);
// "`blur` (app.cpp:88)".
std::string command_at(const Model& model, CommandId command);
// "clFinish (app.cpp:90)".
std::string call_at(const Model& model, CallId call);
// "argument 2 (`data`)".
std::string argument_name(Inquiry& inquiry, FunctionId function, size_t index);
// "blur(in = buffer #1 (4 KiB), n = 1000), global size 1024".
std::string launch_with_arguments(Inquiry& inquiry, CommandId launch);
// "queue", "memory object".
std::string_view type_noun(Type type);

Occurrence occurrence_of(const Model& model, CallId call);
inline int64_t whole(uint64_t value) { return static_cast<int64_t>(value); }
inline bool accepted(const Call& call) { return call.returned && call.status == CL_SUCCESS; }
// Whether the trace shows the command complete, by a status or by its stamps.
bool finished(Inquiry& inquiry, CommandId command);
// After it, the program only released objects or fetched a build log.
bool is_last_act(const Model& model, CallId call);
// Records were lost, so what seems to be missing from the program may be missing from the trace.
bool has_gaps(const Model& model);

// A broken rule of the API, in words that do not depend on what the driver made of it.
struct Cause {
  std::string id;  // evidence.cause
  std::string problem, remedy;
  std::string detail;  // further sentences
  EvidenceList evidence;
};
// Words the finding as a certain error, and says whether the driver refused the call, accepted it
// or never came back.
void state_cause(const Model& model, Finding& finding, CallId call, Cause cause);
// Lowers a finding to a warning if the driver accepted its call, and the program lived.
void excuse_if_accepted(const Model& model, Finding& finding);
// "The enqueue of `blur`: " and the like, to go before a problem.
std::string about_call(const Model& model, CallId call);

// For a finding that rests on something being absent from the trace.
void doubt_if_gaps(const Model& model, Finding& finding);

}  // namespace clwhy::diagnose::wrong
