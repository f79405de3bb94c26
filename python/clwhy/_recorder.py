"""The recorder and the checker, if they are in this process."""

from __future__ import annotations

import functools
import os
import sys
from typing import TYPE_CHECKING, Callable, NamedTuple

if TYPE_CHECKING:
    import ctypes


class Ranges(NamedTuple):
    begin: Callable[[bytes], None]
    end: Callable[[], None]


def loaded_library(name: str) -> ctypes.CDLL | None:
    """Never loads it."""
    import ctypes
    if sys.platform == "win32":
        find = ctypes.WinDLL("kernel32").GetModuleHandleW
        find.restype = ctypes.c_void_p
        handle = find(name)
        return ctypes.CDLL(name, handle=handle) if handle else None
    try:
        return ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return None


def load_recorder() -> None:
    """The one that the environment names. Modules that are imported later call it directly."""
    import ctypes
    ctypes.CDLL(os.environ["OPENCL_LAYERS"].split(os.pathsep)[-1], ctypes.RTLD_GLOBAL)
    ranges.cache_clear()


@functools.lru_cache(maxsize=None)
def ranges() -> Ranges | None:
    """The functions behind <clwhy/ranges.h>; None unless this process is being recorded."""
    import ctypes
    recorder = loaded_library("clwhy-recorder.dll") if os.name == "nt" else ctypes.CDLL(None)
    if recorder is None or not hasattr(recorder, "clwhy_range_begin_v1"):
        return None
    # These keep the GIL, since giving it up would take longer than they do.
    return Ranges(ctypes.PYFUNCTYPE(None, ctypes.c_char_p)(("clwhy_range_begin_v1", recorder)),
                  ctypes.PYFUNCTYPE(None)(("clwhy_range_end_v1", recorder)))


def is_recorded(check: bool = False) -> bool:
    """Whether a clwhy command records this process, and with `check` also checks its kernels."""
    return ("CLWHY_POOL" in os.environ and ranges() is not None
            and (not check or "CLWHY_CHECK" in os.environ))


def collect_check_results() -> None:
    """Waits briefly for the checks of launches that the program itself has not waited for."""
    path = os.environ.get("CLWHY_CHECK", "").partition(":")[2]
    if checker := path and loaded_library(path):
        checker.clwhy_collect_results()
