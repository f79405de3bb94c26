"""A pyopencl program whose comments name the rule that must point at their line."""

import numpy
import pyopencl as cl

SOURCE = """
kernel void look_up(global float* out, global float* table) { out[0] += table[0]; }
"""

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build(cache_dir=False)
look_up = program.look_up
values = numpy.ones(4 << 20, dtype=numpy.float32)
out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values[:1])
table = cl.Buffer(context, cl.mem_flags.READ_WRITE, values.nbytes)

for _ in range(12):
    cl.enqueue_copy(queue, table, values)  # redundant-transfer
    look_up(queue, (1,), (1,), out, table)
for _ in range(1000):
    look_up(queue, (1,), (1,), out, table).wait()  # sync-per-launch
