"""Makes all packages from a finished build: packages.py BUILD_FOLDER OUTPUT_FOLDER."""

import os
import sys
import tempfile
from pathlib import Path

from deb import write_deb
from release import install
from relocatable import bundle_libraries, write_tarball, write_wheel


def main(build: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    os.umask(0o022)  # every user may run what is installed
    with tempfile.TemporaryDirectory() as work:
        write_deb(build, Path(work, "deb"), folder)
        prefix = Path(work, "relocatable")
        install(build, prefix)
        bundle_libraries(prefix)
        write_tarball(prefix, folder)
        write_wheel(prefix, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
