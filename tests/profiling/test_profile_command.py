"""`clwhy profile` as a user types it."""

import json
import sys

import pytest

from profiling.runs import profile, record
from support.harness import FIXTURES, check_program, example

SOURCE = """// Doubles <b>each</b> value.
kernel void twice(global float* a) {
  a[get_global_id(0)] *= 2;
}
kernel void count_down(global const int* steps, global int* out) {
  for (int left = steps[get_global_id(0)]; left > 0; left--)
    out[get_global_id(0)] += left;
}
"""
TWICE, COUNT_DOWN = "twice 64 16 float:64", "count_down 2048 16 int:2048 zero:2048"


def test_a_program_is_profiled_in_one_step_and_sees_nothing_of_it(clwhy):
    path = clwhy.folder / "mon café" / "noyau é.cl"
    path.parent.mkdir()
    path.write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())
    program = [check_program("launch-list"), path, "", 1, COUNT_DOWN]
    done = clwhy("profile", "--", *program)
    assert done.stdout.split()[:2] == clwhy.bare(*program).stdout.split()[:2]
    row, = (line for line in done.stderr.splitlines()
            if line.endswith("7  out[get_global_id(0)] += left;"))
    # 0 + 1 + ... + 2047 runs, which only the real inputs give.
    assert row.split()[0].startswith("~") and row.split()[1] == "2.1M"
    assert "noyau é.cl" in done.stderr and "~ is an estimate" in done.stderr
    assert "clwhy tune " in done.stderr


def test_a_script_that_caches_its_binaries_keeps_its_status(clwhy):
    script = """
import numpy, pyopencl as cl
context = cl.create_some_context(False)
program = cl.Program(context, "kernel void one(global int* a) { a[get_global_id(0)] = 1; }").build()
queue = cl.CommandQueue(context)
program.one(queue, (64,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 256)).wait()
raise SystemExit(5)"""
    clwhy.bare(sys.executable, "-c", script)
    done = clwhy("profile", "--json", "--", sys.executable, "-c", script, expect=5)
    kernel, = json.loads(done.stdout)["kernels"]
    assert [(it["executions"], it["bytes_stored"]) for it in kernel["lines"]] == [(64, 256)]


def test_without_contents_the_inputs_are_said_to_be_made_up(clwhy):
    report = profile(clwhy, record(clwhy, TWICE, COUNT_DOWN, source=SOURCE, flags=()), "TWICE")
    kernel, = report["kernels"]
    assert (report["schema"], kernel["name"], kernel["inputs"]) == (1, "twice", "made-up")
    assert any("--capture" in note for note in kernel["notes"])


@pytest.mark.parametrize("words, message", [
    (["absent"], "absent"),
    (["spin", "--launch", "999"], "999"),
    (["--launch", "1"], "name that kernel"),
    (["spin", "--device", "no such device"], "no such device"),
    (["--json", "--html", "a.html"], "choose one"),
])
def test_what_makes_no_sense_is_named(clwhy, words, message):
    trace = FIXTURES / "pocl" / "device-idle.clwhy"
    assert message in clwhy("profile", trace, *words, expect=2).stderr


def test_a_program_without_kernels_gets_no_all_clear(clwhy):
    assert "nothing to profile" in clwhy("profile", "--", "true", expect=2).stderr


def test_one_work_item_is_the_bound(clwhy):
    report = profile(clwhy, clwhy.run(example("example-performance"), "low-parallelism").trace)
    assert report["kernels"][0]["bound"] == report["findings"][0]["rule"] == "low-parallelism"


def test_a_rule_is_explained(clwhy):
    page = clwhy("explain", FIXTURES / "pocl" / "device-idle.clwhy", "Bank-Conflict").stdout
    assert "bank serves one word" in " ".join(page.split()) and "clwhy profile" in page
