"""pip's build backend."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from release import METADATA, NAME, ROOT, install, run
from relocatable import bundle_libraries, write_wheel


def build(folder: Path) -> None:
    try:
        run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DCMAKE_UNITY_BUILD=ON",
            "-DCMAKE_UNITY_BUILD_BATCH_SIZE=24", "-DCMAKE_CXX_FLAGS_RELEASE=-O2",
            "-DCLWHY_EXAMPLES=OFF", "-DCMAKE_INSTALL_LIBDIR=lib",
            *shlex.split(os.environ.get("CMAKE_ARGS", "")))
    except (FileNotFoundError, subprocess.CalledProcessError):
        listed = (ROOT / "scripts/packages/build.txt").read_text().splitlines()
        needed = [line for line in listed if not line.startswith("#")]
        sys.exit("clwhy is built from C++, and CMake is missing or could not set that up. "
                 f"On Debian 12:\n  sudo apt install {' '.join(needed)}")
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0))
    run("cmake", "--build", folder, "--parallel", jobs)


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    # Beside the sources, their relative paths are those of any other build, as ccache needs.
    place = ROOT if os.access(ROOT, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="build-", dir=place) as work:
        prefix = Path(work, "prefix")
        build(Path(work))
        install(Path(work), prefix)
        bundle_libraries(prefix)
        return write_wheel(prefix, Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    run("git", "-C", ROOT, "archive", f"--prefix={NAME}/",
        f"--add-virtual-file={NAME}/PKG-INFO:{METADATA}",
        "--output", Path(sdist_directory, f"{NAME}.tar.gz").resolve(), "HEAD")
    return f"{NAME}.tar.gz"
