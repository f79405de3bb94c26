"""Fixtures for the end-to-end tests. CLWHY_BUILD names the build folder."""

import os

import pytest

from support.harness import Clwhy, runtime_environment


@pytest.fixture(scope="session")
def kernel_cache(tmp_path_factory):
    """One for all workers, so that a kernel is compiled once, and a device is measured once."""
    own = tmp_path_factory.getbasetemp()
    cache = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "kernel-cache"
    cache.mkdir(exist_ok=True)
    return cache


@pytest.fixture
def clwhy_on(tmp_path, kernel_cache):
    """clwhy_on("intel") is the tool on that runtime; the test is skipped if it is missing."""
    return lambda runtime: Clwhy(tmp_path, runtime_environment(runtime, kernel_cache))


@pytest.fixture
def clwhy(clwhy_on):
    """The tool, on PoCL, in an empty folder."""
    return clwhy_on("pocl")


@pytest.fixture(params=["pocl", "intel"])
def clwhy_each(request, clwhy_on):
    """Runs the test on PoCL and on Intel's CPU runtime."""
    return clwhy_on(request.param)
