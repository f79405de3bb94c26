import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.wine import WINDOWS_HOME, WINDOWS_TOOL, WindowsClwhy, cross_compile

LOADER = WINDOWS_HOME / "intel/Library/bin/OpenCL.dll"


@pytest.fixture(scope="session")
def wine_is_ready():
    if "CLWHY_WINDOWS_BUILD" not in os.environ:
        pytest.skip("needs Wine and a cross build: scripts/test-windows runs it")


@pytest.fixture
def windows(programs, clwhy_on):
    return WindowsClwhy(clwhy_on("intel"), [programs.linked.parent, WINDOWS_TOOL.parent])


@pytest.fixture
def whole_tool(windows):
    if "board" in windows("--version").stdout:
        pytest.skip("needs all of clwhy.exe: scripts/test-windows runs it without --quick")
    return windows


@pytest.fixture(scope="session")
def programs(wine_is_ready, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prógrams and dlls")
    source = Path(__file__).parent / "program.c"
    library = cross_compile(source, folder / "plug-in.dll", "-DLIBRARY", "-shared", LOADER)
    linked = cross_compile(source, folder / "línked 日本.exe", "-municode", LOADER)
    renamed = folder / "bundled-1f2e.dll"
    renamed.write_bytes(LOADER.read_bytes())
    return SimpleNamespace(
        linked=linked, library=library, renamed=renamed,
        late=cross_compile(source, folder / "late.dll", "-DLIBRARY", "-DLOADED", "-shared"),
        loaded=cross_compile(source, folder / "loaded.exe", "-municode", "-DLOADED"),
        with_library=cross_compile(source, folder / "with-library.exe", "-municode", "-DLOADED",
                                   "-Wl,-u,library_function", library))
