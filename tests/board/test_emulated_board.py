"""The real board build, on ARM PoCL under qemu-user. scripts/test-board sets all this up."""

import json
import os
from pathlib import Path

import pytest
from support.digest import Digest
from support.harness import ROOT, findings, source_line

ARCH = os.environ.get("CLWHY_BOARD_ARCH")
pytestmark = pytest.mark.skipif(not ARCH, reason="needs an ARM sysroot: run scripts/test-board")
TRIPLES = {"armhf": "arm-linux-gnueabihf", "aarch64": "aarch64-linux-gnu"}
HERE = Path(__file__).parent


class Board:
    def __init__(self, clwhy):
        self.clwhy, self.triple = clwhy, TRIPLES[ARCH]
        self.root = Path(os.environ["CLWHY_BOARD_SYSROOT"])
        self.libraries = self.root / "usr/lib" / self.triple
        (home,) = (ROOT / "dist").glob(f"clwhy-*-board-{ARCH}")
        self.tool, self.recorder = home / "bin/clwhy", home / "lib/clwhy/libclwhy-recorder.so"
        self.qemu = [f"qemu-{self.triple.split('-')[0]}", "-L", self.root]
        libgcc = Path(self.do(f"{self.triple}-gcc", "-print-libgcc-file-name").strip())
        clwhy.env = {**clwhy.env, "OCL_ICD_VENDORS": str(self.libraries / "libpocl.so.2"),
                     "CLWHY_CLOCK": "monotonic", "COMPILER_PATH": f"/usr/{self.triple}/bin",
                     "LIBRARY_PATH": f"/usr/{self.triple}/lib:{libgcc.parent}"}
        (clwhy.folder / "CL").symlink_to("/usr/include/CL")

    def do(self, *command, **options):
        done = self.clwhy.bare(*command, timeout=3600, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def compile(self, output, *words):
        self.do(f"{self.triple}-gcc", "-g", "-O2", "-I.", "-o", output, *words)

    def use_small_gpu(self):
        self.compile("libOpenCL.so.1", "-shared", "-fPIC", HERE / "small_gpu.c")
        self.qemu += ["-E", f"LD_LIBRARY_PATH={self.clwhy.folder}"]

    def build_app(self):
        """Leaves a stripped `app`, and its unstripped twin in `build`."""
        (self.clwhy.folder / "build").mkdir()
        self.compile("build/app", "-DCL_TARGET_OPENCL_VERSION=300", HERE / "vector_app.c",
                     self.libraries / "libOpenCL.so.1", "-Wl,--allow-shlib-undefined")
        self.do(f"{self.triple}-strip", "-o", "app", "build/app")

    def record(self, *command, launcher=True):
        """qemu cannot exec an ARM program, so the ARM launcher starts a second qemu."""
        program = [*self.qemu, "-E", f"LD_PRELOAD={self.recorder}", *command]
        if launcher:
            return self.do(*self.qemu, self.tool, "run", "-o", "t.clwhy", "--", *program)
        return self.do(*program, env={"CLWHY_OUTPUT": "t.clwhy"})


@pytest.fixture
def board(clwhy):
    return Board(clwhy)


def check_on_the_desktop(clwhy):
    """Gives the kernel's median time."""
    assert Digest(clwhy.folder / "t.clwhy").processes[0][0] == (4 if ARCH == "armhf" else 8)
    assert not findings(clwhy.report("t.clwhy"), "invalid-work-size")[0]["site"]["line"]
    report = clwhy.report("t.clwhy", "--sysroot", "build")
    assert report["complete"]
    (finding,) = findings(report, "invalid-work-size")
    assert "&asked" in source_line(finding["site"])
    (kernel,) = report["kernels"]
    assert kernel["timed_launches"] == 3
    median = kernel["device_ns"]["median"]
    explained = clwhy("explain", "t.clwhy", "fill", "--json", "--measured", f"{median}ns")
    assert "start-to-end" in json.loads(explained.stdout)["measured"]["matches"]
    clwhy("report", "t.clwhy", "--sysroot", "build", "--html", "t.html")
    assert (clwhy.folder / "t.html").stat().st_size > 10_000
    return median


@pytest.mark.parametrize("launcher", [True, False])
def test_the_desktop_explains_a_trace_from_pocl(clwhy, board, launcher):
    board.build_app()
    assert board.record("./app", 100, launcher=launcher) == "-54\n0.5\n"
    check_on_the_desktop(clwhy)


@pytest.mark.parametrize("launcher", [True, False])
def test_the_desktop_explains_a_trace_from_a_driver_without_a_loader(clwhy, board, launcher):
    board.build_app()
    board.use_small_gpu()
    assert board.record("./app", 256, launcher=launcher) == "-54\n0\n"
    assert check_on_the_desktop(clwhy) == 18_000_000


def test_info(board):
    assert "Portable Computing Language" in board.do(*board.qemu, board.tool, "info")


def test_an_sdk_builds_the_recorder_and_the_launch_library(clwhy, board):
    """The variables are those that a Yocto SDK's environment-setup script sets."""
    toolchain = clwhy.folder / "OEToolchainConfig.cmake"
    toolchain.write_text("""
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_FIND_ROOT_PATH $ENV{OECORE_TARGET_SYSROOT})
        set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
        set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
        set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
        set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)""")
    sdk = {"CC": f"{board.triple}-gcc -fstack-protector-strong", "CXXFLAGS": "-O1 -pipe",
           "CXX": f"{board.triple}-g++ -fstack-protector-strong", "LDFLAGS": "-Wl,--as-needed",
           "OECORE_TARGET_SYSROOT": str(board.root), "CMAKE_TOOLCHAIN_FILE": str(toolchain)}
    board.do("cmake", "-S", ROOT, "-B", "sdk", "-GNinja", "-DCMAKE_UNITY_BUILD=ON",
             "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0", "-DCMAKE_CXX_FLAGS_RELEASE=", env=sdk)
    board.do("cmake", "--build", "sdk", env=sdk)
    board.do("cmake", "--install", "sdk", "--prefix", "image", "--strip")
    image = clwhy.folder / "image"
    board.tool, board.recorder = image / "bin/clwhy", image / "lib/clwhy/libclwhy-recorder.so"
    assert board.tool.stat().st_size + board.recorder.stat().st_size < 2 << 20

    board.do(f"{board.triple}-g++", "-g", "-I.", "-Iimage/include", "-o", "consumer",
             ROOT / "tests/launch/consumer/main.cpp", "-Limage/lib", "-lclwhy_launch",
             "-lclwhy_opencl", board.libraries / "libOpenCL.so.1")
    assert board.record("./consumer") == "7 7 1\n"
    report = clwhy.report("t.clwhy")
    assert report["complete"] and report["kernels"][0]["name"] == "saxpy"
    assert [it["rule"] for it in report["findings"] if it["severity"] == "error"] == []
