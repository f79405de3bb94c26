"""Predictions from runs on an NVIDIA H200, against what the fixed twins saved on that machine."""

import pytest

from support.harness import FIXTURES, findings

TRACES = FIXTURES / "nvidia" / "savings"

# The case, its rule, and the milliseconds that bench/savings measured without clwhy.
MEASURED = [
    ("device-idle", "device-idle", 141.8),
    ("sync-per-launch", "sync-per-launch", 26.6),
    ("buffer-churn", "buffer-churn", 1.8),
    ("repeated-build", "repeated-build", 13.6),
    ("redundant-transfer", "redundant-transfer", 89.0),
    ("five-kernels", "first-use-migration", 0.1),
    ("pageable", "pageable-transfer", 81.0),
    ("blocking", "waits-for-earlier-work", 80.2),
    ("release", "implicit-sync", 80.1),
    ("build-while-busy", "implicit-sync", 397.9),
    ("contention", "thread-contention", 148.4),
]


@pytest.mark.parametrize("case, rule, measured_ms", MEASURED)
def test_a_prediction_is_within_a_quarter(clwhy, case, rule, measured_ms):
    report = clwhy.report(TRACES / f"{case}.clwhy")
    (finding,) = findings(report, rule)
    assert finding["saving_ns"] / 1e6 == pytest.approx(measured_ms, rel=0.25, abs=0.2)
    assert report["accounting"]["parts"]["unknown"] == 0


def test_stamps_finer_than_declared_are_not_called_coarse(clwhy):
    page = clwhy("explain", TRACES / "sync-per-launch.clwhy", "tiny").stdout
    assert "coarse" not in page and "agrees with the driver's stamps" in page


def test_no_gain_is_given_where_a_cpu_devices_workers_share_the_cores(clwhy):
    (finding,) = findings(clwhy.report(FIXTURES / "pocl" / "descheduled.clwhy"), "descheduled")
    assert finding["saving_ns"] is None and finding["gain"].startswith("not predicted")
