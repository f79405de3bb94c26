"""The zip and the wheel for Windows, from a cross build: windows.py BUILD_FOLDER OUTPUT_FOLDER."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from release import NAME, ROOT, run
from relocatable import write_wheel

PROGRAMS = ["clwhy.exe", "clwhy-recorder.dll"]
# What is linked in, besides the libraries that scripts/windows-dependencies builds.
DEBIAN_PACKAGES = ["gcc-mingw-w64-base", "libcli11-dev", "libfmt-dev", "libprotozero-dev",
                   "libxxhash-dev", "libz-mingw-w64-dev", "mingw-w64-common", "nlohmann-json3-dev",
                   "opencl-c-headers"]
NOTICE = """\
clwhy is under the licence in `copyright`. The other files here are those of the libraries in it.

It has elfutils' libdw and libelf under the GNU LGPL, version 3. Their source is Debian 12's
`elfutils`. To link clwhy with other copies of them, run scripts/package in clwhy's source.
"""


def add_programs(build: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in PROGRAMS:
        run("x86_64-w64-mingw32-strip", "-o", folder / name, build / "bin" / name)


def add_licences(build: Path, folder: Path) -> None:
    settings = (build / "CMakeCache.txt").read_text()
    (prefix,) = re.findall(r"^CLWHY_WINDOWS_PREFIX:\w+=(.*)", settings, re.MULTILINE)
    shutil.copytree(Path(prefix, "licences"), folder)
    for package in DEBIAN_PACKAGES:
        shutil.copy(Path("/usr/share/doc", package, "copyright"), folder / f"copyright.{package}")
    for name in ["Apache-2.0", "GPL-3", "LGPL-3"]:
        shutil.copy(Path("/usr/share/common-licenses", name), folder)
    shutil.copy(ROOT / "LICENSE", folder / "copyright")
    (folder / "README.txt").write_text(NOTICE)


def main(build: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        name = f"{NAME}-windows-x86_64"
        add_programs(build, Path(work, name, "bin"))
        add_licences(build, Path(work, name, "licences"))
        Path(work, name, "include/clwhy").mkdir(parents=True)
        shutil.copy(ROOT / "include/clwhy/ranges.h", Path(work, name, "include/clwhy"))
        shutil.make_archive(str(folder / name), "zip", work, name)

        prefix = Path(work, "wheel")
        add_programs(build, prefix / "Scripts")
        add_licences(build, prefix / "share/doc/clwhy")
        shutil.copytree(Path(work, name, "include"), prefix / "include")
        write_wheel(prefix, folder, "py3-none-win_amd64")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
