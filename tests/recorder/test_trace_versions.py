"""A trace of each released format stays readable. The samples are never recorded again."""

from support.harness import FIXTURES, findings
from support.recording import Recording

VERSION_1 = FIXTURES / "traces" / "version-1.clwhy"
VERSION_2 = FIXTURES / "traces" / "version-2.clwhy"


def test_version_1_gives_the_same_report(clwhy):
    report = clwhy.report(VERSION_1)
    assert report["complete"] and sum(call["count"] for call in report["calls"].values()) == 15
    kernel, = report["kernels"]
    assert (kernel["name"], kernel["launches"]) == ("twice", 3)
    assert kernel["device_ns"]["total"] == 263901
    assert [phase["name"] for phase in report["accounting"]["phases"]] == ["solve"]
    unset, = findings(report, "unset-argument")
    assert (unset["site"]["file"], unset["site"]["line"]) == ("/tmp/sample/sample.c", 16)


def test_version_1_keeps_the_meaning_of_its_records():
    it = Recording(VERSION_1)
    assert it.counts("solve") == \
        {"clEnqueueNDRangeKernel": 3, "clSetEventCallback": 1, "clEnqueueReadBuffer": 1}
    assert it.all("clEnqueueNDRangeKernel")[1].list("global") == [16]
    assert len(it.all("callback_begin")) == 1


def test_version_1_replays_with_its_data(clwhy):
    assert "1 of 1 match" in clwhy("replay", VERSION_1).stdout


def test_version_2_has_the_totals_and_findings_of_the_calls_that_it_dropped(clwhy):
    report = clwhy.report(VERSION_2)
    assert report["complete"] and report["run"]["kept_from_ns"] == 7784429844
    assert sum(report["accounting"]["parts"].values()) == report["run"]["wall_ns"] == 9008873984
    kernel, = report["kernels"]
    assert (kernel["launches"], kernel["device_ns"]["total"]) == (10410, 34852876)
    assert [it["site"]["line"] for it in findings(report, "call-failed")] == [37, 40]


def test_version_2_opens_at_its_checkpoint_and_packs_a_dropped_finding(clwhy):
    assert "steady.c:40" in clwhy("report", VERSION_2, "--from", "8.99s").stdout
    assert "whole runs" in clwhy("diff", VERSION_1, VERSION_2, expect=2).stderr
    assert "Wrote" in clwhy("repro", VERSION_2, "--finding", "1", "--no-check").stdout
