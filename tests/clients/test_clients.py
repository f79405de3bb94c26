"""Real programs give the same output when recorded, and each of their calls is counted once."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from support.clients import HERE, OTHER_PYTHONS, PROGRAMS, environment_for, without_measurements
from support.recording import Recording


@pytest.mark.parametrize("name", PROGRAMS)
def test_output_and_counts(clwhy_each, name):
    command = PROGRAMS[name]
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed: scripts/setup test adds it")
    environment = environment_for(clwhy_each)
    bare = clwhy_each.bare(*command, env=environment, check=True)
    recorded = clwhy_each.run(*command, env=environment)
    assert without_measurements(recorded.stdout) == without_measurements(bare.stdout) != ""
    launches, arguments = map(int, re.search(r"counted (\d+) (\d+)", bare.stderr).groups())
    report = clwhy_each.report(recorded.trace)
    assert report["complete"] and report["dropped_records"] == 0
    assert report["calls"]["clEnqueueNDRangeKernel"]["count"] == launches
    assert report["calls"]["clSetKernelArg"]["count"] == arguments


def script_lines(recording, kind):
    """The comment on the line of each call, and the function that it is in."""
    sites = [recording.site_of(call) for call in recording.all(kind)]
    return [(Path(site.text(1)).read_text().splitlines()[site["script_line"] - 1].split("# ")[1],
             site.text(2)) for site in sites if not site.text(1).startswith("<")]


def test_pyopencl_calls_point_at_the_script(clwhy):
    it = Recording(clwhy.run(*PROGRAMS["pyopencl"]).trace)
    assert script_lines(it, "clCreateBuffer") == [("creates", "<module>")]
    assert script_lines(it, "clEnqueueNDRangeKernel") == \
        [("launches in a loop", "<module>")] * 3 + [("launches in a function", "launch")]
    assert script_lines(it, "clEnqueueReadBuffer") == [("reads without the GIL", "<module>")]


@pytest.mark.parametrize("python", [sys.executable, *OTHER_PYTHONS])
def test_python_lines_in_any_script(clwhy, tmp_path, python):
    script = shutil.copy(HERE / "through_ctypes.py", tmp_path / "naïve 计算 🙂.py")
    it = Recording(clwhy.run(python, script).trace)
    assert script_lines(it, "clFlush") == \
        [("in a function", "größe"), ("at the top", "<module>")] * 200
    assert [it.site_of(call)["script_line"] for call in it.all("clFlush")[-3:]] == [1, 2, 3]


def test_a_scripts_line_is_preferred_to_an_installed_packages(clwhy, tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / "helper.py").write_text(
        "import ctypes\ndef flush(): ctypes.CDLL('libOpenCL.so.1').clFlush(None)  # package\n")
    (tmp_path / "script.py").write_text(
        "import atexit, helper\nhelper.flush()  # script\natexit.register(helper.flush)\n")
    done = clwhy.run(sys.executable, tmp_path / "script.py",
                     env={"PYTHONPATH": str(tmp_path / "site-packages")})
    assert script_lines(Recording(done.trace), "clFlush") == \
        [("script", "<module>"), ("package", "flush")]
