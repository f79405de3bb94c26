"""The launch library's own tests and examples, built for Windows."""

import subprocess

import pytest

from support.wine import WINDOWS_BUILD


def output_of(windows, program, *arguments):
    done = windows.bare("wine", WINDOWS_BUILD / program, *arguments, stdin=subprocess.DEVNULL,
                        timeout=1200)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_library(windows):
    # After a command has failed in an out-of-order queue, Intel's runtime reads freed memory.
    assert "[  PASSED  ]" in output_of(windows, "checks/launch_test.exe", "--gtest_brief=1",
                                       "--gtest_filter=-*.AFailureReachesDependents*")


def test_generated_kernels_give_the_results_of_the_c_api(windows):
    output = output_of(windows, "checks/launch_differential.exe", 1, 20)
    assert "differences: 0" in output and "kernels: 20" in output


@pytest.mark.parametrize("name", ["vector-add", "pipeline"])
def test_example_is_right(windows, name):
    assert "are right" in output_of(windows, f"bin/example-{name}.exe")
