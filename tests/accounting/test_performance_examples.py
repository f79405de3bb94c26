"""The rules about speed and timing, and the accounting, on real runtimes."""

import pytest

from support.harness import example, findings, source_line

PERFORMANCE = example("example-performance")

# Each rule, with what its finding's line must hold.
CASES = {
    "first-touch": "ENQUEUE",
    "awkward-work-size": "ENQUEUE",
    "sync-per-launch": "clFinish",
    "buffer-churn": "clCreateBuffer",
    "repeated-build": "clBuildProgram",
    "small-transfers": "clEnqueueWriteBuffer",
    "redundant-transfer": "clEnqueueWriteBuffer",
    "partial-timing": "READ_RUN",
    "cold-timing": "READ_RUN",
    "profiling-unavailable": "READ_RUN",
}


def check_accounting(report):
    accounting = report["accounting"]
    assert sum(accounting["parts"].values()) == accounting["wall_ns"] == report["run"]["wall_ns"]
    assert min(accounting["parts"].values()) >= 0
    assert accounting["parts"]["unknown"] <= 0.05 * accounting["wall_ns"]


def twins(clwhy, rule, flags=()):
    """The rule's findings for its case and for the fixed twin."""
    reports = [clwhy.diagnose(PERFORMANCE, case, flags=flags) for case in (rule, rule + "-fixed")]
    for report in reports:
        check_accounting(report)
    return [findings(report, rule) for report in reports]


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_fires_on_its_case_and_not_on_the_twin(clwhy_each, rule):
    flags = ["--hash-transfers"] if rule == "redundant-transfer" else []
    found, fixed = twins(clwhy_each, rule, flags)
    assert found and not fixed
    assert CASES[rule] in source_line(found[0]["site"])
    speeds_up = "timing" not in rule and rule not in ("awkward-work-size", "profiling-unavailable")
    assert (found[0]["saving_ns"] is not None) == speeds_up


def test_device_idle(clwhy_each):
    # Kernels far longer than the host's work, whatever else the machine does, keep the twin busy.
    found, fixed = twins(clwhy_each, "device-idle")
    assert found and found[0]["saving_ns"] > 0
    assert not fixed


def test_launch_compile(clwhy):
    clwhy.bare(PERFORMANCE, "launch-compile-fixed")  # fills the driver's cache
    found, fixed = twins(clwhy, "launch-compile")
    assert any(finding["evidence"]["kernel_ran_before"] for finding in found)
    assert not fixed


def test_a_driver_that_submits_at_once_needs_no_flush(clwhy_each):
    assert not findings(clwhy_each.diagnose(PERFORMANCE, "missing-flush"), "missing-flush")


def test_markers_without_times(clwhy_on):
    found, fixed = twins(clwhy_on("intel"), "bad-timestamps")
    assert found and not fixed


def test_one_nanosecond_kernels_are_no_result(clwhy_on):
    clwhy = clwhy_on("rusticl")
    trace = clwhy.run(PERFORMANCE, "bad-timestamps-fixed").trace
    report = clwhy.report(trace)
    assert findings(report, "bad-timestamps")
    assert [kernel["timed_launches"] for kernel in report["kernels"]] == [0]
    check_accounting(report)
    assert "cannot be trusted" in clwhy("explain", trace, "halve", "--measured", "1ns").stdout


def test_without_timing_the_waits_give_an_estimate(clwhy):
    report = clwhy.diagnose(PERFORMANCE, "device-idle", flags=["--timing=off"])
    check_accounting(report)
    accounting = report["accounting"]
    assert 0 < accounting["parts"]["kernels"] <= accounting["estimated_ns"]
    assert accounting["devices"][0]["estimated"]
