#!/usr/bin/env python3
"""Measures what `clwhy tune` gains, and how near its counts and ceilings are to the truth.

Build the `checks` target first. OCL_ICD_VENDORS chooses the runtime.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "tests" / "tune" / "kernels.cl"
PRIME, POWER, SIDE = 4_194_301, 4_194_304, 256
NO_COUNTING = ("--flops", "2/item", "--bytes", "12/item")


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True,
                                   stderr=subprocess.DEVNULL)


class Tuner:
    def __init__(self, build: Path, folder: Path) -> None:
        self.build, self.trace = build, folder / "launch.clwhy"

    def __call__(self, kernel: str, size: object, local: object, arguments: list[str],
                 *flags: str) -> Any:
        tool = self.build / "bin" / "clwhy"
        output_of(tool, "run", "--capture", "-o", self.trace, "--",
                  self.build / "checks" / "one-kernel", KERNELS, kernel, "", size, local, 3,
                  *arguments)
        return json.loads(output_of(tool, "tune", self.trace, kernel, "--json", "--no-rewrite",
                                    *flags))

    def saxpy(self, size: int, local: object, *flags: str) -> Any:
        return self("saxpy", size, local, [f"floats:{size}", f"floats:{size}", "float:2"], *flags)


def show_gain(launch: str, result: Any) -> None:
    print(f"{launch}: {result['baseline_ns'] / 1e6:.3f} ms, "
          f"at best {result['best_ns'] / 1e6:.3f} ms, "
          f"{result['speedup']:.2f}x ({result['best'] or 'no change'})", flush=True)


def gains(tune: Tuner) -> None:
    show_gain(f"saxpy of {PRIME}, no local size", tune.saxpy(PRIME, "-", "--no-roofline"))
    local = 256
    for _ in range(2):  # the second starts from the first one's advice
        result = tune.saxpy(POWER, local, "--no-roofline")
        show_gain(f"saxpy of {POWER}, local size {local}", result)
        if advice := re.fullmatch(r"local size (\d+)", result["best"] or ""):
            local = int(advice[1])


def counts(tune: Tuner) -> None:
    matrices = [f"floats:{SIDE**2}"] * 3 + [f"int:{SIDE}"]
    for name, result, flops, traffic in [
            ("saxpy", tune.saxpy(PRIME, "-", "--recorded"), 2 * PRIME, 12 * PRIME),
            ("product", tune("product", f"{SIDE}x{SIDE}", "8x8", matrices, "--recorded"),
             2 * SIDE**3, 8 * SIDE**3 + 4 * SIDE**2)]:
        found = result["recorded_roofline"]["counts"]
        print(f"{name}: operations {found['flops'] / flops - 1:+.1%}, "
              f"bytes {found['bytes'] / traffic - 1:+.1%}")


def ceilings(tune: Tuner, clpeak: str) -> None:
    result = tune.saxpy(POWER, 256, "--recorded", "--remeasure", *NO_COUNTING)
    ours = result["recorded_roofline"]["ceilings"]
    print(json.dumps(ours), flush=True)
    said = output_of(clpeak, "--global-bandwidth", "--compute-sp", "--kernel-latency")
    for key, unit, heading in [("bytes_per_second", 1e9, "Global memory bandwidth"),
                               ("flops_per_second", 1e9, "Single-precision compute"),
                               ("launch_latency_ns", 1e3, "Kernel launch latency")]:
        section = said[said.index(heading):].split("\n\n")[0]
        theirs = max(map(float, re.findall(r": ([\d.]+)", section)))
        value = ours[key] / unit
        print(f"{key}: {value:.2f}, clpeak {theirs:.2f}, {value / theirs - 1:+.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["gains", "counts", "ceilings"])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--clpeak", default="clpeak", help="the path of clpeak")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tune = Tuner(options.build, Path(folder))
        if options.part == "ceilings":
            ceilings(tune, options.clpeak)
        else:
            (gains if options.part == "gains" else counts)(tune)


if __name__ == "__main__":
    main()
