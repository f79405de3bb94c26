import pytest

from support.harness import example
from support.made_up import made_up


@pytest.fixture
def stall(tmp_path):
    return made_up(tmp_path, "stall")


@pytest.fixture(params=["stall", "flood", "hang", "odd-names", "tasks", "pocl", "rusticl", "empty"])
def any_trace(request, tmp_path, clwhy_on):
    if request.param == "empty":
        return clwhy_on("pocl").run("true").trace
    if request.param in ("pocl", "rusticl"):
        return clwhy_on(request.param).run(example("example-mistakes"), "race", expect=None).trace
    return made_up(tmp_path, request.param)
