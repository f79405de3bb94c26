"""The one recorder, in programs on musl and on glibc that reach OpenCL as those for phones do."""

import pytest
from support.harness import BUILD, findings, source_line
from support.recording import Recording


@pytest.fixture(params=["on_musl", "on_glibc"])
def programs(request):
    return request.getfixturevalue(request.param)


def record(clwhy, programs, scene, library="libGLES_mali.so", **options):
    return clwhy.run(programs / "opener", programs / library, scene, **options)


def test_a_musl_program_gets_times_findings_and_lines(clwhy, on_musl):
    assert b"/ld-musl-" in (on_musl / "linked").read_bytes()
    done = clwhy.run(on_musl / "linked", 256)
    assert done.stdout == "-54\n0\n"
    report = clwhy.report(done.trace)
    (kernel,) = report["kernels"]
    assert report["complete"]
    assert (kernel["launches"], kernel["device_ns"]["median"]) == (3, 18_000_000)
    assert "&asked" in source_line(findings(report, "invalid-work-size")[0]["site"])


@pytest.mark.parametrize("library", ["libGLES_mali.so", "libOpenCL-pixel.so"])
def test_a_library_that_is_opened_under_a_phones_name(clwhy, programs, library):
    done = record(clwhy, programs, "threads", library)
    assert done.stdout == "0 -54\n"
    it = Recording(done.trace)
    assert [it.counts()[name] for name in ("clEnqueueNDRangeKernel", "clFlush")] == [2, 4]
    assert len({call.stream for call in it.all("clFlush")}) == 4
    report = clwhy.report(done.trace)
    assert report["kernels"][0]["device_ns"]["median"] == 18_000_000
    # Not the line of the program's own clEnqueueNDRangeKernel, which only forwards.
    assert "&global" in source_line(findings(report, "invalid-work-size")[0]["site"])


def test_a_jump_out_of_a_call_on_musl(clwhy, on_musl):
    it = Recording(record(clwhy, on_musl, "jump").trace)
    assert len(it.all("call_abandoned")) == it.counts()["clFlush"] == 1


def test_a_child_with_a_preload_of_its_own_is_followed(clwhy, programs):
    it = Recording(record(clwhy, programs, "child").trace)
    assert len({call.process for call in it.all("clCreateKernel")}) == 2


def test_records_outlive_a_kill_on_musl(clwhy, on_musl):
    assert Recording(record(clwhy, on_musl, "crash", expect=137).trace).counts()["clFinish"] == 1


def test_without_a_launcher_musl_gives_no_exit_status(clwhy, on_musl):
    clwhy.bare(on_musl / "opener", on_musl / "libGLES_mali.so", "plain", check=True,
               env={"LD_PRELOAD": str(BUILD / "lib/libclwhy-recorder.so"), "CLWHY_OUTPUT": "t"})
    assert clwhy.report("t.clwhy")["complete"]
    assert Recording(clwhy.folder / "t.clwhy").counts()["clFlush"] == 1
    text = clwhy("report", "t.clwhy").stdout
    assert "was recorded for" in text and "musl" in text


@pytest.mark.parametrize("library", ["libGLES_mali.so", "libOpenCL-pixel.so"])
def test_the_launcher_finds_a_phones_library(clwhy, on_glibc, library):
    for name in ("libOpenCL.so.1", "libOpenCL.so"):  # these hide the machine's loader
        (clwhy.folder / name).write_text("no library")
    (clwhy.folder / library).symlink_to(on_glibc / library)
    done = clwhy.bare(BUILD / "bin/clwhy-board", "info", env={"LD_LIBRARY_PATH": str(clwhy.folder)})
    assert "Small GPU (GPU)" in done.stdout
