"""A pyopencl program for test_clients.py, whose comments mark the lines that it looks for."""

import threading

import numpy
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }")
twice = program.build(cache_dir=False).twice
values = numpy.arange(64, dtype=numpy.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)  # creates


def launch() -> None:
    twice(queue, values.shape, None, buffer)  # launches in a function


for _ in range(3):
    twice(queue, values.shape, None, buffer)  # launches in a loop
thread = threading.Thread(target=launch)
thread.start()
thread.join()
cl.enqueue_copy(queue, values, buffer)  # reads without the GIL
print(values.sum(), queue.properties)
