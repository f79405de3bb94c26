#!/usr/bin/python3
"""What `clwhy check` costs real kernels: each one's shortest time on the device, as a multiple of
its time unchecked. CORPUS has the folders polybench (PolyBench/GPU), rodinia and shoc.

PLATFORM, part of a name, chooses the platform.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
POLYBENCH, RODINIA, SHOC = "polybench/OpenCL/", "rodinia/opencl/", "shoc/src/opencl/level1/"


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("CORPUS", type=Path)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--size", type=int, default=256, help="1024 suits a GPU")
    parser.add_argument("--oclgrind", action="store_true", help="also time Oclgrind's checks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        check = [str(options.build / "bin/clwhy"), "check", "-o", folder + "/cost.clwhy"]
        ways = {"bounds": [*check, "--only", "bounds", "--"], "all": [*check, "--"]}
        if options.oclgrind:
            ways["Oclgrind"] = ["oclgrind", "--data-races", "--uninitialized"]
        ratios: dict[str, list[float]] = {way: [] for way in ways}
        print(f"{'kernel':22}{'ms':>9}" + "".join(f"{way:>10}" for way in ways))
        for file, flags, launch in launches(options.size):
            def time_under(prefix: list[str]) -> float:
                done = subprocess.run(
                    [*prefix, options.build / "checks/launch-list", options.CORPUS / file, flags,
                     "1" if "oclgrind" in prefix else "5", launch], capture_output=True, text=True)
                if not done.stdout or "launches), " in done.stderr:
                    raise SystemExit(f"{launch} did not run with its checks:\n{done.stderr}")
                return float(done.stdout.split()[2])

            plain = time_under([])
            for way, prefix in ways.items():
                ratios[way].append(time_under(prefix) / plain)
            print(f"{launch.split()[0]:22}{plain:9.3f}"
                  + "".join(f"{ratios[way][-1]:10.2f}" for way in ways), flush=True)
        print(f"{'geometric mean':31}"
              + "".join(f"{statistics.geometric_mean(ratios[way]):10.2f}" for way in ways))


if __name__ == "__main__":
    main()
