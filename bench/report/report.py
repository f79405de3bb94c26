#!/usr/bin/env python3
"""Records long runs of several shapes, and measures `clwhy report` on each."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

RUNS = [("arguments", "all"), ("out-of-order", "all"), ("launches", "auto")]


def measure(tool: Path, trace: Path) -> tuple[float, float]:
    """The seconds and the peak MiB of one report."""
    start = time.monotonic()
    child = subprocess.Popen([tool, "report", trace], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"clwhy report {trace} failed")
    return time.monotonic() - start, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the traces are kept between uses")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--calls", type=int, nargs="+", default=[1_000_000, 10_000_000])
    options = parser.parse_args()
    tool = options.build / "bin" / "clwhy"
    options.folder.mkdir(exist_ok=True)
    print("| Shape | Timing | Calls | Bytes a call | Seconds | Peak MiB |\n" + "|---" * 6 + "|")
    for shape, timing in RUNS:
        for wanted in options.calls:
            trace = options.folder / f"{shape}-{wanted}.clwhy"
            if not trace.exists():
                subprocess.run([tool, "run", "-o", trace, f"--timing={timing}", "--",
                                options.build / "checks" / "report_shapes", shape, str(wanted)],
                               check=True, capture_output=True)
            report = json.loads(subprocess.check_output([tool, "report", trace, "--json"]))
            calls = sum(call["count"] for call in report["calls"].values())
            seconds, peak = sorted(measure(tool, trace) for _ in range(3))[1]
            print(f"| {shape} | {timing} | {calls:,} | {trace.stat().st_size / calls:.1f} "
                  f"| {seconds:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
