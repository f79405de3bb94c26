#!/usr/bin/python3
"""Measures how long `clwhy run` goes on after a program with many distinct sources has ended.

The sources are generated, or spread evenly over a list as kernels.py takes it.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM = """
import json, sys, time, warnings
import pyopencl as cl
warnings.simplefilter("ignore")
context = cl.Context([cl.get_platforms()[0].get_devices()[0]])
for text, options in json.load(open(sys.argv[1])):
    program = cl._cl._Program(context, text)
    try:
        program.build(options.encode())
        program.all_kernels()[0].set_arg(0, None)  # which makes clwhy read the source
    except (cl.Error, IndexError):
        pass
print(time.monotonic())
"""
SOURCE = """float weigh(global const float* x, int i) {{ return x[i] * {0} + sin(x[i + 1]); }}
kernel void step{0}(global float* y, global const float* x, int n) {{
  local float tile[64];
  tile[get_local_id(0)] = weigh(x, get_global_id(0));
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < n; i++) y[get_global_id(0)] += tile[i % 64];
}}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="+", metavar="CLWHY", help="the builds to compare")
    parser.add_argument("--list", type=Path)
    parser.add_argument("--sources", type=int, default=50)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    count = arguments.sources
    sources = [(SOURCE.format(i), "") for i in range(count)]
    if arguments.list:
        listed = json.loads(arguments.list.read_text())
        chosen = [listed[i * len(listed) // count] for i in range(count)]
        sources = [(Path(it["file"]).read_text("latin-1"), it["options"]) for it in chosen]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sources.json").write_text(json.dumps(sources))
        for tool in arguments.tools:
            delays = []
            for _ in range(arguments.runs):
                ended = subprocess.check_output(
                    [Path(tool).resolve(), "run", "--", sys.executable, "-c", PROGRAM,
                     "sources.json"], cwd=folder, stderr=subprocess.DEVNULL)
                delays.append(time.monotonic() - float(ended))
            print(f"{tool}: ends {statistics.median(delays):.2f} s after the program")


if __name__ == "__main__":
    main()
