"""The stall examples: as recorded on an NVIDIA GPU and on the CPU runtimes.

Which calls of a live run are slow depends on the machine's load, so findings are judged on these.
"""

import pytest

from support.harness import FIXTURES, example, findings, source_line

STALL_RULES = {
    "first-use-migration", "printf-launch", "private-memory-growth", "queue-full",
    "pageable-transfer", "waits-for-earlier-work", "implicit-sync", "thread-contention",
    "descheduled", "inline-execution", "unexplained-stall"}
# Any busy machine may add these.
BY_CHANCE = {"descheduled", "unexplained-stall"}

# The case, its rule, the kernels named, and what the line that is named says.
ON_NVIDIA = [
    ("five-kernels", "first-use-migration", ["spin_other"], "ENQUEUE(rig.queue, third"),
    ("printf", "printf-launch", ["spin_printf"], "ENQUEUE(rig.queue, third"),
    ("private-memory", "private-memory-growth", ["spin_private"], "ENQUEUE(rig.queue, third"),
    ("queue-full", "queue-full", ["spin"], "ENQUEUE(rig.queue, brief"),
    ("pageable", "pageable-transfer", [], "clEnqueueWriteBuffer"),
    ("blocking", "waits-for-earlier-work", ["spin"], "clEnqueueWriteBuffer"),
    ("release", "implicit-sync", [], "if (!fixed) CHECK(clReleaseMemObject"),
    ("build-while-busy", "implicit-sync", [], "clBuildProgram"),
    ("contention", "thread-contention", ["tiny"], "ENQUEUE(own_queue"),
]


def recorded(case):
    return FIXTURES / "nvidia" / f"{case}.clwhy"


def stalls_in(report):
    return {finding["rule"] for finding in report["findings"]} & STALL_RULES


@pytest.mark.parametrize("case, rule, kernels, line", ON_NVIDIA)
def test_a_gpu_stall_gets_its_rule_and_its_twin_none(clwhy, case, rule, kernels, line):
    report = clwhy.report(recorded(case))
    [finding] = findings(report, rule)
    assert (finding["severity"], finding["kernels"]) == ("warning", kernels)
    assert line in source_line(finding["site"])
    assert finding["cost_ns"] > 90e6 and finding["saving_ns"] is not None
    assert stalls_in(report) == {rule} | ({"waits-for-earlier-work"} if case == "contention"
                                          else set())
    assert stalls_in(clwhy.report(recorded(f"{case}-fixed"))) == set()


def test_the_control_has_no_finding(clwhy):
    assert clwhy.report(recorded("control"))["findings"] == []


def test_without_stamps_the_cause_is_only_possible(clwhy):
    [finding] = findings(clwhy.report(recorded("five-kernels-untimed")), "first-use-migration")
    assert finding["confidence"] == "possible"


def test_a_queue_that_added_events_filled_says_so(clwhy):
    [timed] = findings(clwhy.report(recorded("queue-full")), "queue-full")
    [untimed] = findings(clwhy.report(recorded("queue-full-untimed")), "queue-full")
    assert "clwhy's making" in timed["message"] and "clwhy's making" not in untimed["message"]


def test_a_line_in_a_helper_comes_with_its_caller(clwhy):
    assert "called from stalls.cpp:" in clwhy("report", recorded("build-while-busy")).stdout
    assert "called from" not in clwhy("report", recorded("five-kernels")).stdout


def test_explain_gives_each_occurrence_and_the_evidence(clwhy):
    text = clwhy("explain", recorded("five-kernels"), "First-Use-Migration").stdout
    for part in ("first used: buffer #2 (4 KiB, CL_MEM_COPY_HOST_PTR", "example::five", "With"):
        assert part in text
    assert "does not occur" in clwhy("explain", recorded("control"), "queue-full").stdout


def on_cpu(clwhy, runtime, case):
    return clwhy.report(FIXTURES / runtime / f"{case}.clwhy")


@pytest.mark.parametrize("runtime", ["pocl", "intel"])
def test_a_blocking_write_on_a_cpu(clwhy, runtime):
    [finding] = findings(on_cpu(clwhy, runtime, "blocking"), "waits-for-earlier-work")
    assert "clEnqueueWriteBuffer" in source_line(finding["site"])
    assert stalls_in(on_cpu(clwhy, runtime, "blocking-fixed")) <= BY_CHANCE


@pytest.mark.parametrize("case", ["five-kernels", "release"])
def test_a_gpus_stall_is_not_reported_where_it_does_not_happen(clwhy, case):
    assert stalls_in(on_cpu(clwhy, "pocl", case)) <= BY_CHANCE


def test_a_device_without_threads(clwhy):
    assert "inline-execution" in stalls_in(on_cpu(clwhy, "pocl", "inline-execution"))
    assert "inline-execution" not in stalls_in(on_cpu(clwhy, "pocl", "inline-execution-fixed"))


@pytest.mark.parametrize("runtime", ["pocl", "nvidia"])
def test_a_thread_that_shares_its_core(clwhy, runtime):
    [finding] = findings(clwhy.report(FIXTURES / runtime / "descheduled.clwhy"), "descheduled")
    assert finding["evidence"]["run_queue_ns"] >= finding["evidence"]["call_ns"] / 2


def test_a_live_run_keeps_the_output_and_counts_its_launches(clwhy):
    done = clwhy.run(example("example-stalls"), "five-kernels")
    launches = {each["name"]: each["launches"] for each in clwhy.report(done.trace)["kernels"]}
    assert "took" in done.stdout and launches["spin"] >= 4 and launches["spin_other"] >= 1
