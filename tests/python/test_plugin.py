"""pytest --clwhy fails the tests whose calls had an error, and no others."""

import re
import shutil
import signal
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

PROJECT = Path(__file__).with_name("project")
PLUGIN = ["-p", "clwhy.pytest_plugin", "-p", "xdist.plugin", "-p", "no:cacheprovider"]
ALONE = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@pytest.fixture(scope="module", autouse=True)
def project(user):
    shutil.copy(PROJECT / "fixtures.py", user.folder / "conftest.py")
    shutil.copy(PROJECT / "cases.py", user.folder / "test_cases.py")
    (user.folder / ".clwhy-suppressions").write_text("build-failed file=test_cases.py\n")


def run_pytest(user, *arguments, start=("-m", "pytest"), **env):
    """The result's `ends` has each test's outcome and text, from JUnit's XML."""
    xml = user.folder / "junit.xml"
    xml.unlink(missing_ok=True)
    done = user.bare(sys.executable, *start, *PLUGIN, "--junitxml", xml, *arguments,
                     env={**ALONE, **env})
    cases = ElementTree.parse(xml).iter("testcase") if xml.exists() else []
    done.ends = {case.get("name"): (case[0].tag, case[0].text) if len(case) else ("passed", "")
                 for case in cases}
    return done


def assert_as_named(done, count):
    outcomes = {"passes": "passed", "fails": "failure", "errs": "error", "skips": "skipped"}
    assert {name: end[0] for name, end in done.ends.items()} == {
        name: outcomes[name.split("_")[1]] for name in done.ends}, done.stdout + done.stderr
    assert len(done.ends) == count


def test_each_test_gets_its_own_findings(user):
    done = run_pytest(user, "--clwhy-check", "--clwhy-traces=kept")
    assert_as_named(done, 30)
    assert done.returncode == 1
    for name, (_, text) in done.ends.items():
        if "each_time" in name or "by_itself" in name or "errs" in name:
            assert text.count("invalid-work-size") == 1 and "multiple" in text, text
            assert "conftest.py:" in text and " times" not in text
    for items in (65, 66):
        text = done.ends[f"test_fails_in_the_kernel[{items}]"][1]
        assert "out[get_global_id(0)] = 7;" in text and f"{items} work-items" in text, text
    assert "LogicError" in done.ends["test_fails_by_itself"][1]
    assert "Findings: 21 failing, 4 expected, 1 suppressed." in done.stdout
    assert "Checked 1,109 of 1,109 launches." in done.stdout
    (trace,) = (user.folder / "kept").iterdir()
    assert f"clwhy report '{trace}'" in done.stdout
    phases = [it["name"] for it in user.report(trace)["accounting"]["phases"]]
    assert "test_cases.py::test_fails_each_time[a b]" in phases


def test_workers_have_their_own_traces_and_a_crash_is_explained(user):
    done = run_pytest(user, "--clwhy", "-n2", "-k", "each_time or first or raises or crashes",
                      CRASH="1")
    outcome, text = done.ends.pop("test_skips_or_crashes")
    assert outcome in ("failure", "error") and "SIGSEGV" in text
    assert_as_named(done, 16)
    assert "Not looked at: the inside of kernels" in done.stdout


def test_a_crash_is_explained(user):
    done = run_pytest(user, "--clwhy", "-k", "crashes", CRASH="1")
    assert done.returncode == 128 + signal.SIGSEGV
    assert re.search(r"died of .*SIGSEGV", done.stderr) and "in flight: fill(" in done.stderr


def test_inside_another_program_it_stops_at_the_first_failure(user):
    start = ["-c", "import pyopencl, pytest, sys; sys.exit(pytest.main(sys.argv[1:]))"]
    done = run_pytest(user, "--clwhy", "-x", "--dist=loadfile", start=start)  # without workers
    assert_as_named(done, 2)


def test_a_clean_run_passes_and_leaves_nothing(user):
    before = set((user.folder / "tmp").iterdir())
    done = run_pytest(user, "--clwhy-check", "-k", "by_raises or by_its_mark")
    assert done.returncode == 0 and "Next:" not in done.stdout, done.stdout
    assert set((user.folder / "tmp").iterdir()) == before


def test_an_error_outside_any_test_fails_the_run(user):
    (user.folder / "early.py").write_text(
        "from conftest import *\ntry: cl.Buffer(CONTEXT, 0, 64).get_sub_region(0, 128)\n"
        "except cl.Error: pass\ndef test_passes(): pass")
    done = run_pytest(user, "--clwhy", "early.py")
    assert_as_named(done, 1)
    assert done.returncode == 1 and "ERROR while the tests were collected: " in done.stdout
    assert "early.py:2: clCreateSubBuffer" in done.stdout


def test_bad_suppressions_stop_it_at_once(user):
    (user.folder / "bad.txt").write_text("\nout-of-bound\n")
    done = run_pytest(user, "--clwhy", "--clwhy-suppressions=bad.txt", "--noconftest")
    assert done.returncode == pytest.ExitCode.USAGE_ERROR
    assert "bad.txt:2: there is no rule `out-of-bound`" in done.stderr
