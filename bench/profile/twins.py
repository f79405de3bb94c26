#!/usr/bin/env python3
"""Profiles each rule's faulty kernel and its fixed twin, and times both.

A rule should fire on the first, and not on the twin, wherever the twin is faster.
"""

import argparse
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "tests/profiling/advice.cl"


def pairs(n: int) -> list[tuple[str, str, str]]:
    """A launch may begin with build options and a colon. Each has about n * n of something."""
    square, items = f"float:{n * n}", n * n // 256
    matrix, plane = f"{n} 64 {square} out:{n} {n}", f"{n}x{n} 32x8 {square} out:{n * n} {n}"
    sums, values = f"{items} 64 float:256 zero:{items} zero:{items} 256", f"float:{items}"
    each, tiles = f"{items} 256 {values} 256", f"{n // 4}x{n // 4} 32x8 float:{n * n // 16} 64"
    total = f"{n * n} 256 int:{n * n} zero:1"
    return [
        ("strided-access", f"columns {matrix}", f"rows {matrix}"),
        ("strided-access", f"rows {matrix}", f"columns {matrix}"),
        ("strided-access", f"scale_down {plane}", f"scale_across {plane}"),
        ("repeated-access", f"global_sums {sums}", f"private_sums {sums}"),
        ("atomic-contention", f"total_by_item {total}",
         f"total_by_block {n * n // 4096} 64 int:{n * n} zero:1 4096"),
        ("atomic-contention", f"total_by_item {total}", f"total_by_group {total}"),
        ("accidental-double", f"in_doubles {each}", f"in_floats {each}"),
        ("not-vectorized", f"in_floats {each}", f"in_vectors {items // 8} 32 {values} 256"),
        ("divergent-branch", f"alternating {each}", f"halves {each}"),
        ("bank-conflict", f"square_tile {tiles}", f"padded_tile {tiles}"),
        ("register-spill", f"-cl-nv-maxrregcount=32:many_values {each}", f"many_values {each}"),
        ("low-occupancy", f"scale_across {plane.replace('32x8', '8x1')}", f"scale_across {plane}"),
    ]


def profile(build: Path, launch: str) -> dict[str, Any] | None:
    options, _, launch = launch.partition(":") if launch[0] == "-" else ("", "", launch)
    tool = build / "bin/clwhy"
    with tempfile.TemporaryDirectory() as folder:
        trace = folder + "/one.clwhy"
        if subprocess.run([tool, "run", "--capture", "-o", trace, "--",
                           build / "checks/launch-list", SOURCE, options, "1", launch],
                          capture_output=True).returncode:
            return None
        return dict(json.loads(subprocess.check_output([tool, "profile", trace, "--json"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--size", type=int, default=2048, help="8192 suits a large GPU")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    distinct = list(dict.fromkeys(launch for _, *both in pairs(options.size) for launch in both))
    with ThreadPoolExecutor(options.jobs) as pool:
        profiles = dict(zip(distinct, pool.map(lambda it: profile(options.build, it), distinct)))
    print(f"{'Rule':19}{'Kernel':16}{'Twin':16}{'Said':>7}{'Real':>7}  On the twin")
    for rule, *launches in pairs(options.size):
        faulty, fixed = (profiles[launch] for launch in launches)
        if not faulty or not fixed:
            print(f"{rule:19}does not run on this device")
            continue
        said = [[f"{it['evidence']['speedup']:.2f}" for it in one["findings"] if it["rule"] == rule]
                for one in (faulty, fixed)]
        before, after = faulty["kernels"][0], fixed["kernels"][0]
        print(f"{rule:19}{before['name']:16}{after['name']:16}{(said[0] or ['-'])[0]:>7}"
              f"{before['time_ns'] / after['time_ns']:7.2f}  {'fires' if said[1] else 'silent'}",
              flush=True)


if __name__ == "__main__":
    main()
