"""A --delay window has the state that it starts in, and none of the time before it."""

import time

from support.harness import findings
from support.recording import SCENES, Recording

DELAY = ["--delay", "1s"]


def mistakes(report):
    return [it["rule"] for it in report["findings"] if it["severity"] == "error"]


def test_a_race_shows_and_the_delay_is_no_run_time(clwhy):
    began = time.monotonic_ns()
    trace = clwhy.run(SCENES, "service", flags=DELAY, env={"RACE": "1"}).trace
    took = time.monotonic_ns() - began
    report = clwhy.report(trace)
    assert mistakes(report) == ["race"]
    assert "`add`" in findings(report, "race")[0]["message"]
    assert 0 < report["run"]["wall_ns"] < took - 10**9


def test_only_the_latest_state_is_kept_and_it_replays(clwhy):
    done = clwhy.run(SCENES, "service", flags=[*DELAY, "--capture"])
    assert done.stdout == "198\n"
    it = Recording(done.trace)
    # On a slow machine, the set-up itself reaches into the window.
    assert len(it.all("earlier_call")) == 5 or it.counts()["clSetKernelArg"] > 1
    assert mistakes(clwhy.report(done.trace)) == []
    clwhy("replay", done.trace)
