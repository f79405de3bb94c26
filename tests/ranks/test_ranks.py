"""`clwhy report` on the traces of a job."""

import json
import shutil

import pytest

from support.harness import ROOT, TOOL, check_program, findings

KERNELS = ROOT / "tests/tune/kernels.cl"


def record_rank(clwhy, rank, size=4096, **options):
    before = set(clwhy.folder.glob("*.clwhy"))
    clwhy.run(check_program("one-kernel"), KERNELS, "churn", "", size, 64, 5, "floats:4096", "int:10",
              env={"SLURM_PROCID": str(rank), "SLURM_NTASKS": "8", "SLURM_STEP_ID": "0"}, **options)
    trace, = set(clwhy.folder.glob("*.clwhy")) - before
    return trace


@pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")
def test_an_mpi_job_shows_its_slowest_rank(clwhy):
    script = (f'exec "{check_program("one-kernel")}" "{KERNELS}" churn "" 4096 64 5 floats:4096 '
              "int:$((OMPI_COMM_WORLD_RANK == 2 ? 20000 : 10))")
    clwhy.bare("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 4,
               TOOL, "run", "-o", "job.clwhy", "--", "sh", "-c", script, check=True)
    traces = sorted(clwhy.folder.glob("job*.clwhy"), reverse=True)
    report = clwhy.report(*traces)
    assert [rank["rank"] for rank in report["ranks"]] == [0, 1, 2, 3]
    assert report["imbalance"]["device"]["rank"] == report["kernels"][0]["imbalance"]["rank"] == 2
    assert report["kernels"][0]["launches"] == report["calls"]["clEnqueueNDRangeKernel"]["count"] == 20
    assert set(clwhy.report(traces[0])) < set(report)
    assert f"the slowest is rank {report['slowest_rank']}" in clwhy("report", *traces).stdout


def test_equal_findings_merge_and_trip_the_threshold(clwhy):
    good = [record_rank(clwhy, rank) for rank in (0, 3)]
    bad = [record_rank(clwhy, rank, size=1000, expect=1) for rank in (1, 2, 5)]
    finding, = findings(clwhy.report(*good, *bad), "invalid-work-size")
    assert (finding["ranks"], finding["count"], finding["site"]["file"][-14:]) == ([1, 2, 5], 3, "one_kernel.cpp")
    assert "ranks 1-2 and 5" in clwhy("report", *good, *bad, "--fail-on", "error", expect=1).stdout
    clwhy("report", *good, "--fail-on", "error")


def test_256_traces_add_up_exactly(clwhy):
    trace = record_rank(clwhy, 1)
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
