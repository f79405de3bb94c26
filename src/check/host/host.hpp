// The check of the program's use of host memory, behind the rule early-host-access.
//
// The driver gets the program's own pointers, and no page is protected, so system calls and the
// program's SIGSEGV handler work as they always do. Two other means find a fault.
//
// A write's source is hashed at the enqueue, and again when the program learns of the write's end.
// That finds a change to any byte, by any thread or system call, but not its line. A source is not
// hashed if commands may write it too: SVM, the memory of a CL_MEM_USE_HOST_PTR object, or what was
// once the target of a non-blocking read or map.
//
// Watchpoints name the line, and are all that reads, maps and unmaps have. A thread has four, and
// they need Linux 4.17. They report by SIGURG, so a thread that blocks that signal gets none, nor
// does a program that handles it, a callback, or more than 32 threads at once. They pass over the C
// library's accesses near either end or in a rectangle, since its string functions load beyond a
// neighbouring string. A hit is put on record at the next OpenCL call or at exit, so a crash before
// then loses it.
//
// The program learns of a command's end, in any thread, from clFinish, a wait, a status or
// profiling query, a callback, or any of those for a command that must follow it. Where it might
// learn of it outside its calls, the check of that command stops: at a native kernel, a command
// buffer, a hand-over to another API, a destructor callback, the queue's last release, or a launch
// in a program with fine-grained SVM or host USM.
//
// Use after an unmap is checked only for coarse-grained SVM and for buffers on PoCL's and Intel's
// CPU devices, since other drivers may free a mapping; and not while a user event could hold the
// unmap.
#pragma once

#include "check/call.hpp"

namespace clwhy::check::host {

// Spans one call of the program's. Neither step throws.
class CallCheck {
 public:
  // It makes the call itself if that sets a callback.
  CallCheck(Call& call, uint64_t* arguments);
  void after_call();

 private:
  void before();
  void after();
  void after_enqueue();

  Call& call_;
  uint64_t* arguments_;
  std::vector<uint64_t> awaited_;  // the claims that the wait list covers
};

}  // namespace clwhy::check::host
