"""Has a fault in a vendor's kernel, one in a kernel of its own, and a bad call for each."""

import contextlib
from pathlib import Path

import pyopencl as cl

OWN = """
kernel void fine(global int* out) {
  out[get_global_id(0) + 1] = 1;
}
kernel void own(global int* out) {
  out[get_global_id(0) + 1] = 1;
}
"""
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
own = cl.Program(queue.context, OWN).build().own
theirs = cl.Program(queue.context, Path("vendor é/theirs.cl").read_text()).build().theirs
out = cl.Buffer(queue.context, 0, 256)
for kernel in (own, theirs):
    kernel(queue, (64,), None, out).wait()  # launches
    with contextlib.suppress(cl.Error):
        kernel(queue, (64,), (7,), out)  # is refused
