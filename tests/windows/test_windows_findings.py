"""clwhy.exe finds what clwhy finds on Linux, at the same lines, with Intel's runtime on both."""

import json
import subprocess

import pytest

from support.harness import EXTRA_RUNTIMES, example
from support.wine import WINDOWS_BUILD, WINDOWS_HOME

# Rules that need page faults or waits for a core, which a trace from Windows lacks, or that fire by
# the machine's load.
BY_CHANCE = {"descheduled", "unexplained-stall", "first-touch", "launch-compile", "device-idle",
             "thread-contention", "slow-build", "bad-timestamps", "cold-timing"}
# In the cases of mistakes, these lie near their thresholds.
ON_THE_EDGE = {"buffer-churn", "waits-for-earlier-work"}
ENDLESS = {"hang", "long-kernel"}  # test_windows_recording.py has a hang
MAY_CRASH = {"released-twice", "rounded-up"}  # they damage the heap
SCRIPT = """import numpy as np
import pyopencl as cl

context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
data = np.ones(1000, np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
twice = cl.Program(context, "kernel void twice(global float* a) { a[get_global_id(0)] *= 2; }")
kernel = twice.build().twice
for _ in range(3):
    kernel(queue, (1000,), None, buffer)
try:
    kernel(queue, (1000,), (256,), buffer).wait()
    cl.enqueue_copy(queue, np.empty(2000, np.float32), buffer)
except cl.Error:
    pass
try:
    cl.enqueue_copy(queue, data, buffer, src_offset=400)
except cl.Error:
    cl.enqueue_copy(queue, data, buffer)
print(data[0])
"""


def cases():
    for name in ("example-mistakes", "example-performance", "example-stalls"):
        listed = subprocess.run([example(name), "--list"], capture_output=True, text=True)
        yield from ((name, case) for case in listed.stdout.split() if case not in ENDLESS)


def summary(report, ignored=frozenset()):
    def place(site):
        return site and (site["file"].replace("\\", "/").split("/")[-1], site["line"])
    return {(it["rule"], place(it["site"])) for it in report["findings"]
            if it["rule"] not in BY_CHANCE | ignored}


@pytest.mark.parametrize("name, case", list(cases()))
def test_examples(windows, name, case):
    there = windows.run(WINDOWS_BUILD / "bin" / name, case, expect=None).trace
    ignored = ON_THE_EDGE if name == "example-mistakes" else set()
    ignored = ignored | {"crash"} if case in MAY_CRASH else ignored
    # Read on Linux, a trace also gets the rules that need the compiler helper.
    assert summary(windows.report(there), ignored) == summary(
        windows.linux.diagnose(example(name), case, expect=None), ignored)


def test_a_script_on_pyopencls_wheel(whole_tool):
    script = whole_tool.folder / "mön script.py"
    script.write_text(SCRIPT)
    environment = {"PYOPENCL_NO_CACHE": "1"}
    done = whole_tool.run(WINDOWS_HOME / "python/python.exe", script.name, env=environment)
    here = whole_tool.linux.run(EXTRA_RUNTIMES / "venv/bin/python", script, env=environment)
    assert done.stdout == here.stdout
    found = summary(json.loads(whole_tool("report", "--json", done.trace).stdout))
    assert found == summary(whole_tool.linux.report(here.trace))
    assert ("call-failed", (script.name, 18)) in found
