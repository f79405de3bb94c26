"""Runs the Windows build under Wine. scripts/test-windows sets that up."""

import os
import subprocess
from pathlib import Path

from support.harness import ROOT, Clwhy

WINDOWS_BUILD = Path(os.environ.get("CLWHY_WINDOWS_BUILD", ROOT / "build-windows"))
WINDOWS_HOME = Path(os.environ.get("CLWHY_WINDOWS", Path.home() / ".cache/clwhy-windows"))
WINDOWS_TOOL = WINDOWS_BUILD / "bin" / "clwhy.exe"


def on_drive(path):
    """As Windows spells it."""
    return "Z:" + str(path).replace("/", "\\")


def cross_compile(source, output, *flags):
    headers = output.parent / "include"
    if not headers.exists():
        headers.mkdir()
        (headers / "CL").symlink_to("/usr/include/CL")
    subprocess.run(["x86_64-w64-mingw32-gcc-posix", "-g", f"-I{headers}", f"-I{ROOT}/include",
                    source, "-o", output, *flags, "-static"], check=True)
    return output


class WindowsClwhy(Clwhy):
    """Records with clwhy.exe. `linux` is the tool of this system, in the same folder."""

    def __init__(self, linux, binaries):
        super().__init__(linux.folder, {**linux.env})
        for name in ("LD_LIBRARY_PATH", "OCL_ICD_VENDORS"):
            self.env.pop(name, None)
        self.linux, self.binaries = linux, binaries

    def __call__(self, *arguments, expect=0, **options):
        words = [on_drive(word) if isinstance(word, Path) else word for word in arguments]
        done = self.bare("wine", WINDOWS_TOOL, *words, stdin=subprocess.DEVNULL, **options)
        assert expect in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
        return done

    def report(self, *traces):
        """The small launcher adds no source lines, so the tool on Linux does."""
        return self.linux.report(*traces, *(f"--sysroot={folder}" for folder in self.binaries))
