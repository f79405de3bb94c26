"""Adds up what clwhy saw in a pytest run, across xdist's workers too."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
import shlex
import shutil
import sys
from typing import Any, Iterator, Mapping

import pytest

from ._results import counted, printable
from ._tool import Error
from ._trace import load
from .pytest_plugin import Settings

MOST_LISTED = 10


@dataclasses.dataclass
class Seen:
    """Numbers and lists, each of which adds up."""

    calls: int = 0
    launches: int = 0
    checked_launches: int = 0
    failures: int = 0
    expected: int = 0
    suppressed: int = 0
    traces: list[str] = dataclasses.field(default_factory=list)
    warnings: list[list[str]] = dataclasses.field(default_factory=list)  # rule, site, headline
    strays: list[str] = dataclasses.field(default_factory=list)  # failures that no test can take
    gaps: list[str] = dataclasses.field(default_factory=list)  # what was not looked at

    @classmethod
    def of_report(cls, report: Mapping[str, Any]) -> Seen:
        if "run" not in report:
            return cls(traces=[report["trace"]])
        check = report["check"] or {"kernels": [], "not_checked": []}
        return cls(calls=sum(it["count"] for it in report["calls"].values()),
                   launches=sum(it["launches"] for it in report["kernels"]),
                   checked_launches=sum(it["checked_launches"] for it in check["kernels"]),
                   suppressed=report["suppressed"], traces=[report["trace"]],
                   gaps=[*report["missing"], *check["not_checked"]])

    def as_plain(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value}

    def add(self, other: Seen) -> None:
        for key, value in vars(other).items():
            vars(self)[key] += value
        self.traces = list(dict.fromkeys(self.traces))


def show_on_report(report: pytest.TestReport, text: str) -> None:
    """Beside a failure of the test's own, where JUnit's XML has it too."""
    if isinstance(report.longrepr, str):
        report.longrepr += f"\n\nclwhy: {text}"
    elif add_section := getattr(report.longrepr, "addsection", None):
        add_section("clwhy", text)
    else:
        report.sections.append(("clwhy", text))


class Summary:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self.config, self.settings = config, settings
        self.outside, self.total = Seen(), Seen()
        self.tests_with_calls: set[str] = set()
        self.trace_of_test: dict[str, str] = {}
        self.is_worker = hasattr(config, "workerinput")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        seen = Seen(**getattr(report, "clwhy", {}))
        self.total.add(seen)
        if seen.traces:
            self.trace_of_test[report.nodeid] = seen.traces[0]
        if seen.calls:
            self.tests_with_calls.add(report.nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: list[Any]) -> None:
        try:
            recording = self.settings.recording_command("--silent")
        except Error as error:
            raise pytest.UsageError(f"clwhy: {error}") from None
        for spec in specs:
            if spec.popen and not spec.via:
                python = spec.python or shlex.quote(sys.executable)
                spec.python = f"{shlex.join(recording)} {python}"

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.outside.add(Seen(**getattr(node, "workeroutput", {}).pop("clwhy", {})))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        self.total.failures += 1
        with contextlib.suppress(Error, KeyError):
            for finding in load(self.trace_of_test[crashitem]).findings:
                if "signal" in finding.evidence:
                    show_on_report(report, str(finding))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.is_worker:
            getattr(self.config, "workeroutput")["clwhy"] = self.outside.as_plain()
        self.total.add(self.outside)
        if self.total.strays and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def keeps_traces(self) -> bool:
        return self.settings.keeps_traces or bool(self.total.failures or self.total.strays)

    def lines(self) -> Iterator[str]:
        total = self.total
        if not total.calls:
            yield "No OpenCL call was seen."
            return
        yield (f"{counted(total.calls, 'OpenCL call')} in "
               f"{counted(len(self.tests_with_calls), 'test')}. Findings: "
               f"{total.failures + len(set(total.strays)):,} failing, {total.expected:,} expected, "
               f"{total.suppressed:,} suppressed.")
        if total.checked_launches or self.settings.check:
            yield f"Checked {total.checked_launches:,} of {counted(total.launches, 'launch')}."
        elif total.launches:
            yield "Not looked at: the inside of kernels (--clwhy-check)."
        yield from listed("Not checked:", list(dict.fromkeys(total.gaps)))
        times = collections.Counter((rule, site) for rule, site, _ in total.warnings)
        headlines = {(rule, site): headline for rule, site, headline in total.warnings}
        yield from listed("Warnings, which fail a test with --clwhy-fail-on=warning:", [
            f"{site}: {rule}: {headlines[rule, site]}" + f" (in {count:,} tests)" * (count > 1)
            for (rule, site), count in times.most_common()])
        if self.keeps_traces() or not self.settings.folder:
            for trace in sorted(total.traces):
                yield f"Next: clwhy report {shlex.quote(trace) if os.name != 'nt' else trace}"

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("clwhy")
        for stray in dict.fromkeys(self.total.strays):
            terminalreporter.line(f"ERROR {stray}\n", red=True)
        for line in self.lines():
            terminalreporter.line(printable(line))

    def pytest_unconfigure(self) -> None:
        if self.settings.folder and not self.keeps_traces():
            shutil.rmtree(self.settings.folder, ignore_errors=True)


def listed(title: str, entries: list[str]) -> Iterator[str]:
    if entries:
        yield title
    yield from (f"   {entry}" for entry in entries[:MOST_LISTED])
    if len(entries) > MOST_LISTED:
        yield f"   and {len(entries) - MOST_LISTED:,} more"
