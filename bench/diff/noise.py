#!/usr/bin/env python3
"""Counts how often `clwhy diff` takes noise for a regression, and how often it sees a real one."""

import argparse
import subprocess
import tempfile
from pathlib import Path


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help="by default, all that diff-workload lists")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--slowdown", type=int, default=30, help="in percent")
    parser.add_argument("--fail-above", default="10%")
    parser.add_argument("--traces", type=Path, help="keep the traces here, and reuse any there")
    return parser.parse_args()


def record(build: Path, folder: Path, workload: str, percent: int, number: int) -> Path:
    trace = folder / f"{workload}-{percent}-{number}.clwhy"
    if not trace.exists():
        subprocess.run([build / "bin/clwhy", "run", "-o", trace, "--",
                        build / "checks/diff-workload", workload, str(percent)],
                       check=True, capture_output=True)
    return trace


def regresses(build: Path, before: Path, after: Path, threshold: str) -> bool:
    done = subprocess.run([build / "bin/clwhy", "diff", before, after, "--fail-above", threshold],
                          capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    return done.returncode == 1


def measure(options: argparse.Namespace, folder: Path, workload: str) -> None:
    build, tries = options.build, options.tries
    alarms = strict_alarms = caught = 0
    before = record(build, folder, workload, 100, 0)
    for number in range(1, tries + 1):
        slower = record(build, folder, workload, 100 + options.slowdown, number)
        again = record(build, folder, workload, 100, number)
        alarms += regresses(build, before, again, options.fail_above)
        strict_alarms += regresses(build, before, again, "0%")
        caught += regresses(build, before, slower, options.fail_above)
        before = again
    print(f"{workload:14}" + "".join(f"{f'{count} of {tries}':>16}"
                                     for count in (alarms, strict_alarms, caught)), flush=True)


def main() -> None:
    options = parse_arguments()
    workloads = options.workloads or subprocess.check_output(
        [options.build / "checks/diff-workload"], text=True).split()
    print(f"{'':14}{'false alarms':>16}{'even at 0%':>16}{f'{options.slowdown}% caught':>16}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.traces or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for workload in workloads:
            measure(options, folder, workload)


if __name__ == "__main__":
    main()
