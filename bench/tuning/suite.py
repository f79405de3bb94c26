"""Tunes the hottest kernel of each program of a suite, and times the result in the program."""

import argparse
import json
import os
import queue
import statistics
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


class Program:
    command: Sequence[str] = ["./app"]

    def __init__(self, name: str, folder: Path, options: argparse.Namespace) -> None:
        self.name, self.folder, self.options = name, folder, options
        self.cores: list[int] = []  # that it has to itself
        self.tuning: Any = None
        self.applied_gain = 1.0

    def prepare(self) -> None:
        """Copies the program to its folder, and builds it."""
        raise NotImplementedError

    def run(self, *command: object, folder: Path | None = None) -> str:
        threads = str(len(self.cores))
        return subprocess.run(
            ["taskset", "-c", ",".join(map(str, self.cores)), *map(str, command)],
            cwd=folder or self.folder, check=True, capture_output=True, text=True, errors="replace",
            env={**os.environ, "POCL_MAX_PTHREAD_COUNT": threads, "POCL_CPU_MAX_CU_COUNT": threads,
                 "DPCPP_CPU_NUM_CUS": threads}).stdout

    def record(self, *flags: object, folder: Path | None = None) -> tuple[str, dict[str, float]]:
        """What the program printed, and each kernel's time in all."""
        tool, trace = self.options.clwhy, "run.clwhy" if "--capture" in flags else "again.clwhy"
        printed = self.run(tool, "run", "--timing=all", *flags, "-o", trace, "--", *self.command,
                           folder=folder)
        report = json.loads(self.run(tool, "report", trace, "--json", folder=folder))
        return printed, {it["name"]: it["estimated_total_ns"] for it in report["kernels"]}

    def tune(self) -> None:
        self.prepare()
        _, kernels = self.record("--capture")
        hottest = max(kernels, key=kernels.__getitem__)
        began = time.monotonic()
        said = self.run(self.options.clwhy, "tune", "run.clwhy", hottest, "--no-roofline", "--time",
                        self.options.time, "-o", "tuning.json", "--patch", "tuning.patch")
        (self.folder / "tuning.txt").write_text(said)
        self.tuning = tuning = json.loads((self.folder / "tuning.json").read_text())
        print(f"{self.name:10} {hottest:22} {(tuning['baseline_ns'] or 0) / 1e6:9.3f} ms "
              f"{tuning['speedup']:6.2f}x  sizes {tuning['sizes_speedup']:5.2f}x  "
              f"{time.monotonic() - began:3.0f} s  {tuning['best'] or ''}", flush=True)

    def time_in_program(self) -> None:
        """Runs it as it is and with --apply in turns, and takes the kernel's least times."""
        kernel = self.tuning["kernel"]
        times = [(self.record()[1][kernel], self.record("--apply", "tuning.json")[1][kernel])
                 for _ in range(self.options.rounds)]
        plain, applied = (min(it[i] for it in times) for i in range(2))
        self.applied_gain = plain / applied
        print(f"{self.name:10} predicted {self.tuning['speedup']:.2f}x, "
              f"applied {self.applied_gain:.2f}x", flush=True)


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path, help="the suite's source")
    parser.add_argument("work", type=lambda it: Path(it).resolve(),
                        help="a folder for the copies and the results")
    parser.add_argument("--clwhy", type=lambda it: Path(it).resolve(),
                        default=ROOT / "build" / "bin" / "clwhy")
    parser.add_argument("--time", default="2m", help="for each program")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--jobs", type=int, default=1,
                        help="programs to tune at once, each on cores of its own")
    parser.add_argument("--rounds", type=int, default=3, help="of timings in the program")
    parser.add_argument("--timing-jobs", type=int, default=1, help="programs to time at once")
    return parser


def measure(programs: Sequence[Program], options: argparse.Namespace) -> None:
    cores = sorted(os.sched_getaffinity(0))
    share = len(cores) // options.jobs
    free: queue.Queue[list[int]] = queue.Queue()
    for job in range(options.jobs):
        free.put(cores[job * share:][:share])

    def take_step(program: Program) -> None:
        program.cores = free.get()
        try:
            program.time_in_program() if program.tuning else program.tune()
        except subprocess.CalledProcessError as error:
            print(f"{program.name:10} FAILED: {error.cmd[3:]}: {error.stderr[-500:]}", flush=True)
        finally:
            free.put(program.cores)

    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(take_step, programs))
    tuned = [it for it in programs if it.tuning]
    for key in ("speedup", "sizes_speedup"):
        mean = statistics.geometric_mean(it.tuning[key] for it in tuned)
        print(f"geometric mean {key} of {len(tuned)}: {mean:.2f}", flush=True)
    if options.rounds:
        with ThreadPoolExecutor(options.timing_jobs) as pool:
            list(pool.map(take_step, [it for it in tuned if it.tuning["apply"]]))
        mean = statistics.geometric_mean(it.applied_gain for it in tuned)
        print(f"geometric mean with --apply: {mean:.2f}", flush=True)
