"""Recording as on a board: the small launcher or none, on a 1.1 driver without a loader."""

import json

import pytest
from support.digest import Digest
from support.harness import BUILD, ROOT, check_program, findings, source_line

BOARD = BUILD / "bin" / "clwhy-board"
APP = check_program("vector_app")
ON_BOARD = {"LD_LIBRARY_PATH": str(check_program("small-gpu")), "OCL_ICD_VENDORS": "/none"}
NO_LAUNCHER = {"LD_PRELOAD": str(BUILD / "lib" / "libclwhy-recorder.so"), "CLWHY_OUTPUT": "t.clwhy"}


@pytest.fixture(params=["launcher", "variables"])
def record(request, clwhy):
    def run(*words):
        if request.param == "launcher":
            done = clwhy.bare(BOARD, "run", "-o", "t.clwhy", "--buffer=256k", APP, *words)
        else:
            done = clwhy.bare(APP, *words, env=NO_LAUNCHER)
        assert (done.returncode, done.stdout) == (0, clwhy.bare(APP, *words).stdout)
        return clwhy.report("t.clwhy")
    return run


def test_the_desktop_gets_times_and_lines(clwhy, record):
    report = record(256)
    (kernel,) = report["kernels"]
    assert report["complete"]
    assert (kernel["launches"], kernel["device_ns"]["median"]) == (3, 18_000_000)
    (finding,) = findings(report, "invalid-work-size")
    assert "32" in finding["message"]
    assert "&asked" in source_line(finding["site"])
    explained = clwhy("explain", "t.clwhy", "fill", "--measured", "18ms", "--json")
    assert "start-to-end" in json.loads(explained.stdout)["measured"]["matches"]


def test_coarse_timestamps_alone_are_no_fault(record):
    assert [it["rule"] for it in record(32)["findings"] if it["severity"] != "note"] == []


def test_a_window_from_the_middle_of_a_run_is_timed_and_blames_nothing(clwhy):
    window = ["--delay", "300ms", "--duration", "1.5s"]
    clwhy.bare(BOARD, "run", "-o", "t.clwhy", *window, APP, 32, 120)
    report = clwhy.report("t.clwhy")
    (kernel,) = report["kernels"]
    assert kernel["name"] == "fill" and 0 < kernel["timed_launches"] <= kernel["launches"] < 90
    assert report["complete"]
    assert [it["rule"] for it in report["findings"]
            if it["severity"] == "error" or it["rule"] == "leak"] == []


def test_info_needs_no_loader(clwhy):
    text = clwhy.bare(BOARD, "info", env=ON_BOARD).stdout
    assert "Small GPU (GPU)" in text and "embedded profile" in text
    assert "no OpenCL platform" not in text


def test_the_boards_ceilings_travel_in_its_traces(clwhy):
    env = {"XDG_CACHE_HOME": str(clwhy.folder), "LD_LIBRARY_PATH": ""}
    assert "Memory bandwidth" in clwhy.bare(BOARD, "info", "--ceilings", env=env).stdout
    clwhy.bare("cc", ROOT / "tests/board/vector_app.c", "-lOpenCL", check=True)
    clwhy.bare(BOARD, "run", "-o", "t", "./a.out", 16, env=env)
    assert len(Digest(clwhy.folder / "t").facts("ceilings")) == 1
    judged = clwhy("tune", "t", "fill", "--recorded", "--flops", 1024, "--bytes", 4096,
                   env={"OCL_ICD_VENDORS": "/none"})
    assert "GB/s" in judged.stdout or "MB/s" in judged.stdout


@pytest.mark.parametrize("words, status, cause", [
    ("run", 2, "name a program"), ("run --delay", 2, "needs a value"),
    ("run --fast true", 2, "no option --fast"), ("run --capture=no true", 2, "takes no value"),
    ("run ./none", 127, "No such file"), ("report t", 2, "no command `report`"),
])
def test_bad_input(clwhy, words, status, cause):
    done = clwhy.bare(BOARD, *words.split())
    assert done.returncode == status
    assert cause in done.stderr and done.stderr.count("\n") == 1
