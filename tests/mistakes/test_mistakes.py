"""Each example of a mistake, and its corrected twin, on real runtimes."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading

import pytest

from mistakes.expected import (BAD_CALLS, CASES, MARKED, PROGRAMS, check_case, check_marks,
                               complaints)
from support.harness import TOOL, check_program, example, findings, source_line

MISTAKES = example("example-mistakes")


def run_until_hang(clwhy, case, wanted, flags=()):
    """Records a case, and ends it if it prints `wanted`. Gives the output and the report."""
    trace = clwhy.folder / "stuck.clwhy"
    command = [TOOL, "run", "-o", trace, "--hang-after", "500ms", *flags, "--",
               "sh", "-c", f'echo $$; exec "$0" {case}', MISTAKES]
    with subprocess.Popen(command, env=clwhy.env, cwd=clwhy.folder, encoding="utf-8",
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as tool:
        program = int(tool.stdout.readline())
        watchdog = threading.Timer(120, os.kill, (program, signal.SIGKILL))
        watchdog.start()
        output, ended = "", False
        for line in tool.stderr:
            output += line
            text = " ".join(output.split())
            if "a call has not returned" in text and wanted in text and not ended:
                ended = True
                with contextlib.suppress(ProcessLookupError):
                    os.kill(program, signal.SIGKILL)
        watchdog.cancel()
    return output, clwhy.report(trace)


@pytest.mark.parametrize("case", BAD_CALLS)
def test_a_bad_call_has_one_cause_whatever_the_driver_does(clwhy_each, case):
    _, report = run_until_hang(clwhy_each, case, wanted="was already released")
    check_case(report, case)


@pytest.mark.parametrize("case", sorted(CASES.keys() - BAD_CALLS.keys()))
def test_a_mistake_that_no_driver_reports(clwhy, case):
    check_case(clwhy.diagnose(MISTAKES, case), case)


@pytest.mark.parametrize("case", [*CASES, "hang", "crash"])
def test_the_fixed_twin_is_clean(clwhy, case):
    assert complaints(clwhy.diagnose(MISTAKES, case + "-fixed")) == []


@pytest.mark.parametrize("case", MARKED)
def test_marked_lines_and_no_others_have_findings(clwhy_each, case):
    report = clwhy_each.diagnose(check_program("marked-programs"), case)
    check_marks(report, PROGRAMS / f"{case}.cpp")


def test_a_python_script_gets_its_own_lines(clwhy):
    script = PROGRAMS / "script.py"
    check_marks(clwhy.diagnose(sys.executable, script), script)


@pytest.mark.parametrize("timing", ["auto", "off"])
def test_a_hang_is_explained_while_it_lasts_and_after_a_kill(clwhy, timing):
    output, report = run_until_hang(
        clwhy, "hang", "on a user event that has not been set", ["--timing", timing])
    assert re.search(r"has been blocked for [\d.]+ m?s on a user event that has not been set",
                     " ".join(output.split()))
    [hang] = findings(report, "hang")
    assert (hang["severity"], hang["call"]) == ("error", "clFinish")
    assert "// wrong" in source_line(hang["site"])
    evidence = hang["evidence"]
    assert len(evidence["chain"]) == 3
    root = {"file": evidence["root_file"], "line": evidence["root_line"]}
    assert "clCreateUserEvent" in source_line(root)


def test_a_long_kernel_is_no_error(clwhy):
    clwhy.env["EXAMPLE_ROUNDS_PER_MS"] = "1e6"
    # Its number of rounds tells it from the warm-up launch, which a busy machine may also report.
    _, report = run_until_hang(clwhy, "long-kernel", "2000000000")
    [hang] = findings(report, "hang")
    assert (hang["severity"], hang["kernels"]) == ("note", ["spin"])


def test_a_crash_names_the_signal_and_the_launch_in_flight(clwhy):
    report = clwhy.diagnose(MISTAKES, "crash", expect=128 + signal.SIGSEGV)
    [crash] = findings(report, "crash")
    assert crash["evidence"]["signal_name"] == "SIGSEGV"
    [launch] = crash["evidence"]["launches"]
    assert launch.startswith(f"poke(out = buffer #1 of 4 KiB, at = {1 << 50}), global size 1024")
    assert len(crash["evidence"]["threads"]) == 1


def test_without_a_source_line_a_race_names_launch_thread_and_module(clwhy):
    stripped = clwhy.folder / "stripped"
    subprocess.run(["strip", "-o", stripped, MISTAKES], check=True)
    [race] = findings(clwhy.diagnose(stripped, "race"), "race")
    for side in ("earlier_site", "later_site"):
        assert race["evidence"][side].startswith("stripped+0x")
        assert race["evidence"][side].endswith(", launch 1, thread 1")
