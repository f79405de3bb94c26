"""The commands of clwhy.exe, and traces that change systems."""

import json
import shutil
import sqlite3
import subprocess
import zipfile

import pytest

from support.harness import FIXTURES
from support.wine import WINDOWS_BUILD, WINDOWS_HOME, cross_compile

MISTAKES = WINDOWS_BUILD / "bin" / "example-mistakes.exe"


@pytest.fixture
def tool(whole_tool):
    whole_tool.folder /= "résumé 日本"
    whole_tool.folder.mkdir()
    whole_tool.linux.folder = whole_tool.folder
    return whole_tool


def test_the_summary_has_lines_and_its_own_characters(tool):
    summary = tool.run(MISTAKES, "kernel-name", expect=None).stderr
    assert "bad_calls.cpp:" in summary and "use `sharpen`" in summary and " · " in summary
    assert "\r" not in summary


def test_no_all_clear_is_given_for_kernels_that_were_not_read(tool):
    done = tool.run(MISTAKES, "never-written")
    assert "the arguments of `scale` (clwhy-kernel reads" in " ".join(done.stderr.split())
    assert "never-written" in tool.linux("report", done.trace).stdout


def test_a_trace_from_linux_reads_the_same(tool):
    trace = tool.folder / "five.clwhy"
    shutil.copy(next(FIXTURES.rglob("*five-kernels.clwhy")), trace)
    without_helper = {"CLWHY_KERNEL_HELPER": "none"}
    for command in (["explain", trace.name, "spin"], ["diff", trace.name, trace.name],
                    ["sql", trace.name, "select count(*), sum(duration_ns) from calls"]):
        assert tool(*command).stdout == tool.linux(*command, env=without_helper).stdout
    there, here = (json.loads(it("report", "--json", str(trace)).stdout)
                   for it in (tool, tool.linux))
    assert there["findings"] == here["findings"] and there["accounting"] == here["accounting"]


def test_files_are_written_and_replaced(tool, programs):
    trace = tool.run(programs.linked, "launch").trace
    for _ in range(2):
        tool("export", trace, "--sqlite", "é.db", "--perfetto", "é.pftrace", "--csv", "tablés")
        tool("report", trace, "--html", "é.html")
    assert sqlite3.connect(tool.folder / "é.db").execute(
        "select count(*) from calls where name = 'clEnqueueNDRangeKernel'").fetchone() == (5,)
    assert (tool.folder / "é.html").read_text().rstrip().endswith("</html>")
    assert sorted(it.name for it in tool.folder.iterdir()) == [
        trace.name, "tablés", "é.db", "é.html", "é.pftrace"]


def test_info_names_the_driver(tool):
    shown = tool("info").stdout
    assert "intelocl64.dll" in shown and "Intel(R) OpenCL" in shown and "under Wine" in shown


def test_replay_and_repro_work_on_both_systems_without_the_header(tool, programs):
    header = tool.folder / "inc" / "step.h"
    header.parent.mkdir()
    header.write_text("#define STEP 2\r\n")
    done = tool.run(programs.linked, "header", flags=["--capture"],
                    env={"BUILD_OPTIONS": r"-I .\inc"})
    assert done.stdout == "10\n"
    header.unlink()
    for system in (tool, tool.linux):
        assert "The replay matches" in system("replay", done.trace).stdout
    tool("repro", done.trace, "-o", "r.zip", "--kernel", "count")
    zipfile.ZipFile(tool.folder / "r.zip").extractall(tool.folder)
    program = cross_compile(tool.folder / "repro.c", tool.folder / "repro.exe",
                            WINDOWS_HOME / "intel/Library/bin/OpenCL.dll")
    assert "Behaved as recorded" in tool.bare("wine", program, stdin=subprocess.DEVNULL).stdout


@pytest.mark.parametrize("case", ["out-of-range", "crash"])
def test_a_finding_is_shrunk_and_checked(tool, case):
    trace = tool.run(MISTAKES, case, flags=["--capture"], expect=None).trace
    assert "replay" in tool("repro", trace, "--finding", "1").stdout


def test_kernels_are_looked_into_on_linux(tool):
    trace = tool.run(MISTAKES, "rounded-up", flags=["--capture"], expect=None).trace
    slow = tool.run(WINDOWS_BUILD / "bin/example-performance.exe", "slow-kernel",
                    flags=["--capture"]).trace
    for command in (["check", trace], ["profile", slow], ["tune", slow, "any"]):
        assert "needs the compiler helper" in tool(*command, expect=2).stderr
    assert "out-of-bounds" in "".join(vars(tool.linux("check", trace, expect=1))[it]
                                      for it in ("stdout", "stderr"))
    [kernel] = json.loads(tool.linux("profile", slow, "--json").stdout)["kernels"]
    assert kernel["lines"]
    assert kernel["name"] in tool.linux("tune", slow, kernel["name"], "--time", "10s").stdout


def test_keep_last_cuts_a_trace_that_is_open(tool, programs):
    done = tool.run(programs.linked, "ask", "3000000", flags=["--keep-last", "1MiB"])
    report = tool.report(done.trace)
    assert report["calls"]["clGetPlatformIDs"]["count"] == 3_000_000
    assert report["run"]["kept_from_ns"] > 0 and len(list(tool.folder.iterdir())) == 1
