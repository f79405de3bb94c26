"""The conftest.py of a user's project, which test_plugin.py copies and runs."""

import pyopencl as cl
import pytest

CONTEXT = cl.Context(cl.get_platforms()[0].get_devices())
SOURCE = """
kernel void fill(global int* out) {
  out[get_global_id(0)] = 7;
}
"""


@pytest.fixture(scope="session")
def queue():
    return cl.CommandQueue(CONTEXT)


@pytest.fixture(scope="session")
def fill(queue):
    kernel = cl.Program(CONTEXT, SOURCE).build().fill
    out = cl.Buffer(CONTEXT, cl.mem_flags.READ_WRITE, 4 * 64)
    return lambda items, group=1: kernel(queue, (items,), (group,), out)
