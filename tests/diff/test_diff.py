"""`clwhy diff`. Verdicts are tested on made-up runs, since live ones depend on the machine."""

import json
import re

import pytest

from support.harness import FIXTURES, check_program
from support.made_up import made_up


def compare(clwhy, before, after, *options):
    done = clwhy("diff", before, after, "--json", "--fail-above", "10%", *options, expect=None)
    result = json.loads(done.stdout)
    assert done.returncode == result["regression"] == bool(result["regressions"])
    return result


def loops(clwhy, common, change):
    return (made_up(clwhy.folder, "loop", **common),
            made_up(clwhy.folder, "loop", **{**common, "seed": 2, **change}))


@pytest.mark.parametrize("common, change, part, words", [
    ({}, {"kernel": 2600}, "kernels", "`step` takes 30% longer"),
    ({"launches": 1, "kernel": 20000}, {"kernel": 26000}, "kernels", "`step` takes"),
    ({"cpu": 1}, {"kernel": 2600}, "kernels", "`step` takes 30% longer"),
    ({"cpu": 1}, {"launches": 52}, "kernels", "`step` takes 30% longer"),
    ({"cpu": 1}, {"fourth": 4000}, "kernels", "`step` takes 50% longer"),
    ({"launches": 8, "kernel": 10, "fourth": 50000}, {"fourth": 65000}, "kernels", "`step` takes"),
    # A single work-group cannot use the second core.
    ({"cpu": 1}, {"local": 1024, "cores": 1}, "kernels", "`step` takes 100% longer"),
    ({}, {"write": 2000}, "transfers", "transfers take 100% longer"),
    ({"host": 10000}, {"host": 13000}, "host", "to the run"),
    ({"host": 10000, "startup": 2000000}, {"host": 13000}, "host", "to the run"),
    ({"timed": 0}, {"kernel": 4000}, "kernels", "to the run"),
])
def test_a_slowdown_is_caught_and_its_reverse_is_a_gain(clwhy, common, change, part, words):
    before, after = loops(clwhy, common, change)
    result = compare(clwhy, before, after)
    assert words in "; ".join(result["regressions"])
    assert result["accounting"]["parts"][part]["verdict"] == "slower"
    reverse = compare(clwhy, after, before)
    assert not reverse["regression"]
    assert reverse["accounting"]["parts"][part]["verdict"] == "faster"


@pytest.mark.parametrize("common, change", [
    ({}, {}),
    ({}, {"kernel": 2100}),
    ({}, {"startup": 500000}),
    ({}, {"hiccup": 60000}),
    ({"cpu": 1}, {"hiccup": 60000}),
    ({"cpu": 1}, {"cores": 1}),
    # The cores were slow for half of one run, and for all of the other.
    ({"cpu": 1, "second": 1000}, {"kernel": 3200, "second": 0}),
    ({"cpu": 1, "launches": 1, "kernel": 20000}, {"cores": 1}),
    ({"cpu": 1}, {"write": 1300}),
])
def test_noise_is_no_regression(clwhy, common, change):
    assert compare(clwhy, *loops(clwhy, common, change))["regressions"] == []


def test_a_slowdown_shows_even_if_the_earlier_run_lacked_a_core(clwhy):
    before, after = loops(clwhy, {"cpu": 1, "cores": 1}, {"cores": 2, "kernel": 2600})
    [kernel] = compare(clwhy, before, after)["kernels"]
    assert kernel["verdict"] == "slower" and kernel["change"] == pytest.approx(0.3, abs=0.02)
    assert kernel["after_total_ns"] < kernel["before_total_ns"]
    page = " ".join(clwhy("diff", before, after).stdout.split())
    assert "fewer cores" in page
    measured = re.search(r"As measured: `step` (\S+) ms → (\S+) ms", page).groups()
    assert [float(it) * 1e6 for it in measured] == pytest.approx(
        [kernel["before_total_ns"], kernel["after_total_ns"]], rel=0.01)


def test_the_threshold_decides_only_the_exit_status(clwhy):
    traces = loops(clwhy, {}, {"kernel": 2600})
    assert "Regression above 10%: `step`" in clwhy(
        "diff", *traces, "--fail-above", "10 %", expect=1).stdout
    assert "No regression above 40%" in clwhy("diff", *traces, "--fail-above", "40").stdout
    assert "Regression: `step`" in clwhy("diff", *traces).stdout


def test_the_fix_of_the_five_kernel_stall_on_a_real_gpu(clwhy):
    traces = [FIXTURES / "nvidia" / f"five-kernels{fixed}.clwhy" for fixed in ("", "-fixed")]
    result = compare(clwhy, *traces)
    assert {kernel["verdict"] for kernel in result["kernels"]} == {"same"}
    assert (result["calls"][0]["name"], result["calls"][0]["verdict"]) == (
        "clEnqueueNDRangeKernel", "faster")
    assert "No regression; 1 finding is gone." in clwhy("diff", *traces).stdout


@pytest.mark.parametrize("runtime", ["pocl", "nvidia"])
def test_overlapping_host_and_device_is_no_noise(clwhy, runtime):
    traces = [FIXTURES / runtime / f"blocking{fixed}.clwhy" for fixed in ("", "-fixed")]
    for (before, after), verdict in [(traces, "faster"), (traces[::-1], "slower")]:
        assert compare(clwhy, before, after)["accounting"]["parts"]["host"]["verdict"] == verdict


def test_the_verdict_has_the_tables_gain_and_the_part_that_is_sure(clwhy):
    traces = [FIXTURES / "pocl" / f"blocking{fixed}.clwhy" for fixed in ("", "-fixed")]
    page = " ".join(clwhy("diff", *traces).stdout.split())
    assert "the whole run 354 ms 228 ms" in page
    assert re.search(r"the run takes 12\d ms less \(\d\d\.\d ms of that beyond noise\)", page)


def test_a_warm_up_that_mends_a_cold_timing_is_no_regression(clwhy):
    for runtime in ("pocl", "intel"):
        traces = [FIXTURES / runtime / f"cold-timing{fixed}.clwhy" for fixed in ("", "-fixed")]
        result = compare(clwhy, *traces)
        assert result["regressions"] == []
        assert "cold-timing" in [finding["rule"] for finding in result["findings"]["went"]]


def workload(clwhy, *arguments, **options):
    return clwhy.run(check_program("diff-workload"), "more-launches", *arguments, **options).trace


def test_real_runs_with_findings_that_come_and_go_on_different_systems(clwhy):
    good = workload(clwhy, 10)
    same = compare(clwhy, good, good)
    rows = same["kernels"] + same["calls"] + list(same["accounting"]["parts"].values())
    assert {row["verdict"] for row in rows} == {"same"}
    assert (same["findings"], same["system"]) == ({"came": [], "went": []}, [])

    bad = workload(clwhy, 10, 1000, expect=1, env={"POCL_MAX_PTHREAD_COUNT": "1"})
    result = compare(clwhy, good, bad)
    assert "the program now fails" in result["regressions"]
    assert "invalid-work-size" in [finding["rule"] for finding in result["findings"]["came"]]
    assert any("POCL_MAX_PTHREAD_COUNT=1" in change["after"] for change in result["system"])
    assert "invalid-work-size" in clwhy("diff", bad, good).stdout.split("that are gone")[1]


def test_a_run_without_opencl_and_bad_input(clwhy):
    empty, trace = clwhy.run("true").trace, made_up(clwhy.folder, "loop")
    assert compare(clwhy, empty, trace)["kernels"][0]["verdict"] == "added"
    assert "removed" in clwhy("diff", trace, empty).stdout
    assert "lots" in clwhy("diff", trace, trace, "--fail-above", "lots", expect=2).stderr
    assert "missing.clwhy" in clwhy("diff", trace, "missing.clwhy", expect=2).stderr


def test_names_cannot_drive_the_terminal(clwhy):
    shown = clwhy("diff", *(made_up(clwhy.folder, name) for name in ("stall", "odd-names"))).stdout
    assert "\x1b" not in shown and "\\x1b[31mcafé" in shown
