"""Host programs for `clwhy check`: script.py CASE [fixed]. HERE marks where a finding lies."""

import os
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

CASE, FIXED = sys.argv[1], "fixed" in sys.argv
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
SOURCE = """kernel void number(global int* out) { out[get_global_id(0)] = get_global_id(0); }
kernel void twice(global const int* in, global int* out) {
  out[get_global_id(0)] = 2 * in[get_global_id(0)];
}"""


def empty(count):
    return cl.Buffer(context, 0, 4 * count)


def download(buffer):
    data = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, data, buffer)
    return data


def double(buffer, program=None):
    out = empty(buffer.size // 4)
    program = program or cl.Program(context, SOURCE).build()
    program.twice(queue, (out.size // 4,), None, buffer, out)
    return download(out)


def short_upload():
    data = empty(64)
    cl.enqueue_copy(queue, data, np.ones(32, np.int32))
    cl.enqueue_fill_buffer(queue, data, np.int32(1), 128, 128 if FIXED else 124)
    double(data)


def short_map():
    data = empty(64)
    count = 64 if FIXED else 63
    view, _ = cl.enqueue_map_buffer(queue, data, cl.map_flags.WRITE, 0, count, np.int32)
    view[:] = 1
    view.base.release(queue)
    double(data)


def copied_hole():
    program = cl.Program(context, SOURCE).build()
    first, second = empty(64), empty(64)
    program.number(queue, (63,), None, first)
    cl.enqueue_copy(queue, second, first)
    if FIXED:
        cl.enqueue_fill_buffer(queue, second, np.int32(1), 252, 4)
    double(second, program)


def sub_buffer():
    program = cl.Program(context, SOURCE).build()
    whole = empty(512)
    program.number(queue, (256,), None, whole.get_sub_region(1024, 1024))
    double(whole.get_sub_region(1024 if FIXED else 0, 1024), program)


def short_launch():
    out = empty(100)
    cl.Program(context, SOURCE).build().number(queue, (100 if FIXED else 96,), (4,), out)
    download(out)


def gated():
    """The launch waits for an event that is set only after later calls."""
    unordered = cl.CommandQueue(
        context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    number, gate = cl.Program(context, SOURCE).build().number, cl.UserEvent(context)
    held, free = empty(64 if FIXED else 60), empty(64)
    first = number(unordered, (64,), None, held, wait_for=[gate])
    number(unordered, (64,), None, free).wait()
    gate.set_status(cl.command_execution_status.COMPLETE)
    first.wait()


def own_cache():
    path = Path("program.bin")
    if not path.exists():
        path.write_bytes(cl.Program(context, SOURCE).build(cache_dir=False).binaries[0])
    program = cl.Program(context, context.devices, [path.read_bytes()]).build()
    program.number(queue, (64,), None, empty(64 if FIXED else 60)).wait()


def linked():
    shared = "typedef struct { int step; } Plan;\nvoid put(global int* out, Plan plan);\n"
    sources = [shared + "kernel void outer(global int* out) { Plan p = {STEP}; put(out, p); }",
               shared + "void put(global int* out, Plan plan) {\n  out[plan.step] = 1;\n}"]
    parts = [cl.Program(context, it).compile([f"-DSTEP={3 if FIXED else 4}"]) for it in sources]
    cl.link_program(context, parts).outer(queue, (1,), None, empty(4)).wait()


def linked_statics():
    """Both units have a static `step`, and the same text for a function that calls it."""
    shared = ("typedef struct {{ int step; }} Plan;\nstatic int step(void) {{ return {}; }}\n"
              "static int place(Plan plan) {{ return plan.step + step(); }}\n"
              "void put(global int* out, int i);\n")
    sources = [shared.format(1) + "kernel void outer(global int* o) { put(o, place((Plan){0})); }",
               shared.format(2 if FIXED else 3)
               + "void put(global int* out, int i) { out[place((Plan){i})] = 1; }"]
    parts = [cl.Program(context, it).compile() for it in sources]
    cl.link_program(context, parts).outer(queue, (1,), None, empty(4)).wait()


def pinned():
    """A new buffer is mapped for reading, only to get host memory."""
    flags = cl.mem_flags.ALLOC_HOST_PTR if FIXED else 0
    cl.enqueue_map_buffer(queue, cl.Buffer(context, flags, 256), cl.map_flags.READ, 0, 64, np.int32)


def header():
    """The driver's own macros choose the branch, and the header is gone before the launch."""
    Path("dé fs.h").write_bytes(
        b"#if defined(POCL_DEVICE_ADDRESS_BITS) && __OPENCL_VERSION__ > 99\r\n"
        b"void put(global int* out, int i) { out[i] = 1; }\r\n#endif\r\n")
    source = '#include "dé fs.h"\nkernel void k(global int* out, int i) { put(out, i); }'
    kernel = cl.Program(context, source).build(["-I", "."], cache_dir=False).k
    os.remove("dé fs.h")
    kernel(queue, (1,), None, empty(4), np.int32(3 if FIXED else 4)).wait()


def pointer_in_svm():
    source = """typedef struct { global int* cells; } Holder;
kernel void k(global Holder* holder, int i) { holder->cells[i] = 1; }"""
    cells = cl.svm_empty(context, cl.svm_mem_flags.READ_WRITE, 16, np.int32)
    holder = cl.svm_empty(context, cl.svm_mem_flags.READ_WRITE, 1, np.uint64)
    cl.enqueue_copy(queue, cl.SVM(holder), np.array([cells.ctypes.data], np.uint64))
    kernel = cl.Program(context, source).build(["-cl-std=CL2.0"]).k
    kernel(queue, (1,), None, cl.SVM(holder), np.int32(15 if FIXED else 16)).wait()


def program_variable():
    source = "global int calls;\nkernel void count(global int* out) { *out = ++calls; }"
    count, out = cl.Program(context, source).build(["-cl-std=CL2.0"]).count, empty(1)
    for _ in range(2):
        count(queue, (1,), None, out)
    print(download(out)[0])


globals()[CASE]()
sys.exit(int(os.environ.get("STATUS", 0)))
