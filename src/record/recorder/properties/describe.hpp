// Writes `property` records: what the driver says of the objects that the program uses.
#pragma once

#include "record/recorder/calls/call.hpp"

namespace clwhy::recorder {

struct Describer {
  const Library& library;
  Stream& stream;
};

// Describes whatever a call that has just returned made or listed.
void describe_results(const Call& call);

// For objects that were made unseen: by an unknown extension, or in the parent of a fork.
void describe_queue(const Describer& to, cl_command_queue queue);
void describe_unseen_arguments(const Call& call);
extern Relaxed<bool> has_unseen_objects;

// How many bytes clEnqueueFillImage reads: a depth image's colour is a single float.
size_t fill_color_size(uint64_t image);

void describe_failed_build(const Describer& to, cl_program program);

void reset_descriptions_after_fork();

}  // namespace clwhy::recorder
