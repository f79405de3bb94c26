"""run --keep-last"""

import os
import random
import signal
import time

import pytest

from long_runs import STEADY, calls_in, eventually, failures, report, serving
from support.harness import check_program


def wait_for_replacements(trace, count):
    for _ in range(count):
        with open(trace, "rb") as old:
            eventually(lambda: os.fstat(old.fileno()).st_nlink == 0)


def test_old_calls_go_and_their_totals_and_findings_stay(clwhy):
    with serving(clwhy, "--keep-last", "400ms") as run:
        wait_for_replacements(run.trace, 3)
        rounds, summary = run.stop()
    rounds, whole = int(rounds), report(clwhy, run.trace)
    assert run.returncode == 0 and whole["complete"]
    assert "keeps the calls from" in summary and f"{rounds * 10:,} launches" in summary
    assert calls_in(whole)["clSetKernelArg"] == rounds * 10 + 2
    assert calls_in(whole)["clEnqueueReadBuffer"] == rounds + 1
    kept_from, wall = whole["run"]["kept_from_ns"], whole["run"]["wall_ns"]
    assert failures(whole)["early"]["at_ns"] < kept_from < wall - 400e6
    assert sum(whole["accounting"]["parts"].values()) == wall
    assert list(failures(report(clwhy, run.trace, "--from", "1ns"))) == ["late"]
    assert "keeps the calls from" in clwhy("report", run.trace, "--to", "1ms", expect=2).stderr
    for finding in failures(whole).values():
        clwhy("repro", run.trace, "--finding", whole["findings"].index(finding) + 1)
    assert not list(clwhy.folder.glob(".clwhy-draft*"))


def test_a_size_holds_under_a_flood(clwhy):
    done = clwhy.run(check_program("race_patterns"), "finished", 1_200_000,
                     flags=["--keep-last", "1MiB"])
    assert "keeps the calls from" in done.stderr and done.trace.stat().st_size < 1.5 * 2**20


def test_a_stored_finding_quotes_no_source_in_a_report_without_it(clwhy):
    broken = "kernel void broken(global int* x) { *x = trade_secret; }"
    with serving(clwhy, "--keep-last", "200ms", arguments=[broken]) as run:
        wait_for_replacements(run.trace, 2)
        run.stop()
    assert "trade_secret" in str(report(clwhy, run.trace)["findings"])
    shared = report(clwhy, run.trace, "--no-source")["findings"]
    assert "build-failed" in str(shared) and "trade_secret" not in str(shared)


def test_a_kill_leaves_a_trace_with_the_totals(clwhy):
    with serving(clwhy, "--keep-last", "200ms") as run:
        wait_for_replacements(run.trace, 2)
        time.sleep(random.uniform(0, 0.3))
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
    left = report(clwhy, run.trace)
    assert not left["complete"] and left["run"]["kept_from_ns"] and "early" in failures(left)
    calls = calls_in(left)
    assert 0 <= calls["clEnqueueNDRangeKernel"] - 10 * calls["clEnqueueReadBuffer"] <= 10


@pytest.mark.parametrize("flags, words", [
    (["30m"], "a time like"), (["0"], "a time like"), (["4KiB"], "from 1MiB"),
    (["1s", "--capture"], "does not go with"), (["1s", "-o", "/dev/null"], "ordinary file")])
def test_a_bad_limit_starts_nothing(clwhy, flags, words):
    done = clwhy("run", "--keep-last", *flags, "--", STEADY, 1, expect=2)
    assert words in done.stderr and not done.stdout
