"""The same kinds of mistake through pyopencl, marked as programs.hpp describes."""

import contextlib

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(
    context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
program = cl.Program(context, """
    typedef const float input;
    kernel void twice(global float* out, global input* in) {
      out[get_global_id(0)] = 2 * in[get_global_id(0)];
    }""").build()
twice = cl.Kernel(program, "twice")
# expect: note kernel-name
hasattr(program, "_repr_html_")
host = np.ones(1000, np.float32)
x, y, z = (cl.Buffer(context, cl.mem_flags.READ_WRITE, host.nbytes) for _ in range(3))

cl.enqueue_copy(queue, x, host)
twice(queue, host.shape, None, y, x)
twice(queue, host.shape, None, z, x)
queue.finish()
for _ in range(100):
    first = twice(queue, host.shape, None, y, x)
    twice(queue, host.shape, None, z, y, wait_for=[first]).wait()

twice(queue, host.shape, None, y, x)
# expect: error race "`twice` races with an earlier launch of itself"
twice(queue, host.shape, None, z, y)
queue.finish()

with contextlib.suppress(cl.Error):
    # expect: error not-a-multiple "use 250, or pad to 1024"
    twice(queue, host.shape, (256,), y, x)
with contextlib.suppress(cl.Error):
    # expect: error out-of-range "size 8000"
    cl.enqueue_copy(queue, np.empty(1000, np.float64), z)
with contextlib.suppress(cl.Error):
    # expect: error argument-size "`in`"
    twice.set_arg(1, np.float32(1))
with contextlib.suppress(cl.Error):
    # expect: error build-failed "typo"
    cl.Program(context, "kernel void f(global int* a) { *a = typo; }").build()
with contextlib.suppress(cl.Error):
    # expect: error build-options "-no-such-option"
    cl.Program(context, "kernel void f() {}").build("-no-such-option")
