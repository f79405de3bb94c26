// The words in which every report names things. Names from a trace are not escaped here.
#pragma once

#include <string>

#include "model/model.hpp"

namespace clwhy::model {

// "app.cpp:88"; failing that "run_filter in libfoo.so", "libfoo.so+0x1a2b" or "an unknown place".
std::string describe_site(const Model& model, SiteId site);
std::string describe_site(const Model& model, CallId call);

// "thread 2", or "thread 2 of process 4711" if the run has several processes.
std::string describe_thread(const Model& model, ThreadId thread);

// "buffer #3", "queue #1", "kernel `blur`", "the event of `blur`", "user event".
std::string name_object(const Model& model, ObjectId object);

// "buffer #3 (4 KiB, CL_MEM_COPY_HOST_PTR, app.cpp:41)".
std::string describe_object(const Model& model, ObjectId object);

// "launch", "read", "user event".
std::string_view kind_name(CommandKind kind);

// "`blur`", "the 4 KiB read of buffer #3", "a marker".
std::string describe_command(const Model& model, CommandId command);

// "the enqueue of `blur`", "clReleaseMemObject of buffer #3", "clFinish".
std::string describe_call(const Model& model, CallId call);

// "argument 2 (`data`)".
std::string name_parameter(const Function& function, size_t index);

// The value that a launch passed: "buffer #3", "2.5", "4 KiB of local memory", "unset".
std::string describe_argument(const Model& model, const Function& function, size_t index,
                              const Argument& argument);

// A launch's number among those of its kernel's name, from 1. Takes a pass over the commands.
uint64_t launch_number(const Model& model, CommandId launch);

}  // namespace clwhy::model
