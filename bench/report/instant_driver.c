// The scripted driver, with launches so short that millions are recorded in seconds.
#define TICK_NS 1
#define LAUNCH_NS 50
#include "board/small_gpu.c"  // NOLINT(bugprone-suspicious-include)

cl_int clEnqueueBarrier(cl_command_queue queue) { return CL_SUCCESS; }
