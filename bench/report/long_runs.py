#!/usr/bin/env python3
"""Measures a very long run that fails at its end, and runs under --keep-last."""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

from report import measure


def late_failure(tool: Path, checks: Path, folder: Path, options: argparse.Namespace) -> None:
    print("| Calls | Report, s | CPU s | MiB | A 1 s part, s | Page, MB | Repro, s | Line |")
    print("|---" * 8 + "|")
    for calls in options.calls:
        trace, page = folder / "late-failure.clwhy", folder / "page.html"
        summary = subprocess.run([tool, "run", "-o", trace, "--", checks / "report_shapes",
                                  "late-failure", str(calls)],
                                 capture_output=True, text=True).stderr
        line = re.search(r"shapes\.cpp:\d+", summary)
        seconds, cpu, peak = measure(tool, "report", trace)
        end = re.search(r"--from ([\d.]+)s", summary)
        start = max(float(end[1]) - 1.5, 0) if end else 0
        part = measure(tool, "report", trace, "--from", f"{start}", "--to", f"{start + 1}")[0]
        measure(tool, "report", trace, "--html", page)
        repro = measure(tool, "repro", trace, "--finding", "1", "-o", folder / "repro.zip")[0]
        print(f"| {calls:,} | {seconds:.1f} | {cpu:.1f} | {peak:.0f} | {part:.2f} "
              f"| {page.stat().st_size / 1e6:.1f} | {repro:.1f} | {line and line[0]} |", flush=True)
        trace.unlink()


def serve(tool: Path, checks: Path, trace: Path, limit: str) -> subprocess.Popen[bytes]:
    trace.unlink(missing_ok=True)
    return subprocess.Popen([tool, "run", "-o", trace, "--keep-last", limit, "--",
                             checks / "steady", "0"], cwd=trace.parent, start_new_session=True)


def kill(run: subprocess.Popen[bytes]) -> None:
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()


def keep_last(tool: Path, checks: Path, folder: Path, options: argparse.Namespace) -> None:
    trace = folder / "kept.clwhy"
    run = serve(tool, checks, trace, options.limit)
    print("| Until, s | Largest trace, KiB | clwhy's largest memory, MiB |\n|---|---|---|")
    start = time.monotonic()
    for fifth in range(1, 6):
        size = memory = 0
        while time.monotonic() - start < options.seconds * fifth / 5:
            time.sleep(0.2)
            size = max(size, trace.stat().st_size)
            pages = int(Path(f"/proc/{run.pid}/statm").read_text().split()[1])
            memory = max(memory, pages * os.sysconf("SC_PAGE_SIZE"))
        print(f"| {options.seconds * fifth / 5:.0f} | {size >> 10} | {memory >> 20} |", flush=True)
    kill(run)
    subprocess.run([tool, "report", trace], check=True, stdout=subprocess.DEVNULL)


def kills(tool: Path, checks: Path, folder: Path, options: argparse.Namespace) -> None:
    """Every other kill comes while the trace is being replaced."""
    trace, drafts = folder / "killed.clwhy", 0
    os.environ["CLWHY_WINDOW"] = "300"
    for number in range(options.kills):
        run = serve(tool, checks, trace, "200ms")
        time.sleep(random.uniform(1, 2))
        deadline = time.monotonic() + 5 * (number % 2)
        while time.monotonic() < deadline and not any("draft" in it for it in os.listdir(folder)):
            pass
        kill(run)
        drafts += any(folder.glob(".clwhy-draft*"))
        report = json.loads(subprocess.run([tool, "report", trace, "--json"], check=True,
                                           capture_output=True).stdout)
        launches, reads = (report["calls"].get(f"clEnqueue{it}", {"count": 0})["count"]
                           for it in ("NDRangeKernel", "ReadBuffer"))
        if not 0 <= launches - 10 * reads <= 10 or any(folder.glob(".clwhy-draft*")):
            raise SystemExit(f"kill {number} lost or doubled calls, or left a draft")
    print(f"{options.kills} traces opened with exact totals; {drafts} kills interrupted a draft")


def main() -> None:
    parts = {it.__name__.replace("_", "-"): it for it in (late_failure, keep_last, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--calls", type=int, nargs="+", default=[10**7, 5 * 10**7, 10**8])
    parser.add_argument("--limit", default="30s")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--kills", type=int, default=40)
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    build = options.build.resolve()
    tool, checks = build / "bin" / "clwhy", build / "checks"
    parts[options.part](tool, checks, options.folder.resolve(), options)


if __name__ == "__main__":
    main()
