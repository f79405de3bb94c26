#!/usr/bin/env python3
"""Records long runs of several shapes, and measures `clwhy report` on each."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

# On the default runtime, with this --timing. The other runs are those that race_patterns lists.
SHAPES = {"arguments": "all", "out-of-order": "all", "launches": "auto"}


def measure(*command: str | Path) -> tuple[float, float, float]:
    """The seconds, the CPU seconds and the peak MiB of a command."""
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the traces are kept between uses")
    parser.add_argument("runs", nargs="*", help="all, if none is named")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--calls", type=int, default=10_000_000)
    parser.add_argument("--readings", type=int, default=3, help="the median one is shown")
    parser.add_argument("--before", type=Path, help="another clwhy, to take turns with this one")
    options = parser.parse_intermixed_args()
    tool, checks = options.build / "bin" / "clwhy", options.build / "checks"
    options.folder.mkdir(exist_ok=True)
    patterns = subprocess.run([checks / "race_patterns"], capture_output=True, text=True).stdout
    tools = [tool, options.before] if options.before else [tool]
    print("| Run | Calls | Bytes a call | Seconds | CPU seconds | Peak MiB | Races "
          "| Seconds before | CPU seconds | Peak MiB | Times faster |")
    print("|---" * 11 + "|")
    for run in options.runs or [*SHAPES, *patterns.split()]:
        trace = options.folder / f"{run}-{options.calls}.clwhy"
        if not trace.exists():
            program = checks / ("report_shapes" if run in SHAPES else "race_patterns")
            subprocess.run([tool, "run", "-o", trace, f"--timing={SHAPES.get(run, 'auto')}", "--",
                            program, run, str(options.calls)], check=True, capture_output=True)
        report = json.loads(subprocess.check_output([tool, "report", trace, "--json"]))
        calls = sum(call["count"] for call in report["calls"].values())
        races = [finding["evidence"].get("cause", finding["severity"])
                 for finding in report["findings"] if finding["rule"] == "race"]
        turns = [[measure(each, "report", trace) for each in tools]
                 for _ in range(options.readings)]
        medians = [sorted(readings)[options.readings // 2] for readings in zip(*turns)]
        now, *before = (f"{seconds:.2f} | {cpu:.1f} | {peak:.0f}" for seconds, cpu, peak in medians)
        gain = f"{before[0]} | {medians[1][0] / medians[0][0]:.1f}" if before else "| | |"
        print(f"| {run} | {calls:,} | {trace.stat().st_size / calls:.1f} | {now} "
              f"| {', '.join(races) or 'none'} | {gain} |", flush=True)


if __name__ == "__main__":
    main()
