"""Records this very process, and reports on its calls piece by piece."""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Sequence

from . import _recorder
from ._tool import Error, FilePath, error_from, find_tool


class TooLate(Error):
    """OpenCL was in use before the recording began."""


class Child:
    """A command that answers in lines of JSON, and ends with its standard input."""

    def __init__(self, *arguments: str, cwd: FilePath | None = None) -> None:
        self._log = tempfile.TemporaryFile()
        # In a group of its own, since Ctrl-C and a notebook's interrupt are not meant for it.
        self._process = subprocess.Popen(
            [find_tool(), *arguments], cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=self._log, start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0))
        self._requests = 0

    def ask(self, **request: object) -> dict[str, Any]:
        """Replies to requests that were interrupted are passed over."""
        assert self._process.stdin and self._process.stdout
        self._requests += 1
        request["id"] = self._requests
        with contextlib.suppress(OSError):  # it has ended, and its log says why
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        for line in self._process.stdout:
            with contextlib.suppress(ValueError):  # the rest of an interrupted reply
                if (reply := json.loads(line))["id"] == self._requests:
                    return dict(reply)
        status = self._process.wait()
        self._log.seek(0)
        raise error_from(self._log.read(), status)

    def close(self) -> None:
        # A forked copy of this process would keep the pipe open, so it is told in words.
        with contextlib.suppress(OSError):
            self._process.communicate(b"\n")
        self._log.close()


class Follower(Child):
    """src/cli/python_follow.cpp describes the requests. The process must be recorded."""

    def __init__(self, *options: str, cwd: FilePath | None = None) -> None:
        super().__init__("python-follow", *options, cwd=cwd)

    def look(self, **request: object) -> dict[str, Any]:
        """The JSON report on the calls since the last look; it has no "run" if there were none."""
        _recorder.collect_check_results()
        return self.ask(**request)


# The recorded program as far as clwhy knows: it hands over its environment, and then waits.
_STAND_IN = """import json, os, sys
for line in iter(sys.stdin.readline, ""):
    if not line.strip(): break
    print(json.dumps({**json.loads(line), "environment": dict(os.environ)}), flush=True)"""
_stand_ins: list[Child] = []  # the recording lasts as long as they do


def _loaded_opencl() -> list[ctypes.CDLL]:
    names = {"OpenCL.dll"}
    if sys.platform != "win32":
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            names = {line.split(None, 5)[-1].rstrip("\n") for line in maps if "/libOpenCL" in line}
    return [library for library in map(_recorder.loaded_library, names) if library]


def _is_seen(loader: ctypes.CDLL) -> bool:
    """A loader reads the list of its layers once, in its first call, if it has layers at all."""
    with contextlib.closing(Follower("--no-suppressions")) as follower:
        follower.ask(skip=True)
        loader.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
        return bool(follower.ask().get("complete"))


def attach(folder: Path, options: Sequence[str]) -> None:
    """Records this process and its children from now until it ends, into a trace in the folder."""
    if _recorder.ranges():
        raise TooLate("this process is being recorded in another way already")
    loaders = _loaded_opencl()
    stand_in = Child("python-record", "--silent", "-o", f"{folder}{os.sep}", *options, "--",
                     sys.executable, "-I", "-S", "-c", _STAND_IN)
    before = dict(os.environ)
    try:
        os.environ.update(stand_in.ask()["environment"])
        if os.name == "nt":  # there it redirects a loader that is loaded already
            _recorder.load_recorder()
        if not all(map(_is_seen, loaders)):
            raise TooLate("OpenCL was already loaded, and its calls cannot be recorded any more")
    except BaseException:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
        stand_in.close()
        raise
    _stand_ins.append(stand_in)
    _recorder.load_recorder()
