"""A run that is analysed in windows gives what it gives as a whole."""

import pytest

from long_runs import report, windows_of
from support.harness import FIXTURES, check_program

# A few calls to a window, so that most of them lie near a border.
SHORT = ["nvidia/five-kernels", "nvidia/pageable", "nvidia/printf", "nvidia/private-memory",
         "nvidia/release", "nvidia/mistakes/hang", "nvidia/mistakes/past-the-end",
         "nvidia/mistakes/null-event", "nvidia/savings/buffer-churn", "nvidia/savings/contention",
         "nvidia/savings/device-idle", "nvidia/savings/redundant-transfer",
         "nvidia/savings/repeated-build", "nvidia/savings/build-while-busy", "pocl/blocking",
         "pocl/cold-timing", "pocl/first-touch", "pocl/launch-compile", "pocl/partial-timing",
         "oclgrind/missing-flush", "intel/slow-build"]
LONGER = ["nvidia/queue-full", "nvidia/savings/sync-per-launch", "pocl/descheduled"]


def essence(finding):
    return [sorted(finding["kernels"]),
            *(finding[key] for key in ("rule", "severity", "count", "site", "minor"))]


def parts_of(report):
    """A delay that crosses a border may lose its cause."""
    parts = dict(report["accounting"]["parts"])
    parts["latency"] += parts.pop("launch_compile")
    return parts


@pytest.mark.parametrize("name, records", [(it, 64) for it in SHORT] +
                         [(it, 1500) for it in LONGER])
def test_the_findings_and_totals_are_the_same(clwhy, name, records):
    trace = FIXTURES / f"{name}.clwhy"
    whole, merged = report(clwhy, trace), report(clwhy, trace, env=windows_of(records))
    assert whole["windows"] == 1 < merged["windows"]
    assert (merged["calls"], merged["run"]) == (whole["calls"], whole["run"])
    assert [essence(it) for it in merged["findings"]] == [essence(it) for it in whole["findings"]]
    for found, wanted in zip(merged["findings"], whole["findings"]):
        assert found["cost_ns"] == pytest.approx(wanted["cost_ns"], rel=0.1)
        assert (found["saving_ns"] or 0) == \
            pytest.approx(wanted["saving_ns"] or 0, abs=wanted["cost_ns"] / 4)
    for found, wanted in zip(merged["kernels"], whole["kernels"], strict=True):
        assert (found["name"], found["launches"]) == (wanted["name"], wanted["launches"])
        assert found["timed_launches"] == wanted["timed_launches"]
        assert found["device_ns"] == pytest.approx(wanted["device_ns"], rel=0.01)
    wall = whole["run"]["wall_ns"]
    assert sum(merged["accounting"]["parts"].values()) == wall
    assert parts_of(merged) == pytest.approx(parts_of(whole), abs=wall / 10)


@pytest.mark.parametrize("pattern", ["threads", "fork-join", "racing"])
def test_borders_in_the_midst_of_events_and_threads_raise_no_error(clwhy, pattern):
    def errors(it):
        return sorted((each["rule"], each["severity"]) for each in it["findings"]
                      if each["severity"] == "error" or each["rule"] == "never-written")

    trace = clwhy.run(check_program("race_patterns"), pattern, 12_000).trace
    whole, merged = report(clwhy, trace), report(clwhy, trace, env=windows_of(3000))
    assert merged["windows"] > 4 and merged["calls"] == whole["calls"]
    assert errors(merged) == errors(whole)
