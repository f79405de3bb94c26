#!/usr/bin/env python3
"""Measures `clwhy report` on long runs that have every launch on an out-of-order queue."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the traces are kept between uses")
    parser.add_argument("patterns", nargs="*", help="all, if none is named")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--calls", type=int, default=10_000_000)
    options = parser.parse_args()
    tool, program = options.build / "bin" / "clwhy", options.build / "checks" / "race_patterns"
    options.folder.mkdir(exist_ok=True)
    known = subprocess.run([program], capture_output=True, text=True).stdout.split()
    print("| Pattern | Launches | Seconds | CPU seconds | Peak MiB | Races |\n" + "|---" * 6 + "|")
    for pattern in options.patterns or known:
        trace = options.folder / f"{pattern}-{options.calls}.clwhy"
        if not trace.exists():
            subprocess.run([tool, "run", "-o", trace, "--", program, pattern, str(options.calls)],
                           check=True, capture_output=True)
        start = time.monotonic()
        with subprocess.Popen([tool, "report", trace, "--json"], stdout=subprocess.PIPE) as child:
            assert child.stdout
            report = json.load(child.stdout)
            usage = os.wait4(child.pid, 0)[2]
        races = [finding["evidence"].get("cause", finding["severity"])
                 for finding in report["findings"] if finding["rule"] == "race"]
        print(f"| {pattern} | {report['kernels'][0]['launches']:,} "
              f"| {time.monotonic() - start:.1f} | {usage.ru_utime + usage.ru_stime:.1f} "
              f"| {usage.ru_maxrss / 1024:.0f} | {', '.join(races) or 'none'} |", flush=True)


if __name__ == "__main__":
    main()
