"""The packages that run from any folder: the tarball and the wheel."""

import base64
import hashlib
import platform
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path
from typing import Optional

from release import NAME, executables_in, python_files, recorder_in

# Every system has these, and a driver in our process may need a newer one than we could bring.
NEVER_BUNDLED = re.compile(r"lib(c|m|dl|rt|pthread|z|stdc\+\+|gcc_s)\.so")


def licence_of(library: Path) -> Optional[Path]:
    """Known only on Debian and its derivatives."""
    if not shutil.which("dpkg-query"):
        return None
    owner = subprocess.run(["dpkg-query", "--search", f"*/{library.name}"], text=True,
                           stdout=subprocess.PIPE).stdout.partition(":")[0]
    licence = Path("/usr/share/doc", owner, "copyright")
    return licence if licence.is_file() else None


def bundle_libraries(prefix: Path) -> None:
    """Adds copies of the libraries that the installed tool and its helper link."""
    bundled = recorder_in(prefix).parent / "bundled"
    bundled.mkdir()
    needs = subprocess.check_output(["ldd", *executables_in(prefix)], text=True)
    for name, path in sorted(set(re.findall(r"(\S+) => (/.*) \(0x", needs))):
        if NEVER_BUNDLED.match(name):
            continue
        shutil.copy(path, bundled / name)
        if licence := licence_of(Path(path).resolve()):
            shutil.copy(licence, prefix / "share" / "doc" / "clwhy" / f"copyright.{name}")


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "root", "root"
    return entry


def write_tarball(prefix: Path, folder: Path) -> None:
    name = f"{NAME}-linux-{platform.machine()}"
    with tarfile.open(folder / f"{name}.tar.gz", "w:gz", compresslevel=5) as tarball:
        tarball.add(prefix, name, filter=without_owner)


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(prefix: Path, folder: Path, tag: Optional[str] = None) -> str:
    """The files go below the environment's prefix, so the tool finds the recorder as ever."""
    glibc = platform.libc_ver()[1].replace(".", "_")
    tag = tag or f"py3-none-manylinux_{glibc}_{platform.machine()}"
    info = f"{NAME}.dist-info"
    about = f"Wheel-Version: 1.0\nGenerator: clwhy\nRoot-Is-Purelib: false\nTag: {tag}\n"
    texts = {**python_files(), f"{info}/WHEEL": about.encode()}
    with zipfile.ZipFile(folder / f"{NAME}-{tag}.whl", "w", zipfile.ZIP_DEFLATED,
                         strict_timestamps=False) as wheel:
        for path in sorted(prefix.rglob("*")):
            if path.is_file():
                # Windows's Scripts is not below the prefix in a user's own installation.
                place = re.sub("^data/Scripts/", "scripts/", f"data/{path.relative_to(prefix)}")
                wheel.write(path, f"{NAME}.data/{place}")
        for name, text in texts.items():
            wheel.writestr(name, text)
        record = "".join(record_line(name, wheel.read(name)) for name in wheel.namelist())
        wheel.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return f"{NAME}-{tag}.whl"
