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


class Board:
    def __init__(self, clwhy):
        self.clwhy, self.triple = clwhy, TRIPLES[ARCH]
        self.root = Path(os.environ["CLWHY_BOARD_SYSROOT"])
        self.libraries = self.root / "usr/lib" / self.triple
        (home,) = (ROOT / "dist").glob(f"clwhy-*-board-{ARCH}")
        self.tool, self.recorder = home / "bin/clwhy", home / "lib/clwhy/libclwhy-recorder.so"
        self.qemu = [f"qemu-{self.triple.split('-')[0]}", "-L", self.root]
        clwhy.env = {**clwhy.env, "OCL_ICD_VENDORS": str(self.libraries / "libpocl.so.2"),
                     "CLWHY_CLOCK": "monotonic", "COMPILER_PATH": f"/usr/{self.triple}/bin",
                     "LIBRARY_PATH": f"/usr/{self.triple}/lib:" + str(self.compiler_folder())}

    def compiler_folder(self):
        said = self.clwhy.bare(f"{self.triple}-gcc", "-print-libgcc-file-name").stdout
        return Path(said.strip()).parent

    def build(self, compiler, *words):
        """Leaves a stripped `app`, and its unstripped twin in `build`."""
        folder = self.clwhy.folder
        (folder / "build").mkdir()
        (folder / "CL").symlink_to("/usr/include/CL")
        done = self.clwhy.bare(f"{self.triple}-{compiler}", "-g", "-I.", "-o", "build/app",
                               "-DCL_TARGET_OPENCL_VERSION=300", *words,
                               self.libraries / "libOpenCL.so.1")
        assert done.returncode == 0, done.stderr
        self.clwhy.bare(f"{self.triple}-strip", "-o", "app", "build/app")

    def run(self, *words, launcher):
        """qemu cannot exec an ARM program, so the ARM launcher starts a second qemu."""
        program = [*self.qemu, "-E", f"LD_PRELOAD={self.recorder}", "./app", *words]
        if launcher:
            done = self.clwhy.bare(*self.qemu, self.tool, "run", "-o", "t.clwhy", "--", *program)
        else:
            done = self.clwhy.bare(*program, env={"CLWHY_OUTPUT": "t.clwhy"})
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.mark.parametrize("launcher", [True, False])
def test_the_desktop_explains_an_arm_trace(clwhy, launcher):
    board = Board(clwhy)
    board.build("gcc", "-O2", ROOT / "tests/board/vector_app.c")
    assert board.run(100, launcher=launcher) == "-54\n0.5\n"
    assert Digest(clwhy.folder / "t.clwhy").processes[0][0] == (4 if ARCH == "armhf" else 8)

    clwhy("symbolize", "t.clwhy", "--sysroot", "build", "--sysroot", board.root)
    report = clwhy.report("t.clwhy")
    assert report["complete"]
    (finding,) = findings(report, "invalid-work-size")
    assert "&asked" in source_line(finding["site"])
    (kernel,) = report["kernels"]
    assert kernel["timed_launches"] == 3
    explained = clwhy("explain", "t.clwhy", "fill", "--json",
                      "--measured", f"{kernel['device_ns']['median']}ns")
    assert "start-to-end" in json.loads(explained.stdout)["measured"]["matches"]
    clwhy("report", "t.clwhy", "--html", "t.html")
    assert (clwhy.folder / "t.html").stat().st_size > 10_000


def test_info(clwhy):
    board = Board(clwhy)
    assert "Portable Computing Language" in clwhy.bare(*board.qemu, board.tool, "info").stdout
