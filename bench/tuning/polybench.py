#!/usr/bin/env python3
"""Tunes the hottest kernel of each PolyBench/GPU program, and prints the geometric mean gain.

OCL_ICD_VENDORS chooses the runtime. The programs are copied, and ask for any device.
"""

import argparse
import re
import shutil
from pathlib import Path

from suite import Program, measure, parser_for

# With --small: the length of each side, where that is not the program's own, and the time steps.
SMALL = {"2MM": 512, "ATAX": 2048, "BICG": 2048, "CORR": 512, "COVAR": 512, "FDTD-2D": 1024,
         "GEMVER": 2048, "GESUMMV": 2048, "GRAMSCHM": 512, "JACOBI2D": 1024, "LU": 1024,
         "MVT": 2048, "SYR2K": 512, "SYRK": 512, "3DCONV": 192}
SMALL_STEPS = {"FDTD-2D": 20, "JACOBI1D": 200}


def edit(path: Path, pattern: str, replacement: str) -> None:
    path.write_bytes(re.sub(pattern.encode(), replacement.encode(), path.read_bytes()))


class PolyBench(Program):
    def __init__(self, name: str, options: argparse.Namespace) -> None:
        super().__init__(name, options.work / "OpenCL" / name, options)
        self.host = next((options.corpus / "OpenCL" / name).glob("*.c")).name

    def build(self, folder: Path) -> None:
        self.run("gcc", "-O2", "-g", "-w", self.host, "-o", "app", "-lOpenCL", "-lm", folder=folder)

    def prepare(self) -> None:
        shutil.copytree(self.options.corpus / "OpenCL" / self.name, self.folder, dirs_exist_ok=True)
        host, header = self.folder / self.host, next(self.folder.glob("*.h"))
        edit(host, "CL_DEVICE_TYPE_GPU", "CL_DEVICE_TYPE_ALL")
        is_small = self.options.small == [] or self.name in (self.options.small or [])
        if is_small and self.name in SMALL:
            edit(header, r"(define\s+(N[IJKLMXY]?|M)\s+)\d+", rf"\g<1>{SMALL[self.name]}")
        if is_small and self.name in SMALL_STEPS:
            edit(header, r"(define\s+(TMAX|TSTEPS)\s+)\d+", rf"\g<1>{SMALL_STEPS[self.name]}")
        if self.name not in self.options.patch:  # its reference on the host may take minutes
            edit(host, r"#define RUN_ON_CPU", "")
            edit(host, r"(?m)^\s+print_array\(.*", "")
        self.build(self.folder)

    def patched(self) -> Path:
        """A copy with the patch applied, and the host changed as `tune` says."""
        folder = self.folder.with_name(self.name + "-patched")
        shutil.copytree(self.folder, folder, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("*.clwhy"))
        if self.tuning["patch"]:
            self.run("patch", "--binary", "-p1", "-i", "tuning.patch", folder=folder)
        change, host = self.tuning["apply"]["change"], self.tuning["host"]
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

    def time_in_program(self) -> None:
        if self.name not in self.options.patch:
            return super().time_in_program()
        folder, times, wrong = self.patched(), [], set()
        for _ in range(self.options.rounds):
            runs = [self.record(), self.record(folder=folder),
                    self.record("--apply", "tuning.json")]
            times.append([kernels[self.tuning["kernel"]] for _, kernels in runs])
            wrong.add(tuple(" ".join(re.findall(r"(?:Percent|misses): (\d+)", printed))
                            for printed, _ in runs))
        plain, patched, applied = (min(it[i] for it in times) for i in range(3))
        self.applied_gain = plain / applied
        print(f"{self.name:10} predicted {self.tuning['speedup']:.2f}x, "
              f"applied {self.applied_gain:.2f}x, patched {plain / patched:.2f}x; its own check's "
              f"mismatches as it is, patched and applied: {wrong}", flush=True)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--small", nargs="*", metavar="NAME",
                        help="sizes that suit a CPU, for these or for all")
    parser.add_argument("--patch", nargs="+", metavar="NAME", default=[],
                        help="also patch and build these, and run their own checks")
    options = parser.parse_args()
    shutil.copytree(options.corpus / "common", options.work / "common", dirs_exist_ok=True)
    names = options.only or sorted(it.parent.name for it in options.corpus.glob("OpenCL/*/*.cl"))
    measure([PolyBench(name, options) for name in names], options)


if __name__ == "__main__":
    main()
