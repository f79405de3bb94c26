"""`clwhy check TRACE`, and a checked trace in the page, the tables, a job and a reproducer."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from check.test_check_kernels import LAUNCHER
from support import browser
from support.harness import RUNTIMES, source_line
from support.reproducers import Reproducer

SCRIPT = [sys.executable, Path(__file__).parent / "script.py"]
SOURCE = """#include "put.h"
kernel void mark(global const float* row, global float* mask) {
  size_t cell = get_global_id(0);
  mask[cell] = row[3 * cell] > 100;
}
kernel void scatter(global const int* to, global const float* x, global float* out) {
  size_t i = get_global_id(0);
  out[to[i]] = x[i] / x[0];
}
kernel void follow(global const int* next, global int* out) {
  out[get_global_id(0)] = next[next[get_global_id(0)] + 1];
}
kernel void total(global const int* x, global int* sum) { *sum += x[get_global_id(0)]; }
kernel void ratio(global float* out, float a, float b) { *out = a / b; }
kernel void beyond(global int* out) { put(out, 4); }
kernel void by_driver(global const float* x, global float* out) {
  size_t i = get_global_id(0);
#ifdef POCL_DEVICE_ADDRESS_BITS
  out[i] = i == 3 ? x[i] * 1.000001f : i < 7 ? x[i] : 5;
#else
  out[i] = i < 7 ? x[i] : 9;
#endif
}
"""
HEADER = "// A helper.\nvoid put(global int* out, int i) { out[i] = 1; }\n"
OVERRUN, CLEAN = "mark 1001 0 float:3003 zero:1000", "mark 1000 0 float:3000 out:1000"


def launching(clwhy, *launches):
    (clwhy.folder / "kernels.cl").write_text(SOURCE)
    (clwhy.folder / "put.h").write_text(HEADER)
    return [LAUNCHER, "kernels.cl", "-I .", 1, *launches]


def record(clwhy, *launches, flags=()):
    """Checked, so that no fault harms the program; a later check replaces the findings."""
    clwhy("check", "-o", "app.clwhy", *flags, "--", *launching(clwhy, *launches), expect=None)
    return clwhy.folder / "app.clwhy"


def check(clwhy, trace, *flags, expect):
    done = clwhy("check", trace, "-o", "out.clwhy", *flags, expect=expect)
    done.said = " ".join(done.stderr.split())
    done.report = clwhy.report("out.clwhy")
    return done


def faults_in(report):
    return sorted((it["kernels"][0], it["rule"], it["severity"]) for it in report["findings"]
                  if it["kernel_site"])


def test_findings_have_the_recorded_programs_lines_and_files(clwhy, tmp_path):
    trace = clwhy.run(*launching(clwhy, CLEAN, OVERRUN, "beyond 1 1 zero:4")).trace
    recorded = trace.read_bytes()
    for name in "kernels.cl", "put.h":
        (tmp_path / name).unlink()
    done = clwhy("check", trace, expect=1)
    assert "kernels.cl:4" in done.stderr and "launch 2 (launch_list.cpp:" in done.stderr
    assert trace.read_bytes() == recorded
    report = clwhy.report(trace.with_suffix(".checked.clwhy"))
    mark, beyond = [it for it in report["findings"] if it["kernel_site"]]
    assert mark["kernel_site"] == {"file": str(tmp_path / "kernels.cl"), "line": 4, "column": 3,
                                   "text": SOURCE.splitlines()[3]}
    assert beyond["kernel_site"]["file"] == str(tmp_path / "put.h")
    assert beyond["kernel_site"]["line"] == 2
    assert "clEnqueueNDRangeKernel" in source_line(mark["site"])
    assert mark["evidence"]["buffer"] == "buffer #4"
    assert report["check"]["replayed_on"] == report["system"]["devices"][0]["name"]


def test_stand_in_data_invents_nothing_and_a_capture_finds_the_rest(clwhy):
    launches = ["scatter 64 0 int:64 float:64 out:64", "follow 64 0 int:64 out:64",
                "total 64 0 int:64 zero:1", "ratio 1 1 out:1 0.0 0.0", "mark 8 0 empty:24 out:8"]
    certain = [("mark", "never-written", "error"), ("ratio", "nan-origin", "error"),
               ("total", "work-item-race", "error")]
    done = check(clwhy, record(clwhy, *launches), expect=1)
    assert faults_in(done.report) == certain, done.stderr
    assert all(it["rule"] != "uninitialized-read" for it in done.report["findings"])
    assert "in 3 launches" in done.said and "run --capture" in done.said
    done = check(clwhy, record(clwhy, *launches, flags=["--capture"]), expect=1)
    assert faults_in(done.report) == [("follow", "out-of-bounds", "error"), *certain], done.stderr
    assert "--capture" not in done.said
    cut_short = record(clwhy, launches[0], flags=["--capture", "--capture-limit", "100B"])
    assert "larger --capture-limit" in check(clwhy, cut_short, expect=0).said


@pytest.mark.parametrize("case", ["short_upload", "short_map"])
def test_an_upload_without_data_still_counts_as_a_write(clwhy, case):
    clwhy.env["PYOPENCL_NO_CACHE"] = "1"
    done = check(clwhy, clwhy.run(*SCRIPT, case).trace, expect=1)
    assert faults_in(done.report) == [("twice", "uninitialized-read", "error")]
    assert done.report["findings"][0]["site"]["file"].endswith("script.py")
    done = check(clwhy, clwhy.run(*SCRIPT, case, "fixed").trace, expect=0)
    assert not faults_in(done.report) and "which is not all" in done.said


def test_options_go_on_either_side_and_nothing_is_lost(clwhy):
    trace = record(clwhy, OVERRUN)
    assert "--kernel does not name it" in check(clwhy, trace, "--kernel", "other", expect=0).said
    assert "--only left out" in clwhy("check", "--only", "bounds", trace, expect=1).stderr
    kept = (clwhy.folder / "out.clwhy").read_bytes()
    for words, message in [([trace, "-o", trace], "is the input"),
                           ([trace, "--capture"], "not for a trace"),
                           ([trace, "--only", "host"], "the program itself"),
                           ([trace, "-o", "out.clwhy", "--device", "abacus"], "no device matches"),
                           (["absent.clwhy"], "absent.clwhy"),
                           (["--device", "cpu", "--", "true"], "is for a trace")]:
        assert message in clwhy("check", *words, expect=2).stderr
    assert (clwhy.folder / "out.clwhy").read_bytes() == kept
    assert sorted(it.name for it in clwhy.folder.glob("*.clwhy")) == [
        "app.checked.clwhy", "app.clwhy", "out.clwhy"]


def test_the_first_difference_between_devices_is_named(clwhy_on, tmp_path):
    pocl, intel = clwhy_on("pocl"), clwhy_on("intel")
    launches = [CLEAN, "by_driver 4 0 float:4 out:4", "by_driver 16 0 float:16 out:16"]
    trace = pocl.run(*launching(pocl, *launches), flags=["--capture"]).trace
    said = check(intel, trace, expect=1).said
    assert "launch 2 of `by_driver`" in said and "buffer #6" in said
    assert "element 7, which is 9 here and 5 in the recording" in said

    (tmp_path / "vendors").mkdir()
    for runtime in "pocl", "intel":
        shutil.copy(RUNTIMES[runtime], tmp_path / "vendors")
    intel.env["OCL_ICD_VENDORS"] = str(tmp_path / "vendors")
    other = intel.report("out.clwhy")["check"]["replayed_on"]
    said = check(intel, trace, "--device", "Intel(R) OpenCL", expect=1).said
    assert "rounding can explain after launch 1 of `by_driver`" in said and "element 3," in said
    assert "more than rounding after launch 2 of `by_driver` (launch_list.cpp:" in said
    assert "(`out`): 10 of 16 elements" in said
    assert f"element 7, which is 9 on {other} and 5 on" in said
    same = pocl.run(*launching(pocl, CLEAN)).trace
    said = check(intel, same, "--device", "Intel(R) OpenCL", expect=0).said
    assert "the same bytes in 1 launch" in said and "made-up values" in said


def test_a_call_that_fails_only_on_the_other_device_is_explained(clwhy_on, tmp_path):
    (tmp_path / "only.cl").write_text(
        "kernel void k(global int* x) { *x = POCL_DEVICE_ADDRESS_BITS; }")
    trace = clwhy_on("pocl").run(LAUNCHER, "only.cl", "", 1, "k 1 1 out:1").trace
    said = check(clwhy_on("intel"), trace, expect=1).said
    assert "fails with CL_BUILD_PROGRAM_FAILURE" in said and "undeclared identifier" in said
    assert "it was not replayed" in said


def test_the_page_marks_the_line_and_says_what_was_checked(clwhy, tmp_path):
    if not browser.installed():
        pytest.skip("Chromium is not installed: scripts/setup test adds it")
    trace = record(clwhy, OVERRUN, "beyond 1 1 zero:4", "ratio 1 1 out:1 0.0 0.0",
                   flags=["--only", "bounds,nan"])
    clwhy("report", trace, "--html", "whole.html")
    clwhy("report", trace, "--html", "private.html", "--no-source")
    page = browser.Browser(tmp_path / "chromium")
    try:
        page.open(tmp_path / "whole.html")
        assert page.texts(".excerpt h2") == ["kernels.cl:4"]
        assert page.texts(".excerpt mark")[0].strip() == SOURCE.splitlines()[3].strip()
        assert "kernel void scatter" in page.texts(".excerpt pre")[1]
        assert "3 launches of 3 kernels" in page.texts(".coverage")[0]
        assert "--only left out" in page.texts(".coverage li")[0]
        assert not page.texts(".time") and " after " not in page.texts("h1")[0]
        assert page.texts("nav a") == ["Overview", "Kernels", "System"]
        page.press("n")
        assert page.texts(".excerpt h2") == ["put.h:2"] and "A helper" in page.texts(".excerpt")[0]
        page.open(tmp_path / "private.html", "#finding/3")
        shown = page.texts("body")[0]
        assert "kernels.cl:14" in shown and "gave NaN" in shown and not page.texts(".source")
        assert "a / b" not in shown and page.errors == []
    finally:
        page.close()


def test_the_kernels_line_reaches_the_tables_and_a_job(clwhy):
    first = record(clwhy, OVERRUN).rename(clwhy.folder / "first.clwhy")
    query = "select kernel_file, kernel_line, kernel_column, kernel_text from findings"
    [row] = json.loads(clwhy("sql", first, query, "--json").stdout)
    assert list(row.values()) == [str(clwhy.folder / "kernels.cl"), 4, 3, SOURCE.splitlines()[3]]
    second = record(clwhy, "beyond 1 1 zero:4", OVERRUN, flags=["--only", "bounds"])
    job = clwhy.report(first, second)
    merged = sorted((it["kernel_site"]["line"], len(it["ranks"])) for it in job["findings"])
    assert merged == [(2, 1), (4, 2)]
    assert not job["check"]["complete"]
    text = clwhy("report", first, second).stdout
    assert "kernels.cl:4" in text and "4 |" in text and "not the program's own" in text


def test_a_reproducer_holds_the_guilty_launch(clwhy):
    trace = record(clwhy, CLEAN, "follow 64 0 int:64 out:64", CLEAN, flags=["--capture"])
    made = Reproducer(clwhy, trace, "--finding", "1").build()
    assert "Verified: a replay of these calls with the checks on" in made.said
    assert made.source.count("clEnqueueNDRangeKernel") == 1
    assert "clwhy check -- build/repro" in made.readme and "kernels.cl:11" in made.readme
    assert "next[next[" in clwhy("check", "--", made.program, expect=1).stderr
    blank = Reproducer(clwhy, trace, "--finding", "1", "--no-data", expect=1)
    assert "Not reproduced" in blank.said
    assert "source" in clwhy("repro", trace, "--finding", "1", "--no-source", expect=2).stderr
    assert not (clwhy.folder / "repro.zip").exists()
