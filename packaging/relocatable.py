"""Makes the packages that run from any folder: the tarball and the wheel. Also pip's backend."""

import base64
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Optional

ROOT = Path(__file__).resolve().parents[1]
VERSION, SUMMARY = re.findall(r'project\(clwhy VERSION (\S+) DESCRIPTION "(.*?)"',
                              (ROOT / "CMakeLists.txt").read_text())[0]
NAME = f"clwhy-{VERSION}"
METADATA = f"Metadata-Version: 2.1\nName: clwhy\nVersion: {VERSION}\nSummary: {SUMMARY}\n"
# Every system has these, and a driver in our process may need a newer one than we could bring.
NEVER_BUNDLED = re.compile(r"lib(c|m|dl|rt|pthread|z)\.so")


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True)


def build(folder: Path) -> None:
    run("cmake", "-S", ROOT, "-B", folder, "-DCMAKE_UNITY_BUILD=ON", "-DCLWHY_EXAMPLES=OFF",
        "-DCMAKE_INSTALL_LIBDIR=lib")
    run("cmake", "--build", folder, "--parallel", len(os.sched_getaffinity(0)))


def licence_of(library: Path) -> Optional[Path]:
    """Known only on Debian and its derivatives."""
    if not shutil.which("dpkg-query"):
        return None
    owner = subprocess.run(["dpkg-query", "--search", f"*/{library.name}"], text=True,
                           stdout=subprocess.PIPE).stdout.partition(":")[0]
    licence = Path("/usr/share/doc", owner, "copyright")
    return licence if licence.is_file() else None


def stage(build_folder: Path, prefix: Path) -> None:
    """Installs the build, with copies of the libraries that the tool links."""
    run("cmake", "--install", build_folder, "--prefix", prefix, "--strip")
    (recorder,) = prefix.rglob("libclwhy-recorder.so")
    bundled = recorder.parent / "bundled"
    bundled.mkdir()
    needs = subprocess.check_output(["ldd", prefix / "bin" / "clwhy"], text=True)
    for name, path in re.findall(r"(\S+) => (/.*) \(0x", needs):
        if NEVER_BUNDLED.match(name):
            continue
        shutil.copy(path, bundled / name)
        if licence := licence_of(Path(path).resolve()):
            shutil.copy(licence, prefix / "share" / "doc" / "clwhy" / f"copyright.{name}")


def write_tarball(prefix: Path, folder: Path) -> None:
    name = f"{NAME}-linux-{platform.machine()}"
    with tarfile.open(folder / f"{name}.tar.gz", "w:gz") as tarball:
        tarball.add(prefix, name, filter=without_owner)


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "root", "root"
    return entry


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(prefix: Path, folder: Path) -> str:
    """The files go below the environment's prefix, so the tool finds the recorder as ever."""
    tag = f"py3-none-manylinux_{platform.libc_ver()[1].replace('.', '_')}_{platform.machine()}"
    info = f"{NAME}.dist-info"
    texts = {f"{info}/METADATA": METADATA,
             f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n"}
    with zipfile.ZipFile(folder / f"{NAME}-{tag}.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for path in sorted(prefix.rglob("*")):
            if path.is_file():
                wheel.write(path, f"{NAME}.data/data/{path.relative_to(prefix)}")
        for name, text in texts.items():
            wheel.writestr(name, text)
        record = "".join(record_line(name, wheel.read(name)) for name in wheel.namelist())
        wheel.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return f"{NAME}-{tag}.whl"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as work:
        build(Path(work, "build"))
        stage(Path(work, "build"), Path(work, "prefix"))
        return write_wheel(Path(work, "prefix"), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    run("git", "-C", ROOT, "archive", f"--prefix={NAME}/",
        f"--add-virtual-file={NAME}/PKG-INFO:{METADATA}",
        "--output", Path(sdist_directory, f"{NAME}.tar.gz").resolve(), "HEAD")
    return f"{NAME}.tar.gz"


def main(build_folder: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        prefix = Path(work, "prefix")
        stage(build_folder, prefix)
        write_tarball(prefix, folder)
        write_wheel(prefix, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
