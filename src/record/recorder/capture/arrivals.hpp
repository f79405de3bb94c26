// Non-blocking reads and maps whose data has yet to be identified.
//
// A program may reuse their memory as soon as it learns that they are complete. It learns that only
// from a call's return or in a callback, so each of those first takes in what has arrived.
#pragma once

#include "record/recorder/capture/region.hpp"

namespace clwhy::recorder::capture {

// Takes over one reference to the event. Memory that an earlier arrival shares is given up on.
void expect_arrival(const Library& library, cl_event event, uint64_t ticket, const Region& region);

// Whether a command may still be writing there.
bool is_arriving(const Region& region);
void abandon_arrivals(const Region& region);
bool holds_event(cl_event event);

void take_in_arrivals(Stream& stream);

void reset_arrivals_after_fork();

}  // namespace clwhy::recorder::capture
