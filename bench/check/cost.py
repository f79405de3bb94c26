#!/usr/bin/python3
"""What `clwhy check` costs real kernels: each one's shortest time on the device, as a multiple of
its time unchecked. The last two columns are the whole run's time, which is mostly compiling.
CORPUS has the folders polybench (PolyBench/GPU), rodinia and shoc.

PLATFORM, part of a name, chooses the platform.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
POLYBENCH, RODINIA, SHOC = "polybench/OpenCL/", "rodinia/opencl/", "shoc/src/opencl/level1/"
OCLGRIND = ["oclgrind", "--data-races", "--uninitialized"]


def launches(n: int) -> list[tuple[str, str, str]]:
    """Matrices are n by n where the work is cubic, and 4n by 4n elsewhere."""
    m, cube, plane = 4 * n, f"float:{n * n}", f"float:{16 * n * n}"
    single, blocks = "-DSINGLE_PRECISION", -(-m // 14) * 16
    return [
        (POLYBENCH + "GEMM/gemm.cl", "",
         f"gemm {n}x{n} 32x8 {cube} {cube} {cube} 0.5 0.5 {n} {n} {n}"),
        (POLYBENCH + "SYRK/syrk.cl", "", f"syrk_kernel {n}x{n} 32x8 {cube} {cube} 0.5 0.5 {n} {n}"),
        (POLYBENCH + "ATAX/atax.cl", "", f"atax_kernel1 {m} 32 {plane} float:{m} zero:{m} {m} {m}"),
        (POLYBENCH + "2DCONV/2DConvolution.cl", "",
         f"Convolution2D_kernel {m}x{m} 32x8 {plane} empty:{m * m} {m} {m}"),
        (POLYBENCH + "JACOBI2D/jacobi2D.cl", "",
         f"runJacobi2D_kernel1 {m}x{m} 32x8 {plane} {plane} {m}"),
        (POLYBENCH + "FDTD-2D/fdtd2d.cl", "",
         f"fdtd_kernel2 {m}x{m} 32x8 {plane} {plane} {plane} {m} {m}"),
        (RODINIA + "nn/nearestNeighbor_kernel.cl", "",
         f"NearestNeighbor {m * m // 2} 64 {plane} out:{m * m // 2} {m * m // 2} 1.0 1.0"),
        (RODINIA + "kmeans/kmeans.cl", "",
         f"kmeans_kernel_c {n * n} 256 {plane} float:80 out:{n * n} {n * n} 5 16 0 0"),
        (RODINIA + "hotspot/hotspot_kernel.cl", "-DBLOCK_SIZE=16",
         f"hotspot {blocks}x{blocks} 16x16 1 {plane} {plane} out:{m * m} "
         f"{m} {m} 1 1 1.0 9.0 9.0 9.0 0.1"),
        (SHOC + "reduction/reduction.cl", single,
         f"reduce 16384 256 {plane} out:64 local:256 {m * m}"),
        (SHOC + "gemm/gemmN.cl", single,
         f"sgemmNN {n // 4}x{n // 4} 16x4 {cube} {n} {cube} {n} {cube} {n} {n} 0.5 0.5"),
    ]


def measure(command: list[str]) -> tuple[float, float]:
    """The kernel's milliseconds, and the seconds of the whole run with nothing in a cache."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=folder,
            env={**os.environ, "POCL_CACHE_DIR": folder, "CUDA_CACHE_PATH": folder})
        if not done.stdout or re.search(r"launch(es)?\), ", done.stderr):
            raise SystemExit(f"{command[-1]} did not run with its checks:\n{done.stderr}")
        return float(done.stdout.split()[2]), time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("CORPUS", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--size", type=int, default=256, help="1024 suits a GPU, and 64 Oclgrind")
    parser.add_argument("--only", default="", help="a pattern for the kernels' names")
    parser.add_argument("--oclgrind", action="store_true",
                        help="in place of bounds, Oclgrind's time as a multiple of all checks'")
    options = parser.parse_args()
    build = options.build.resolve()
    check = [str(build / "bin/clwhy"), "check"]
    ratios = []
    print(f"{'kernel':22}{'ms':>9}{'Oclgrind' if options.oclgrind else 'bounds':>10}{'all':>10}"
          f"{'run, s':>10}{'checked':>10}")
    for file, flags, launch in launches(options.size):
        name = launch.split()[0]
        if not re.search(options.only, name):
            continue
        program = [str(build / "checks/launch-list"), str(options.CORPUS.resolve() / file), flags]
        plain, plain_run = measure([*program, "5", launch])
        checked, checked_run = measure([*check, "--", *program, "5", launch])
        if options.oclgrind:
            other = measure([*OCLGRIND, *program, "1", launch])[0] / checked
        else:
            other = measure([*check, "--only", "bounds", "--", *program, "5", launch])[0] / plain
        ratios.append((other, checked / plain))
        print(f"{name:22}{plain:9.3f}{other:10.2f}{checked / plain:10.2f}"
              f"{plain_run:10.1f}{checked_run:10.1f}", flush=True)
    print(f"{'geometric mean':31}"
          + "".join(f"{statistics.geometric_mean(column):10.2f}" for column in zip(*ratios)))


if __name__ == "__main__":
    main()
