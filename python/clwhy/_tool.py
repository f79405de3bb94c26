"""Finds and runs the clwhy command."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn, Sequence, Union

FilePath = Union[str, "os.PathLike[str]"]


class Error(Exception):
    """clwhy could not do what was asked. The message names the cause."""


def find_tool() -> str:
    """The command that was installed with this package, whether or not it is on PATH."""
    if chosen := os.environ.get("CLWHY_TOOL"):
        if found := shutil.which(chosen):
            return os.path.abspath(found)
        raise Error(f"CLWHY_TOOL names {chosen}, which is not a program")
    # As far up as from PREFIX/lib/python3.X/site-packages/clwhy to PREFIX.
    for prefix in list(Path(__file__).resolve().parents)[1:5]:
        for name in ["Scripts/clwhy.exe", "bin/clwhy.exe"] if os.name == "nt" else ["bin/clwhy"]:
            if (prefix / name).is_file():
                return str(prefix / name)
    if found := shutil.which("clwhy"):
        return os.path.abspath(found)
    raise Error("cannot find the clwhy command: install clwhy again, or name it in CLWHY_TOOL")


def error_from(stderr: bytes, status: int | None) -> Error:
    lines = stderr.decode(errors="replace").strip().splitlines()
    if not lines:
        return Error(f"the clwhy command ended with status {status}")
    return Error(lines[-1].partition("clwhy: ")[2] or lines[-1])


def run_tool(*arguments: FilePath, cwd: FilePath | None = None) -> bytes:
    """Gives its standard output."""
    done = subprocess.run([find_tool(), *map(os.fsdecode, arguments)], cwd=cwd,
                          stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise error_from(done.stderr, done.returncode)
    return done.stdout


def become(command: Sequence[str]) -> NoReturn:
    """Runs the command in this process's place."""
    sys.stdout.flush()
    sys.stderr.flush()
    if sys.platform != "win32":
        # Python ignores these, and the command would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(command[0], list(command))
    # Windows has no exec. Ctrl-C reaches the whole console, and is the child's to act on.
    signal.signal(signal.SIGINT, lambda *_: None)
    status = subprocess.call(command)
    os._exit(status - (status >> 31 << 32))
