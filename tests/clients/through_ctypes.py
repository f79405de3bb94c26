"""Calls OpenCL with the standard library alone, so that any version of Python can run it."""

import ctypes

flush = ctypes.CDLL("libOpenCL.so.1").clFlush


def größe() -> None:
    flush(None)  # in a function


for _ in range(200):  # long enough for the interpreter to specialise the code
    größe()
    flush(None)  # at the top
for line in range(1, 4):  # as in a notebook, each code object may take the last one's address
    exec(compile("\n" * (line - 1) + "flush(None)", "<ipython-input>", "exec"))
