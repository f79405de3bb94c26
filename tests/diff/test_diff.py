"""`clwhy diff` on real runs. Its judgement of noise is in compare_test.cpp and bench/tuning."""

import json

from support.harness import ROOT, check_program


def churn(clwhy, rounds, launches=20, size=4096, local=64, **options):
    return clwhy.run(check_program("one-kernel"), ROOT / "tests/tune/kernels.cl", "churn", "", size, local,
                     launches, "floats:4096", f"int:{rounds}", **options).trace


def test_a_slowdown_trips_the_threshold_and_its_reverse_does_not(clwhy):
    quick, slow = churn(clwhy, 50), churn(clwhy, 2000)
    assert "Regression above 10%: `churn` takes" in clwhy("diff", quick, slow, "--fail-above", "10 %", expect=1).stdout
    assert "No regression" in clwhy("diff", quick, slow, "--fail-above", "1000000").stdout
    assert "Regression" in clwhy("diff", quick, slow).stdout
    result = json.loads(clwhy("diff", slow, quick, "--json").stdout)
    kernel, = result["kernels"]
    assert (kernel["name"], kernel["verdict"], kernel["after_count"]) == ("churn", "faster", 20)
    assert [change["name"] for change in result["system"]] == ["Command"]


def test_a_trace_does_not_differ_from_itself(clwhy):
    trace = churn(clwhy, 50)
    result = json.loads(clwhy("diff", trace, trace, "--json", "--fail-above", "0").stdout)
    rows = result["kernels"] + result["calls"] + list(result["accounting"]["parts"].values())
    assert {row["verdict"] for row in rows} == {"same"}
    assert (result["findings"], result["system"]) == ({"came": [], "went": []}, [])


def test_findings_come_and_go_and_the_system_is_compared(clwhy):
    good = churn(clwhy, 50)
    bad = churn(clwhy, 50, size=1000, local=256, expect=1, env={"POCL_MAX_PTHREAD_COUNT": "1"})
    result = json.loads(clwhy("diff", good, bad, "--json", "--fail-above", "10%", expect=1).stdout)
    assert "the program now fails" in result["regressions"]
    assert "invalid-work-size" in [finding["rule"] for finding in result["findings"]["came"]]
    assert any("POCL_MAX_PTHREAD_COUNT=1" in change["after"] for change in result["system"])
    assert "invalid-work-size" in clwhy("diff", bad, good).stdout.split("Findings that are gone")[1]


def test_a_run_without_opencl_and_bad_input(clwhy):
    empty, trace = clwhy.run("true").trace, churn(clwhy, 50, launches=1)
    assert json.loads(clwhy("diff", empty, trace, "--json").stdout)["kernels"][0]["verdict"] == "added"
    assert "removed" in clwhy("diff", trace, empty).stdout
    assert "lots" in clwhy("diff", trace, trace, "--fail-above", "lots", expect=2).stderr
    assert "missing.clwhy" in clwhy("diff", trace, "missing.clwhy", expect=2).stderr
