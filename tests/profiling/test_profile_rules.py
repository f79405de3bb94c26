"""Each rule on a kernel of advice.cl that has its fault, and on the fixed twin."""

import pytest

from profiling.runs import profile, profile_elsewhere, record


def said(report, kernel, rule):
    return [it for it in report["findings"] if it["rule"] == rule and it["kernels"] == [kernel]]


# Each twin is several times faster, so that a loaded machine gives the same verdict.
@pytest.mark.parametrize("rule, text, faulty, fixed", [
    ("strided-access", "a[k * n + i]", "columns 2048 64 float:4194304 out:2048 2048",
     "rows 2048 64 float:4194304 out:2048 2048"),
    ("atomic-contention", "atomic_add", "total_by_item 2097152 256 zero:2097152 zero:1",
     "total_by_block 512 64 zero:2097152 zero:1 4096"),
    ("not-vectorized", "1.1f / ", "in_floats 16384 256 float:16384 256",
     "in_vectors 2048 32 float:16384 256"),
])
def test_on_a_cpu_a_gain_is_measured(clwhy, rule, text, faulty, fixed):
    names = [launch.split()[0] for launch in (faulty, fixed)]
    report = profile(clwhy, record(clwhy, faulty, fixed), *names)
    finding, = said(report, names[0], rule)
    assert text in finding["kernel_site"]["text"] and finding["evidence"]["measured"]
    assert finding["site"]["file"].endswith("launch_list.cpp") and finding["saving_ns"] > 0
    assert not said(report, names[1], rule)
    if rule == "atomic-contention":  # its experiment is not the change that it advises
        assert "divide the global size" in finding["remedy"] and "stand-in" in finding["gain"]
    if rule == "not-vectorized":
        assert "values of 32 bits" in finding["message"]


ON_A_GPU = [
    ("strided-access", "rows", "columns", "store `a` transposed"),
    ("strided-access", "scale_down", "scale_across", "swap `get_global_id(0)`"),
    ("repeated-access", "global_sums", "private_sums", "private variable"),
    ("atomic-contention", "total_by_item", "total_by_group", "in local memory first"),
    ("accidental-double", "in_doubles", "in_floats", "0.5f"),
    ("divergent-branch", "alternating", "halves", "same arm"),
    ("bank-conflict", "square_tile", "padded_tile", "from 32 to 33"),
]


def test_a_gpus_trace_gets_a_gpus_advice_as_estimates(clwhy):
    report = profile_elsewhere(clwhy, "advice", *(name for row in ON_A_GPU for name in row[1:3]))
    for rule, faulty, fixed, remedy in ON_A_GPU:
        finding, = said(report, faulty, rule)
        assert remedy in finding["remedy"] and not finding["evidence"]["measured"]
        assert "estimate" in finding["gain"]
        assert not said(report, fixed, rule)
    savings = [it["saving_ns"] for it in report["findings"]]
    assert savings == sorted(savings, reverse=True)
    assert all(kernel["roofline"] for kernel in report["kernels"])


def test_tiny_groups_on_a_gpu(clwhy):
    report = profile_elsewhere(clwhy, "tiny-groups")
    finding, = said(report, "scale_across", "low-occupancy")
    assert "Work-groups of 8 " in finding["headline"]


def test_a_cpu_has_no_banks(clwhy):
    report = profile(clwhy, record(clwhy, "square_tile 64x64 32x8 float:4096 64"))
    assert not said(report, "square_tile", "bank-conflict")
    assert {it["bank_ways"] for it in report["kernels"][0]["accesses"]} == {None}


def test_suppressed_advice_is_counted(clwhy):
    (clwhy.folder / ".clwhy-suppressions").write_text("bank-conflict kernel=square_*")
    report = profile_elsewhere(clwhy, "advice", "square_tile")
    assert not said(report, "square_tile", "bank-conflict")
    assert [it["rule"] for it in report["suppressed_findings"]] == ["bank-conflict"]
    assert "Suppressed by .clwhy-suppressions: 1 finding" in report["kernels"][0]["notes"][-1]
