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
