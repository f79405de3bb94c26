"""`%load_ext clwhy.check`: as `%load_ext clwhy`, with the kernels checked."""

from typing import Any

from ._magic import install


def load_ipython_extension(shell: Any) -> None:
    install(shell, check=True)
