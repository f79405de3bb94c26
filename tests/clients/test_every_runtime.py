"""Every real program on every runtime gives the same result under an installed clwhy.

CLWHY_TOOL names the installed command, CLWHY_ICDS further runtimes' .icd files, and CLWHY_PYTHONS
further Pythons that have pyopencl.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.clients import HERE, OTHER_PYTHONS, PROGRAMS, environment_for, without_measurements
from support.harness import RUNTIMES

pytestmark = pytest.mark.skipif("CLWHY_TOOL" not in os.environ,
                                reason="takes a quarter of an hour: set CLWHY_TOOL to run it")
ALL_PROGRAMS = {
    **PROGRAMS,
    **{f"pyopencl of {python}": [python, HERE / "twice.py"] for python in OTHER_PYTHONS},
    "clfft": ["clFFT-client", "-c", "-x", "1024"],
    "hashcat": "hashcat -b -m 0 -D 1 --force --quiet -n 64 -u 64".split(),
}
PIGLIT = sorted(program for kind in ("api", "custom")
                for program in Path("/usr/lib").glob(f"*/piglit/bin/cl-{kind}-*"))


@pytest.fixture(params=[*RUNTIMES, *os.environ.get("CLWHY_ICDS", "").split()])
def clwhy_anywhere(request, clwhy_on):
    clwhy = clwhy_on(request.param if request.param in RUNTIMES else "pocl")
    if request.param not in RUNTIMES:
        clwhy.env["OCL_ICD_VENDORS"] = request.param
    clwhy.env.update(environment_for(clwhy))
    return clwhy


def run_bare(clwhy, command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    try:
        return clwhy.bare(*command)
    except subprocess.TimeoutExpired:
        pytest.skip("it does not end on this runtime without clwhy")


@pytest.mark.parametrize("name", ALL_PROGRAMS)
def test_same_output_and_no_error(clwhy_anywhere, name):
    bare = run_bare(clwhy_anywhere, ALL_PROGRAMS[name])
    if bare.returncode != 0:
        pytest.skip(f"it fails on this runtime without clwhy: exit {bare.returncode}")
    recorded = clwhy_anywhere.run(*ALL_PROGRAMS[name], timeout=600)
    assert without_measurements(recorded.stdout) == without_measurements(bare.stdout) != ""
    report = clwhy_anywhere.report(recorded.trace)
    assert report["complete"] and report["dropped_records"] == 0 and report["calls"]
    assert [it["message"] for it in report["findings"] if it["severity"] == "error"] == []


@pytest.mark.parametrize("program", PIGLIT, ids=lambda path: path.name)
def test_piglit_gives_the_same_verdict(clwhy_anywhere, program):
    """Its programs make bad calls on purpose, and some drivers die of them."""
    bare = run_bare(clwhy_anywhere, [program])
    recorded = clwhy_anywhere.run(program, expect=None)
    status = bare.returncode if bare.returncode >= 0 else 128 - bare.returncode
    assert recorded.returncode == status
    assert without_measurements(recorded.stdout) == without_measurements(bare.stdout)
    assert clwhy_anywhere.report(recorded.trace)["complete"]
