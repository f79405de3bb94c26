#!/usr/bin/env python3
"""Compares each predicted saving with what the example's fixed twin really saves.

The prediction is the median over recorded runs of the case. The measurement is the difference of
the medians of the times that the case and its twin print, run in turns and without clwhy.
OCL_ICD_VENDORS chooses the runtime. Prints a Markdown table.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOLERANCE = 0.25

# The example, the case and its rule.
PAIRS = [
    ("performance", rule, rule) for rule in (
        "launch-compile", "first-touch", "missing-flush", "device-idle", "sync-per-launch",
        "buffer-churn", "repeated-build", "small-transfers", "redundant-transfer")
] + [
    ("stalls", "five-kernels", "first-use-migration"),
    ("stalls", "printf", "printf-launch"),
    ("stalls", "private-memory", "private-memory-growth"),
    ("stalls", "queue-full", "queue-full"),
    ("stalls", "pageable", "pageable-transfer"),
    ("stalls", "blocking", "waits-for-earlier-work"),
    ("stalls", "release", "implicit-sync"),
    ("stalls", "build-while-busy", "implicit-sync"),
    ("stalls", "contention", "thread-contention"),
    ("stalls", "descheduled", "descheduled"),
    ("stalls", "inline-execution", "inline-execution"),
]


@dataclass
class Bench:
    folder: Path
    traces: Path
    environment: dict[str, str]

    def output(self, program: str, *arguments: str | Path) -> str:
        return subprocess.run([self.folder / program, *arguments], env=self.environment, check=True,
                              capture_output=True, text=True, timeout=120).stdout

    def pin_work(self) -> None:
        """Makes a case and its twin run the same number of rounds."""
        self.environment["EXAMPLE_PRINT_ROUNDS"] = "1"
        printed = self.output("example-performance", "partial-timing")
        self.environment["EXAMPLE_ROUNDS_PER_MS"] = re.findall(r"rounds per ms: (\S+)", printed)[0]

    def took_ms(self, example: str, case: str) -> float:
        return float(re.findall(r"took (\S+) ms", self.output("example-" + example, case))[0])

    def predicted_ms(self, example: str, case: str, rule: str) -> float | None:
        trace = self.traces / f"{case}.clwhy"
        flags = ["--hash-transfers"] if rule == "redundant-transfer" else []
        self.output("clwhy", "run", "-o", trace, *flags, "--", self.folder / f"example-{example}", case)
        report = json.loads(self.output("clwhy", "report", trace, "--json"))
        savings = [each["saving_ns"] for each in report["findings"] if each["rule"] == rule]
        return sum(savings) / 1e6 if savings else None


def spread(times: list[float]) -> float:
    middle = statistics.median(times)
    return 1.5 * statistics.median(abs(time - middle) for time in times)


def compare(bench: Bench, example: str, case: str, rule: str, repeats: int) -> str:
    predictions = [bench.predicted_ms(example, case, rule)]
    if predictions[0] is None:
        return f"| `{case}` | | | | does not occur |"
    slow, fast = [], []
    for repeat in range(repeats):
        slow.append(bench.took_ms(example, case))
        fast.append(bench.took_ms(example, case + "-fixed"))
        if repeat:
            predictions.append(bench.predicted_ms(example, case, rule))
    predicted = statistics.median(each or 0 for each in predictions)
    measured = statistics.median(slow) - statistics.median(fast)
    noise = max(2 * (spread(slow) + spread(fast)), 0.02 * statistics.median(slow))
    if abs(measured) <= noise:
        verdict = "both within the noise" if predicted <= 2 * noise else "**missed**: no gain"
    else:
        error = (predicted - measured) / abs(measured)
        verdict = f"{error:+.0%}" if abs(error) <= TOLERANCE else f"**missed**: {error:+.0%}"
    return f"| `{case}` | {predicted:.1f} | {measured:.1f} | {noise:.1f} | {verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder of clwhy and the examples")
    parser.add_argument("cases", nargs="*", help="all of them by default")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a folder for each case's last trace")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.bin.resolve(), options.keep or Path(scratch),
                      {**os.environ, "POCL_CACHE_DIR": scratch})
        bench.traces.mkdir(parents=True, exist_ok=True)
        bench.pin_work()
        print("| Case | Predicted, ms | Measured, ms | Noise, ms | Error |\n|---|--:|--:|--:|---|")
        for example, case, rule in PAIRS:
            if not options.cases or case in options.cases:
                bench.took_ms(example, case + "-fixed")  # warms the driver's cache
                print(compare(bench, example, case, rule, options.repeats), flush=True)


if __name__ == "__main__":
    main()
