#!/usr/bin/env python3
"""Tunes the hottest kernel of each PolyBench/GPU program, and prints the geometric mean gain.

OCL_ICD_VENDORS chooses the runtime. The programs are copied, and ask for any device.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# With --small: the length of each side, where that is not the program's own, and the time steps.
SMALL = {"2MM": 512, "ATAX": 2048, "BICG": 2048, "CORR": 512, "COVAR": 512, "FDTD-2D": 1024,
         "GEMVER": 2048, "GESUMMV": 2048, "GRAMSCHM": 512, "JACOBI2D": 1024, "LU": 1024,
         "MVT": 2048, "SYR2K": 512, "SYRK": 512, "3DCONV": 192}
SMALL_STEPS = {"FDTD-2D": 20, "JACOBI1D": 200}


def edit(path: Path, pattern: str, replacement: str) -> None:
    path.write_bytes(re.sub(pattern.encode(), replacement.encode(), path.read_bytes()))


class Program:
    def __init__(self, name: str, options: argparse.Namespace) -> None:
        self.name, self.options = name, options
        self.folder = options.work / "OpenCL" / name
        self.host = next((options.corpus / "OpenCL" / name).glob("*.c")).name

    def run(self, *command: object, folder: Path | None = None) -> str:
        return subprocess.run([str(word) for word in command], cwd=folder or self.folder,
                              check=True, capture_output=True, text=True).stdout

    def build(self, folder: Path) -> None:
        self.run("gcc", "-O2", "-g", "-w", self.host, "-o", "app", "-lOpenCL", "-lm", folder=folder)

    def prepare(self) -> None:
        shutil.copytree(self.options.corpus / "OpenCL" / self.name, self.folder, dirs_exist_ok=True)
        host, header = self.folder / self.host, next(self.folder.glob("*.h"))
        edit(host, "CL_DEVICE_TYPE_GPU", "CL_DEVICE_TYPE_ALL")
        if self.options.small and self.name in SMALL:
            edit(header, r"(define\s+(N[IJKLMXY]?|M)\s+)\d+", rf"\g<1>{SMALL[self.name]}")
        if self.options.small and self.name in SMALL_STEPS:
            edit(header, r"(define\s+(TMAX|TSTEPS)\s+)\d+", rf"\g<1>{SMALL_STEPS[self.name]}")
        if self.name not in self.options.confirm:  # its reference on the host may take minutes
            edit(host, r"#define RUN_ON_CPU", "")
            edit(host, r"(?m)^\s+print_array\(.*", "")
        self.build(self.folder)
        self.record("--capture")

    def record(self, *flags: object, folder: Path | None = None) -> tuple[str, dict[str, float]]:
        """What the program printed, and each kernel's time in all."""
        tool, trace = self.options.clwhy, "run.clwhy" if "--capture" in flags else "again.clwhy"
        printed = self.run(tool, "run", "--timing=all", *flags, "-o", trace, "--", "./app",
                           folder=folder)
        report = json.loads(self.run(tool, "report", trace, "--json", folder=folder))
        return printed, {it["name"]: it["estimated_total_ns"] for it in report["kernels"]}

    def tune(self) -> Any:
        kernels = json.loads(self.run(self.options.clwhy, "report", "run.clwhy", "--json"))["kernels"]
        hottest = max(kernels, key=lambda it: it["estimated_total_ns"])["name"]
        began = time.monotonic()
        said = self.run(self.options.clwhy, "tune", "run.clwhy", hottest, "--no-roofline", "--time",
                        self.options.time, "-o", "tuning.json", "--patch", "tuning.patch")
        (self.folder / "tuning.txt").write_text(said)
        tuning = json.loads((self.folder / "tuning.json").read_text())
        print(f"{self.name:9} {hottest:22} {(tuning['baseline_ns'] or 0) / 1e6:9.3f} ms "
              f"{tuning['speedup']:6.2f}x  sizes {tuning['sizes_speedup']:5.2f}x  "
              f"{time.monotonic() - began:3.0f} s  {tuning['best'] or ''}", flush=True)
        return tuning

    def patched(self, tuning: Any) -> Path:
        """A copy with the patch applied, and the host changed as `tune` says."""
        folder = self.folder.with_name(self.name + "-patched")
        shutil.copytree(self.folder, folder, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("*.clwhy"))
        if tuning["patch"]:
            self.run("patch", "-p1", "-i", "tuning.patch", folder=folder)
        change, host = tuning["apply"]["change"], tuning["host"]
        assert not host["further_arguments"], "this script sets no further arguments"
        lines = (folder / self.host).read_text().split("\n")
        for number in re.findall(r":(\d+)", host["site"]):
            words = lines[int(number) - 1].split(",")
            sizes = [f"{words[4]}[{d}] / {change['divisor'][d]}"
                     for d in change["order"][:int(words[2])]]
            words[4] = "(size_t[]){%s}" % ", ".join(sizes)
            words[5] = "(size_t[]){%d, %d, %d}" % tuple(change["local"]) if change["local"] else "0"
            lines[int(number) - 1] = ",".join(words)
        (folder / self.host).write_text("\n".join(lines).replace(
            "&device_id, NULL, NULL, NULL);", f'&device_id, "{" ".join(host["options"])}", 0, 0);'))
        self.build(folder)
        return folder

    def confirm(self, tuning: Any) -> None:
        """Runs the original, the patched program and --apply in turns, and takes the least times."""
        folder, times, wrong = self.patched(tuning), [], set()
        for _ in range(self.options.rounds):
            runs = [self.record(), self.record(folder=folder), self.record("--apply", "tuning.json")]
            times.append([kernels[tuning["kernel"]] for _, kernels in runs])
            wrong.add(tuple(" ".join(re.findall(r"(?:Percent|misses): (\d+)", it)) for it, _ in runs))
        plain, patched, applied = map(min, zip(*times))
        print(f"{self.name:9} predicted {tuning['speedup']:.2f}x, patched {plain / patched:.2f}x, "
              f"applied {plain / applied:.2f}x; its own check's mismatches: {wrong}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="PolyBench/GPU, with OpenCL/ and common/")
    parser.add_argument("work", type=Path, help="a folder for the copies and the results")
    parser.add_argument("--clwhy", type=Path, default=ROOT / "build" / "bin" / "clwhy")
    parser.add_argument("--time", default="2m", help="for each program")
    parser.add_argument("--small", action="store_true", help="sizes that suit a CPU")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--confirm", nargs="+", metavar="NAME", default=[],
                        help="also time these with the patch and with --apply")
    parser.add_argument("--rounds", type=int, default=5, help="of those timings")
    parser.add_argument("--jobs", type=int, default=1, help="programs to tune at once")
    options = parser.parse_args()
    options.work, options.clwhy = options.work.resolve(), options.clwhy.resolve()
    shutil.copytree(options.corpus / "common", options.work / "common", dirs_exist_ok=True)
    names = options.only or sorted(it.parent.name for it in options.corpus.glob("OpenCL/*/*.cl"))
    programs = [Program(name, options) for name in names]
    with ThreadPoolExecutor(options.jobs) as pool:
        tunings = list(pool.map(lambda it: (it.prepare(), it.tune())[1], programs))
    for key in ("speedup", "sizes_speedup"):
        print(f"geometric mean {key}: {statistics.geometric_mean(it[key] for it in tunings):.2f}")
    for program, tuning in zip(programs, tunings):
        if program.name in options.confirm and tuning["best"]:
            program.confirm(tuning)


if __name__ == "__main__":
    main()
