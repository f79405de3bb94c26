"""The Debian package."""

import subprocess
import tempfile
import textwrap
from pathlib import Path

from release import (DESCRIPTION, SUMMARY, VERSION, executables_in, install, python_files,
                     recorder_in, run)


def dependencies(*binaries: Path) -> str:
    with tempfile.TemporaryDirectory() as work:
        Path(work, "debian").mkdir()
        Path(work, "debian", "control").touch()
        said = subprocess.run(["dpkg-shlibdeps", "-O", "--warnings=0", *binaries], cwd=work,
                              check=True, capture_output=True, text=True).stdout
    return said.partition("=")[2].strip()


def write_deb(build: Path, root: Path, folder: Path) -> None:
    prefix = root / "usr"
    install(build, prefix)
    run("gzip", "-9n", prefix / "share/man/man1/clwhy.1")
    for name, content in python_files().items():
        path = prefix / "lib/python3/dist-packages" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    fields = {
        "Package": "clwhy",
        "Version": VERSION,
        "Architecture": subprocess.getoutput("dpkg --print-architecture"),
        "Maintainer": "The clwhy project",
        "Section": "devel",
        "Priority": "optional",
        "Installed-Size": sum(path.stat().st_size for path in prefix.rglob("*")) // 1024,
        "Depends": dependencies(*executables_in(prefix), recorder_in(prefix)),
        "Recommends": "ocl-icd-libopencl1 | libopencl1",
        "Suggests": "pocl-opencl-icd | opencl-icd, oclgrind, ocl-icd-opencl-dev, python3",
        "Description": f"{SUMMARY}\n{textwrap.indent(DESCRIPTION.strip(), ' ')}",
    }
    (root / "DEBIAN").mkdir()
    (root / "DEBIAN/control").write_text("".join(f"{key}: {fields[key]}\n" for key in fields))
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z5", "--build", root, folder)
