// Recording without a launcher. With CLWHY_OUTPUT set, each process that calls OpenCL makes a pool
// and a trace of its own, and a thread of ours drains the one into the other.
// All but the first two functions do nothing under a launcher.
#pragma once

#pragma GCC visibility push(hidden)

namespace clwhy::recorder::own_collector {

void read_environment();
// Makes the pool and the trace. False if no recording was asked for, or it cannot be made.
bool start();
bool is_active();
bool is_draining();  // our thread runs

// Our thread runs only while a recorded one does, or it would keep the process alive.
void thread_started();
void thread_ended();

void finish_after_destructors();
bool forked_child();  // true if it is to start a trace of its own

}  // namespace clwhy::recorder::own_collector

#pragma GCC visibility pop
