"""Each test's name says how it should end under --clwhy-check."""

import contextlib
import os
import signal
import subprocess
import sys
import unittest

import pyopencl as cl
import pytest


def swallow_bad_launch(fill):
    with contextlib.suppress(cl.Error):
        fill(64, 7)


@pytest.fixture
def bad_setup(fill):
    swallow_bad_launch(fill)


@pytest.fixture
def bad_teardown(fill):
    yield
    swallow_bad_launch(fill)


def test_passes_first(fill):
    fill(64).wait()


@pytest.mark.parametrize("name", ["a b", "é/<&\"'>", "::[", *"123456789"])
def test_fails_each_time(fill, name):
    swallow_bad_launch(fill)


def test_passes_between(fill):
    for _ in range(1100):  # enough calls for a checkpoint
        fill(64)
    fill(64).wait()


@pytest.mark.parametrize("items", [65, 66])
def test_fails_in_the_kernel(fill, items):
    fill(items).wait()


def test_fails_without_waiting(fill):
    fill(67)


def test_passes_afterwards(fill):
    fill(64).wait()


def test_fails_by_itself(fill):
    fill(64, 7)


def test_fails_in_a_child():
    subprocess.run([sys.executable, "-c", "import conftest as c\n"
                    "try: c.cl.Buffer(c.CONTEXT, 0, 64).get_sub_region(0, 128)\n"
                    "except c.cl.Error: pass"], check=True)


def test_errs_in_setup(bad_setup):
    pass


def test_errs_in_teardown(bad_teardown):
    pass


def test_passes_by_raises(fill):
    with pytest.raises(cl.LogicError):
        fill(64, 7)


def test_passes_by_assert_raises(fill):
    with unittest.TestCase().assertRaises(cl.LogicError):
        fill(64, 7)


def test_fails_beside_raises(fill):
    with pytest.raises(ZeroDivisionError):
        swallow_bad_launch(fill)
        1 / 0


@pytest.mark.clwhy_allow("out-of-bounds")
def test_passes_by_its_mark(fill):
    fill(65).wait()


@pytest.mark.clwhy_allow("race")
def test_fails_despite_its_mark(fill):
    fill(65).wait()


@pytest.mark.xfail(strict=True)
def test_skips_as_expected(fill):
    fill(65).wait()


def test_passes_by_suppression(queue):
    with contextlib.suppress(cl.Error):
        cl.Program(queue.context, "kernel void k(").build()


@pytest.mark.skipif("CRASH" not in os.environ, reason="it ends the process")
def test_skips_or_crashes(fill):
    fill(64)
    os.kill(os.getpid(), signal.SIGSEGV)
