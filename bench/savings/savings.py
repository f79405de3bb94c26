#!/usr/bin/env python3
"""Compares each predicted saving with what the example's fixed twin really saves.

The case, its twin and a recorded run of the case take turns. The measurement is the difference of
the median times that the case and its twin print without clwhy; the prediction is the median over
the recorded runs.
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


# The twin of `inline-execution` would otherwise also gain cores, which is another matter.
SETTINGS = {"inline-execution": {"POCL_MAX_PTHREAD_COUNT": "1"}}


@dataclass
class Bench:
    programs: Path
    results: Path
    environment: dict[str, str]
    timing: str

    def output(self, program: str | Path, *arguments: str | Path, case: str = "") -> str:
        return subprocess.run([self.programs / program, *arguments], check=True, text=True,
                              env={**self.environment, **SETTINGS.get(case, {})},
                              capture_output=True, timeout=120).stdout

    def pin_work(self) -> None:
        """Makes a case and its twin run the same number of rounds."""
        self.environment["EXAMPLE_PRINT_ROUNDS"] = "1"
        printed = self.output("example-performance", "partial-timing")
        self.environment["EXAMPLE_ROUNDS_PER_MS"] = re.findall(r"rounds per ms: (\S+)", printed)[0]

    def took_ms(self, case: str, *command: str | Path) -> float:
        return float(re.findall(r"took (\S+) ms", self.output(*command, case=case))[0])

    def trace(self, case: str, repeat: int) -> Path:
        return self.results / f"{case}.{repeat}.clwhy"

    def predicted_ms(self, trace: Path, rule: str) -> float | None:
        report = json.loads(self.output("clwhy", "report", trace, "--json"))
        savings = [each["saving_ns"] for each in report["findings"] if each["rule"] == rule]
        return sum(savings) / 1e6 if savings and None not in savings else None

    def measure(self, example: str, case: str, rule: str, repeats: int) -> None:
        program = self.programs / f"example-{example}"
        flags = [f"--timing={self.timing}"] + ["--hash-transfers"] * (rule == "redundant-transfer")

        def record(repeat: int, name: str) -> None:
            self.output("clwhy", "run", "-o", self.trace(case, repeat), *flags, "--", program, name,
                        case=case)

        # Warms the driver's cache, which keeps a recorded run's builds apart.
        self.took_ms(case, program, case + "-fixed")
        record(0, case + "-fixed")
        times: dict[str, list[float]] = {"case": [], "twin": []}
        for repeat in range(repeats):
            record(repeat, case)
            if not repeat and self.predicted_ms(self.trace(case, 0), rule) is None:
                break
            times["case"].append(self.took_ms(case, program, case))
            times["twin"].append(self.took_ms(case, program, case + "-fixed"))
        (self.results / f"{case}.json").write_text(json.dumps(times))

    def compare(self, case: str, rule: str) -> str:
        times = json.loads((self.results / f"{case}.json").read_text())
        slow, fast = times["case"], times["twin"]
        if not fast:
            return f"| `{case}` | | | | does not occur |"
        predictions = [self.predicted_ms(self.trace(case, it), rule) for it in range(len(slow))]
        if all(each is None for each in predictions):
            return f"| `{case}` | | | | not given |"
        predicted = statistics.median(each or 0 for each in predictions)
        measured = statistics.median(slow) - statistics.median(fast)
        noise = max(spread(slow) + spread(fast), 0.02 * statistics.median(slow))
        error = (predicted - measured) / (abs(measured) or 1)
        if abs(measured) <= noise and abs(predicted - measured) <= 2 * noise:
            verdict = "within the noise"
        else:
            verdict = f"{error:+.0%}" if abs(error) <= TOLERANCE else f"**missed**: {error:+.0%}"
        return f"| `{case}` | {predicted:.1f} | {measured:.1f} | {noise:.1f} | {verdict} |"


def spread(times: list[float]) -> float:
    """A standard deviation that an outlier does not sway."""
    middle = statistics.median(times)
    return 1.5 * statistics.median(abs(time - middle) for time in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder of clwhy and the examples")
    parser.add_argument("cases", nargs="*", help="all of them by default")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--timing", default="auto", help="for `clwhy run`")
    parser.add_argument("--keep", type=Path, help="a folder for the traces and times; cases that "
                        "it already holds are predicted anew, but not run again")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.bin.resolve(), options.keep or Path(scratch),
                      {"POCL_CACHE_DIR": scratch, **os.environ}, options.timing)
        bench.results.mkdir(parents=True, exist_ok=True)
        print("| Case | Predicted, ms | Measured, ms | Noise, ms | Error |\n|---|--:|--:|--:|---|")
        for example, case, rule in PAIRS:
            if options.cases and case not in options.cases:
                continue
            if not (bench.results / f"{case}.json").exists():
                if "EXAMPLE_ROUNDS_PER_MS" not in bench.environment:
                    bench.pin_work()
                bench.measure(example, case, rule, options.repeats)
            print(bench.compare(case, rule), flush=True)


if __name__ == "__main__":
    main()
