#!/usr/bin/env python3
"""Measures what recording adds to a program: bare, under clwhy, and under a peer, side by side."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

Figures = dict[str, float]
PEER_FLAGS = "-h -d -ccl -cdt"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[2] / "build")
    parser.add_argument("--wine", action="store_true", help="the build is for Windows")
    parser.add_argument("--peer", type=Path, help="the cliloader of Intel's intercept layer")
    parser.add_argument("--peer-flags", default=PEER_FLAGS)
    parser.add_argument("--platform", default="", help="part of its name")
    parser.add_argument("--loops", nargs="+", default=["arguments", "launches"],
                        choices=["arguments", "launches", "events", "waits", "writes"])
    parser.add_argument("--flag", action="store_true", help="also bare with the profiling flag")
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--timing", nargs="+", default=["all", "auto"])
    parser.add_argument("--arguments", type=int, default=1_000_000, help="iterations")
    parser.add_argument("--launches", type=int, default=50_000, help="iterations of other loops")
    parser.add_argument("--rounds", type=int, default=5, help="the median is shown")
    return parser.parse_args()


def measure(prefix: list[str], loop: list[str]) -> Figures:
    """One run, in a folder that is also its home, since that is where the peer writes."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {"XDG_CACHE_HOME": str(Path.home() / ".cache"),
                       "CUDA_CACHE_PATH": str(Path.home() / ".nv/ComputeCache"),
                       **os.environ, "HOME": folder}
        done = subprocess.run(prefix + loop, cwd=folder, env=environment, text=True,
                              capture_output=True)
        if done.returncode:
            raise SystemExit(f"{shlex.join(prefix + loop)} failed:\n{done.stderr}")
        figures: Figures = json.loads(next(line for line in done.stdout.splitlines()
                                           if line.startswith('{"calls"')))
        written = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
        figures["bytes"] = written / figures["calls"]
        figures["dropped"] = figures["timed"] = 0
        for trace in Path(folder).glob("*.clwhy"):
            report = json.loads(subprocess.check_output([*prefix[:prefix.index("run")], "report",
                                                         "--json", trace]))
            figures["dropped"] = report["dropped_records"]
            figures["timed"] = sum(kernel["timed_launches"] for kernel in report["kernels"])
        return figures


def compare(tools: dict[str, list[str]], loop: list[str], rounds: int) -> dict[str, Figures]:
    """The tools take turns, so that a change in the machine's load hits them all."""
    runs = [{name: measure(prefix, loop) for name, prefix in tools.items()} for _ in range(rounds)]

    def summary(name: str, key: str) -> float:
        values = [run[name][key] for run in runs]
        return max(values) if key == "dropped" else statistics.median(values)

    return {name: {key: summary(name, key) for key in runs[0][name]} for name in tools}


def show(results: dict[str, Figures]) -> None:
    bare = results["bare"]
    print(f"  {'':12} {'CPU ns':>8} {'added':>8} {'peer/this':>9} {'wall ns':>8} {'x bare':>7}"
          f" {'B/call':>7} {'+MiB':>6} {'timed':>7} {'dropped':>7}")
    for name, it in results.items():
        added = it["cpu_ns"] - bare["cpu_ns"]
        has_ratio = "peer" in results and added > 0
        ratio = f"{(results['peer']['cpu_ns'] - bare['cpu_ns']) / added:.1f}" if has_ratio else "-"
        print(f"  {name:12} {it['cpu_ns']:8.1f} {added:8.1f} {ratio:>9} {it['wall_ns']:8.1f}"
              f" {it['wall_ns'] / bare['wall_ns']:7.2f} {it['bytes']:7.2f}"
              f" {(it['peak_kib'] - bare['peak_kib']) / 1024:6.1f} {it['timed']:7.0f}"
              f" {it['dropped']:7.0f}", flush=True)


def main() -> None:
    options = parse_arguments()
    build = options.build.resolve()
    system, ending = (["wine"], ".exe") if options.wine else ([], "")
    tools: dict[str, list[str]] = {"bare": system}
    if options.flag:
        tools["flag alone"] = ["env", "OVERHEAD_PROFILING=1"]
    for timing in options.timing:
        tools[f"clwhy {timing}"] = [*system, str(build / f"bin/clwhy{ending}"), "run",
                                    "-o", "run.clwhy", f"--timing={timing}", "--"]
    if options.peer:
        tools["peer"] = [str(options.peer.resolve()), *shlex.split(options.peer_flags)]
    for loop in options.loops:
        for threads in options.threads:
            print(f"{loop} loop, {threads} thread(s); for each call, on the calling threads")
            iterations = options.arguments if loop == "arguments" else options.launches
            command = [str(build / f"checks/overhead_loops{ending}"), loop, str(iterations),
                       str(threads), options.platform]
            show(compare(tools, command, options.rounds))


if __name__ == "__main__":
    main()
