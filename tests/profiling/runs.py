"""Records launches, as tests/check/launch_list.cpp reads them, and profiles them."""

import json
from pathlib import Path

from support.harness import FIXTURES, check_program

HERE = Path(__file__).parent


def record(clwhy, *launches, source=None, options="", flags=("--capture",), repeats=1):
    path = HERE / "advice.cl"
    if source:
        path = clwhy.folder / "source.cl"
        path.write_bytes(source.encode())
    command = [check_program("launch-list"), path, options, repeats, *launches]
    return clwhy.run(*command, flags=flags).trace


def profile(clwhy, trace, *words, **options):
    return json.loads(clwhy("profile", trace, *words, "--json", **options).stdout)


def profile_elsewhere(clwhy, name, *kernels):
    """Of a trace from an NVIDIA GPU, which is not here."""
    return profile(clwhy, FIXTURES / "nvidia" / "profile" / f"{name}.clwhy", *kernels)


def access(kernel, expression):
    return next(it for it in kernel["accesses"] if it["expression"] == expression)
