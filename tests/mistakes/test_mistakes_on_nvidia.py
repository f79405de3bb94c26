"""Traces of the same examples from an NVIDIA H200, driver 580."""

import pytest

from mistakes.expected import BAD_CALLS, check_case
from support.harness import FIXTURES, findings

TRACES = FIXTURES / "nvidia" / "mistakes"


@pytest.mark.parametrize("case", sorted(BAD_CALLS.keys() & {p.stem for p in TRACES.iterdir()}))
def test_a_bad_call_has_the_same_cause(clwhy, case):
    check_case(clwhy.report(TRACES / f"{case}.clwhy"), case, check_line=False)


def test_a_hang_has_the_same_root(clwhy):
    [hang] = findings(clwhy.report(TRACES / "hang.clwhy"), "hang")
    assert (hang["severity"], hang["evidence"]["cause"]) == ("error", "user-event")


def test_a_kernels_fault_fails_the_next_wait(clwhy):
    [failure] = findings(clwhy.report(TRACES / "crash.clwhy"), "call-failed")
    assert (failure["call"], failure["evidence"]["cause"]) == ("clFinish", "possible-fault")
    assert "no command was timed" in clwhy("report", TRACES / "crash.clwhy").stdout
    assert f"poke(out = buffer #1 of 4 KiB, at = {1 << 50})" in failure["message"]
