"""The rules about speed and timing, and the accounting, on real runtimes."""

import sys
from pathlib import Path

import pytest

from support.harness import FIXTURES, example, findings, source_line

PERFORMANCE = example("example-performance")

# Each rule, with what its finding's line must hold. These rest on the calls alone.
CASES = {
    "awkward-work-size": "ENQUEUE",
    "low-parallelism": "ENQUEUE",
    "sync-per-launch": "clFinish",
    "buffer-churn": "clCreateBuffer",
    "repeated-build": "clBuildProgram",
    "small-transfers": "clEnqueueWriteBuffer",
    "redundant-transfer": "clEnqueueWriteBuffer",
    "profiling-unavailable": "READ_RUN",
}
# These rest on how long things took, which load can change, so they are judged on recordings.
RECORDED = [
    ("pocl", "launch-compile", "clEnqueueNDRangeKernel"),
    ("oclgrind", "missing-flush", "ENQUEUE"),
    ("intel", "slow-build", "clBuildProgram"),
    *((runtime, rule, line) for runtime in ("pocl", "intel") for rule, line in [
        ("first-touch", "ENQUEUE"), ("device-idle", "ENQUEUE"),
        ("partial-timing", "READ_RUN"), ("cold-timing", "READ_RUN")]),
]


def check_accounting(report):
    accounting = report["accounting"]
    assert sum(accounting["parts"].values()) == accounting["wall_ns"] == report["run"]["wall_ns"]
    assert min(accounting["parts"].values()) >= 0
    # A loaded machine may stall any call, so all that is certain is that nothing else is unknown.
    unexplained = sum(each["cost_ns"] for each in findings(report, "unexplained-stall"))
    assert accounting["parts"]["unknown"] - unexplained <= 0.05 * accounting["wall_ns"]


def twins(clwhy, rule, flags=()):
    """The rule's findings for its case and for the fixed twin."""
    reports = [clwhy.diagnose(PERFORMANCE, case, flags=flags) for case in (rule, rule + "-fixed")]
    for report in reports:
        check_accounting(report)
    return [findings(report, rule) for report in reports]


def check_twins(rule, line, found, fixed):
    assert found and not fixed
    assert line in source_line(found[0]["site"])
    if rule in ("awkward-work-size", "low-parallelism", "slow-build"):
        assert found[0]["saving_ns"] is None
    elif "timing" in rule or rule == "profiling-unavailable":
        assert found[0]["saving_ns"] == 0
    else:
        assert found[0]["saving_ns"] > 0


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_fires_on_its_case_and_not_on_the_twin(clwhy_each, rule):
    flags = ["--hash-transfers"] if rule == "redundant-transfer" else []
    found, fixed = twins(clwhy_each, rule, flags)
    check_twins(rule, CASES[rule], found, fixed)


@pytest.mark.parametrize("runtime, rule, line", RECORDED)
def test_a_rule_fires_on_its_recorded_case_and_not_on_the_twin(clwhy, runtime, rule, line):
    reports = [clwhy.report(FIXTURES / runtime / f"{rule}{twin}.clwhy") for twin in ("", "-fixed")]
    for report in reports:
        check_accounting(report)
    check_twins(rule, line, *(findings(report, rule) for report in reports))


def test_a_run_that_waits_for_kernels_points_to_profile(clwhy):
    waits, churns = (" ".join(clwhy("report", FIXTURES / "pocl" / f"{name}.clwhy").stdout.split())
                     for name in ("device-idle", "launch-compile"))
    assert "above all `spin`" in waits and "clwhy profile -- " in waits
    assert "clwhy profile -- " not in churns


def test_a_new_local_size_is_told_from_a_first_launch(clwhy):
    found = findings(clwhy.report(FIXTURES / "pocl" / "launch-compile.clwhy"), "launch-compile")
    assert found[0]["severity"] == "warning" and found[0]["evidence"]["kernel_ran_before"]


def test_a_driver_that_submits_at_once_needs_no_flush(clwhy_each):
    assert not findings(clwhy_each.diagnose(PERFORMANCE, "missing-flush"), "missing-flush")


def test_markers_without_times(clwhy_on):
    found, fixed = twins(clwhy_on("intel"), "bad-timestamps")
    # This driver now and then gives a small transfer a run that is too long.
    assert found and all(each["minor"] for each in fixed)


def test_one_nanosecond_kernels_are_no_result(clwhy_on):
    clwhy = clwhy_on("rusticl")
    trace = clwhy.run(PERFORMANCE, "bad-timestamps-fixed").trace
    report = clwhy.report(trace)
    assert findings(report, "bad-timestamps")
    assert [kernel["timed_launches"] for kernel in report["kernels"]] == [0]
    check_accounting(report)
    page = " ".join(clwhy("explain", trace, "halve", "--measured", "1ns").stdout.split())
    assert "cannot be trusted" in page and "it is not the kernel's time" in page


def test_without_timing_the_waits_give_an_estimate(clwhy):
    report = clwhy.diagnose(PERFORMANCE, "device-idle", flags=["--timing=off"])
    check_accounting(report)
    accounting = report["accounting"]
    assert 0 < accounting["parts"]["kernels"] <= accounting["estimated_ns"]
    assert accounting["devices"][0]["estimated"]


def test_findings_point_at_a_python_script(clwhy):
    script = Path(__file__).with_name("wasteful_script.py")
    report = clwhy.diagnose(sys.executable, script, flags=["--hash-transfers"])
    check_accounting(report)
    for rule in ("redundant-transfer", "sync-per-launch"):
        assert source_line(findings(report, rule)[0]["site"]).endswith("# " + rule)


def test_fail_on_sets_the_exit_status(clwhy):
    trace = clwhy.run(PERFORMANCE, "profiling-unavailable").trace
    clwhy("report", trace, "--fail-on", "warning", expect=1)
    clwhy("report", trace, "--json", "--fail-on", "warning", expect=1)
    clwhy("report", trace, "--fail-on", "error", expect=0)
    clwhy("report", trace, "--fail-on", "always", expect=2)
