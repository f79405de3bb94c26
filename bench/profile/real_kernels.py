#!/usr/bin/env python3
"""Profiles real kernels, and sets the gain of each one's first advice beside the promised one.

CORPUS has the folders polybench (PolyBench/GPU), rodinia and shoc. The advice is applied by hand,
in a folder of files named KERNEL.RULE.cl. A line `//> GLOBAL LOCAL` in one changes the launch.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
POLYBENCH, RODINIA, SHOC = "polybench/OpenCL/", "rodinia/opencl/", "shoc/src/opencl/level1/"
OPTIONS = "-DSINGLE_PRECISION -DBLOCK_SIZE=16"


def launches(n: int) -> list[tuple[str, str]]:
    """Matrices are n by n where the work is cubic, and 4n by 4n elsewhere. Local sizes are the
    programs' own."""
    m = 4 * n
    small, large, row = f"float:{n * n}", f"float:{m * m}", f"float:{m}"
    square, plane, blocks = f"{n}x{n} 32x8", f"{m}x{m} 32x8", -(-m // 14) * 16
    polybench = {
        "GEMM/gemm": [f"gemm {square} {small} {small} {small} 0.5 0.5 {n} {n} {n}"],
        "2MM/2mm": [f"mm2_kernel1 {square} {small} {small} {small} {n} {n} {n} {n} 0.5 0.5"],
        "SYRK/syrk": [f"syrk_kernel {square} {small} {small} 0.5 0.5 {n} {n}"],
        "SYR2K/syr2k": [f"syr2k_kernel {square} {small} {small} {small} 0.5 0.5 {n} {n}"],
        "ATAX/atax": [f"atax_kernel{i} {m} 32 {large} {row} {row} {m} {m}" for i in (1, 2)],
        "BICG/bicg": [f"bicgKernel{i} {m} 256 {large} {row} {row} {m} {m}" for i in (1, 2)],
        "MVT/mvt": [f"mvt_kernel{i} {m} 32 {large} {row} {row} {m}" for i in (1, 2)],
        "GESUMMV/gesummv": [
            f"gesummv_kernel {m} 256 {large} {large} {row} {row} {row} 0.5 0.5 {m}"],
        "GEMVER/gemver": [f"gemver_kernel2 {m} 256 {large} {row} {row} {row} 0.5 {m}"],
        "COVAR/covariance": [f"covar_kernel 512 256 float:262144 float:{512 * n} 512 {n}"],
        "CORR/correlation": [f"std_kernel {m} 256 {row} {row} {large} 9.0 0.1 {m} {m}"],
        "GRAMSCHM/gramschmidt": [
            f"gramschmidt_kernel3 {m} 256 {large} {large} {large} 0 {m} {m}"],
        "FDTD-2D/fdtd2d": [f"fdtd_kernel3 {plane} {large} {large} {large} {m} {m}"],
        "2DCONV/2DConvolution": [f"Convolution2D_kernel {plane} {large} {large} {m} {m}"],
        "LU/lu": [f"lu_kernel2 {plane} {large} 0 {m}"],
    }
    return [(f"{POLYBENCH}{file}.cl", it) for file, some in polybench.items() for it in some] + [
        (RODINIA + "gaussian/gaussianElim_kernels.cl",
         f"Fan2 {m}x{m} 0 {large} {large} {row} {m} 0"),
        (RODINIA + "kmeans/kmeans.cl",
         f"kmeans_kernel_c {n * n} 256 {large} float:80 out:{n * n} {n * n} 5 16 0 0"),
        (RODINIA + "kmeans/kmeans.cl", f"kmeans_swap {n * n} 256 {large} {large} {n * n} 16"),
        (RODINIA + "nn/nearestNeighbor_kernel.cl",
         f"NearestNeighbor {m * m // 2} 64 {large} out:{m * m // 2} {m * m // 2} 1.0 1.0"),
        (RODINIA + "hotspot/hotspot_kernel.cl",
         f"hotspot {blocks}x{blocks} 16x16 1 {large} {large} out:{m * m} "
         f"{m} {m} 1 1 1.0 9.0 9.0 9.0 0.1"),
        (RODINIA + "lud/lud_kernel.cl",
         f"lud_perimeter {2 * m - 32} 32 {large} local:256 local:256 local:256 {m} 0"),
        (SHOC + "reduction/reduction.cl", f"reduce 16384 256 {large} out:64 local:256 {m * m}"),
        (SHOC + "gemm/gemmN.cl",
         f"sgemmNN {n // 4}x{n // 4} 16x4 {small} {n} {small} {n} {small} {n} {n} 0.5 0.5"),
    ]


@dataclass
class Result:
    source: Path
    launch: str
    seconds: float  # that the profile took
    profile: dict[str, Any]


def profile(build: Path, source: Path, launch: str) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        tool, trace = build / "bin/clwhy", folder + "/one.clwhy"
        subprocess.run([tool, "run", "--capture", "-o", trace, "--", build / "checks/launch-list",
                        source, OPTIONS, "1", launch], capture_output=True, check=True)
        began = time.monotonic()
        done = subprocess.run([tool, "profile", trace, "--json"], stdout=subprocess.PIPE)
        return Result(source, launch, time.monotonic() - began, json.loads(done.stdout))


def real_gain(build: Path, result: Result, edited: Path) -> float:
    words = result.launch.split()
    if sizes := re.search(r"^//> (.*)", edited.read_text(), re.MULTILINE):
        words[1:3] = sizes[1].split()
    before, after = (
        float(subprocess.check_output([build / "checks/launch-list", source, OPTIONS, "7", launch],
                                      stderr=subprocess.DEVNULL).split()[2])
        for source, launch in ((result.source, result.launch), (edited, " ".join(words))))
    return before / after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("CORPUS", type=Path)
    parser.add_argument("KERNEL", nargs="*")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--size", type=int, default=512, help="1024 suits a GPU")
    parser.add_argument("--edited", type=Path, help="the folder of kernels with advice applied")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    chosen = [(options.CORPUS / file, launch) for file, launch in launches(options.size)
              if not options.KERNEL or launch.split()[0] in options.KERNEL]
    results: Iterable[Result] = (profile(options.build, *it) for it in chosen)
    if options.jobs > 1:
        with ThreadPoolExecutor(options.jobs) as pool:
            results = list(pool.map(lambda it: profile(options.build, *it), chosen))
    print(f"{'Kernel':22}{'ms':>8}{'Took s':>7}{'Of s':>6}  {'First advice':19}{'Said':>6} Real")
    for result in results:
        kernel, = result.profile["kernels"]
        seconds = (kernel["time_ns"] or 0) / 1e9
        row = f"{kernel['name']:22}{1e3 * seconds:8.2f}{result.seconds:7.1f}"
        row += f"{10 + 30 * seconds:6.1f}"
        for first in result.profile["findings"][:1]:
            row += f"  {first['rule']:19}{first['evidence'].get('speedup', 0):6.2f}"
            edited = options.edited and options.edited / f"{kernel['name']}.{first['rule']}.cl"
            has_edit = edited and edited.exists()
            row += f"{real_gain(options.build, result, edited):6.2f}" if has_edit else "     -"
            row += f"  {first['remedy']}"
        print(row, flush=True)


if __name__ == "__main__":
    main()
