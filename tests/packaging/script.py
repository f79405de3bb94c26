"""A pyopencl program, which overruns its buffer if it is given a number above 64."""

import sys

import numpy
import pyopencl as cl

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
twice = cl.Program(queue.context, """
kernel void twice(global float* x) {
  x[get_global_id(0)] *= 2;
}""").build().twice
values = numpy.ones(64, numpy.float32)
buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
twice(queue, (int(sys.argv[1]),), None, buffer)
cl.enqueue_copy(queue, values, buffer)
