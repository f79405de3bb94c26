"""A job's ranks each write a trace, and `clwhy report` takes them all."""

import json
import shutil

import pytest

from support.harness import FIXTURES, TOOL, check_program, findings, source_line

# On the scripted driver, each launch takes exactly 18 ms, and a local size of 256 is refused.
APP = check_program("vector_app")
LAUNCH_NS = 18_000_000


def record_rank(clwhy, rank, local=32, launches=1):
    before = set(clwhy.folder.glob("*.clwhy"))
    clwhy("run", APP, local, launches,
          env={"SLURM_PROCID": str(rank), "SLURM_NTASKS": "8", "SLURM_STEP_ID": "0"})
    trace, = set(clwhy.folder.glob("*.clwhy")) - before
    return trace


def words_of(done):
    return " ".join(done.stdout.split())


@pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")
def test_an_mpi_job_shows_its_imbalance(clwhy):
    script = f'exec "{APP}" $((OMPI_COMM_WORLD_RANK == 3 ? 256 : 32)) ' \
             "$((OMPI_COMM_WORLD_RANK == 2 ? 20 : 1))"
    said = clwhy.bare("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 4, TOOL, "run",
                      "-o", "my job.clwhy", "--", "sh", "-c", script, check=True).stderr
    assert "clwhy report 'my job'.rank*.clwhy" in said
    assert said.count("Recorded ") == 1 and said.count("Rank ") == 3 and "vector_app.c:" in said

    traces = sorted(clwhy.folder.glob("my job.rank*.clwhy"), reverse=True)
    report = clwhy.report(*traces)
    assert [(it["rank"], it["launches"]) for it in report["ranks"]] == \
        [(0, 2), (1, 2), (2, 21), (3, 1)]
    assert report["kernels"][0]["imbalance"] == {
        "rank": 2, "min_ns": LAUNCH_NS, "mean_ns": 6.5 * LAUNCH_NS, "max_ns": 21 * LAUNCH_NS,
        "excess": pytest.approx(21 / 6.5 - 1)}
    assert report["imbalance"]["device"]["rank"] == 2
    assert set(clwhy.report(traces[0])) < set(report)
    text = words_of(clwhy("report", *traces))
    assert f"the slowest is rank {report['slowest_rank']}" in text
    assert "No trace of" not in text and "not all from one job" not in text


def test_equal_findings_merge_and_trip_the_threshold(clwhy):
    good = [record_rank(clwhy, rank) for rank in (0, 3)]
    bad = [record_rank(clwhy, rank, local=256) for rank in (1, 2, 7)]
    finding, = findings(clwhy.report(*good, *bad), "invalid-work-size")
    assert (finding["ranks"], finding["count"]) == ([1, 2, 7], 3)
    assert "&asked" in source_line(finding["site"])
    text = words_of(clwhy("report", *good, *bad, "--fail-on", "error", expect=1))
    assert "ranks 1-2 and 7" in text and "No trace of ranks 4-6." in text
    clwhy("report", *good, "--fail-on", "error")


def test_merged_findings_are_ranked_by_saving_as_in_one_trace(clwhy):
    traces = [FIXTURES / "nvidia" / "savings" / f"{case}.clwhy"
              for case in ("five-kernels", "repeated-build")]
    rules = [finding["rule"] for finding in clwhy.report(*traces)["findings"]]
    assert rules.index("repeated-build") < rules.index("first-use-migration")


def test_a_second_job_keeps_the_first_ones_traces(clwhy):
    traces = [record_rank(clwhy, 0), record_rank(clwhy, 0)]
    assert [it.name for it in traces] == ["vector_app.rank0.clwhy", "vector_app.2.rank0.clwhy"]
    assert "not all from one job" in words_of(clwhy("report", *traces))


def test_256_traces_add_up_exactly(clwhy):
    trace = record_rank(clwhy, 1, local=256)
    copies = [shutil.copy(trace, clwhy.folder / f"copy {i}.clwhy") for i in range(256)]
    one, many = clwhy.report(trace), clwhy.report(*copies)
    assert many["calls"]["clFinish"]["total_ns"] == 256 * one["calls"]["clFinish"]["total_ns"]
    times = one["kernels"][0]["device_ns"]
    assert many["kernels"][0]["device_ns"] == {**times, "total": 256 * times["total"]}
    assert len(many["findings"]) == len(one["findings"])
    assert many["imbalance"]["wall"]["excess"] == 0


def test_an_unreadable_trace_is_named_and_the_rest_are_reported(clwhy):
    trace, junk = record_rank(clwhy, 1), clwhy.folder / "junk.clwhy"
    junk.write_text("no trace")
    done = clwhy("report", trace, junk, "--json", expect=2)
    assert "junk.clwhy" in done.stderr
    report = json.loads(done.stdout)
    assert not report["complete"] and len(report["ranks"]) == 1
    assert not clwhy("report", junk, junk, expect=2).stdout
