"""What every package says of itself, and the installed tree that they are made from."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VERSION, SUMMARY = re.findall(r'project\(clwhy VERSION (\S+) DESCRIPTION "(.*?)"',
                              (ROOT / "CMakeLists.txt").read_text())[0]
NAME = f"clwhy-{VERSION}"
DESCRIPTION = """Records an unmodified OpenCL program, and says which calls stalled, failed or
hung, on which line, why, and what to change.
"""
METADATA = f"""Metadata-Version: 2.1
Name: clwhy
Version: {VERSION}
Summary: {SUMMARY}
License: MIT
Requires-Python: >=3.8
Classifier: Framework :: IPython
Classifier: Framework :: Pytest
Classifier: Typing :: Typed
Provides-Extra: pandas
Requires-Dist: pandas; extra == "pandas"

{DESCRIPTION}"""


def python_files() -> dict[str, bytes]:
    """The Python package and its description, by their paths in site-packages."""
    package = ROOT / "python/clwhy"
    return {**{f"clwhy/{path.name}": path.read_bytes()
               for path in [*sorted(package.glob("*.py")), package / "py.typed"]},
            f"{NAME}.dist-info/METADATA": METADATA.encode(),
            f"{NAME}.dist-info/entry_points.txt": b"[pytest11]\nclwhy = clwhy.pytest_plugin\n"}


def run(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True)


def install(build: Path, prefix: Path) -> None:
    subprocess.run(["cmake", "--install", build, "--prefix", prefix, "--strip"], check=True,
                   stdout=subprocess.DEVNULL)


def executables_in(prefix: Path) -> list[Path]:
    return [prefix / "bin/clwhy", recorder_in(prefix).with_name("clwhy-kernel")]


def recorder_in(prefix: Path) -> Path:
    (recorder,) = prefix.rglob("libclwhy-recorder.so")
    return recorder
