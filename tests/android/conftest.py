import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def build_programs(folder, compiler):
    """The scripted driver under two names, a program that links it, and one that opens it."""
    (folder / "CL").symlink_to("/usr/include/CL")
    board = HERE.parent / "board"
    linking = "-Wl,--build-id,--eh-frame-hdr"  # as a compiler that is made for musl does
    for words in (
        ["-shared", "-o", "libGLES_mali.so", board / "small_gpu.c"],
        ["-shared", "-o", "libOpenCL-pixel.so", f'-DDRIVER="{folder}/libGLES_mali.so"',
         HERE / "pixel_loader.c"],
        ["-o", "linked", "-DCL_TARGET_OPENCL_VERSION=120", board / "vector_app.c", "-L.",
         "-lGLES_mali", f"-Wl,-rpath,{folder}"],
        ["-o", "opener", HERE / "opener.c"],
    ):
        subprocess.run([compiler, "-g", "-fPIC", "-pthread", "-I.", linking, *words],
                       cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def on_musl(tmp_path_factory):
    if not shutil.which("musl-gcc"):
        pytest.skip("musl-tools is not installed: scripts/setup test adds it")
    return build_programs(tmp_path_factory.mktemp("musl"), "musl-gcc")


@pytest.fixture(scope="session")
def on_glibc(tmp_path_factory):
    return build_programs(tmp_path_factory.mktemp("glibc"), "cc")
