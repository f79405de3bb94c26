"""A trace of each released format stays readable. The samples are never recorded again."""

from support.harness import FIXTURES, findings
from support.recording import Recording

VERSION_1 = FIXTURES / "traces" / "version-1.clwhy"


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
