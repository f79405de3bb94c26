"""clwhy explains OpenCL programs. This package names their phases and reads their traces.

It also has a pytest plugin (`pytest --clwhy`) and a cell magic (`%load_ext clwhy`).
"""

from typing import Any

from ._phases import Phase, phase
from ._results import Finding, Kernel, Site
from ._tool import Error
from ._trace import Trace, load

__all__ = ["Error", "Finding", "Kernel", "Phase", "Site", "Trace", "load", "phase"]


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext clwhy` starts recording the kernel, and adds `%%clwhy`."""
    from ._magic import install
    install(shell, check=False)
