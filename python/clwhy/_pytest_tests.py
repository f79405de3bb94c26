"""In the process that runs the tests: gives each the findings of its own calls."""

from __future__ import annotations

import bisect
import contextlib
import os
import traceback
import unittest
from typing import Any, Iterator

import pytest

from ._live import Follower
from ._phases import phase
from ._pytest_summary import Seen, Summary, show_on_report
from ._results import Finding
from ._tool import Error
from .pytest_plugin import Settings

SEVERITIES = ["note", "warning", "error"]
CORRECTIONS = {"correct-call", "order-commands", "edit-kernel", "release"}


def is_mistake(finding: Finding) -> bool:
    """Advice on speed depends on the machine's load, and a test is rarely written to be fast."""
    return finding.severity == "error" or (finding.remedy_kind in CORRECTIONS
                                           and not finding.cost_ns)


def lines_that_raised(error: BaseException | None) -> Iterator[tuple[str, int]]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        for frame, line in traceback.walk_tb(error.__traceback__):
            yield frame.f_code.co_filename, line
        error = error.__cause__ or error.__context__


class Tests:
    def __init__(self, config: pytest.Config, settings: Settings, summary: Summary) -> None:
        self.summary = summary
        self.here = os.path.join(config.invocation_params.dir, "")
        self.failing = SEVERITIES[SEVERITIES.index(config.getoption("clwhy_fail_on")):]
        self.follower = Follower(*settings.suppressions, cwd=config.invocation_params.dir)
        config.add_cleanup(self.follower.close)
        self.starts: list[int] = []
        # Of the calls from each of those times on.
        self.owners: list[tuple[str, pytest.Item | None]] = []
        self.raising_lines: set[tuple[str, int]] = set()
        self.look_outside("while pytest started")
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        for block in (pytest.raises(Exception), unittest.TestCase().assertRaises(Exception)):
            self.watch_blocks(patch, type(block))

    def watch_blocks(self, patch: pytest.MonkeyPatch, kind: Any) -> None:
        """Notes the lines that raise what `with pytest.raises(...)` and its like expect."""
        leave = kind.__exit__

        def note_and_leave(block: Any, raised: Any, error: Any, frames: Any) -> Any:
            __tracebackhide__ = True
            lines = set(lines_that_raised(error))  # unittest drops the traceback
            if is_caught := leave(block, raised, error, frames):
                self.raising_lines |= lines
            return is_caught

        patch.setattr(kind, "__exit__", note_and_leave)

    def describe(self, what: object) -> str:
        """With paths as pytest gives them."""
        return str(what).replace(self.here, "") if len(self.here) > 3 else str(what)

    def is_expected(self, finding: Finding, item: pytest.Item | None) -> bool:
        if (finding.evidence.get("driver") == "refused"
                and (finding.site.file, finding.site.line) in self.raising_lines):
            return True
        return any(not mark.args or finding.rule in [str(it).lower() for it in mark.args]
                   for mark in (item.iter_markers("clwhy_allow") if item else ()))

    def look(self, owner: str, item: pytest.Item | None = None) -> tuple[Seen, list[Finding]]:
        """What there was since the last look, and the findings in it that fail a test."""
        report = self.follower.look()
        seen, failures = Seen.of_report(report), []
        if "run" in report:
            self.starts.append(report["run"]["from_ns"])
            self.owners.append((owner, item))
        for finding in filter(is_mistake, map(Finding.from_json, report.get("findings", []))):
            if finding.severity not in self.failing:
                if finding.severity == "warning" and not self.is_expected(finding, item):
                    seen.warnings.append([finding.rule, self.describe(finding.site),
                                          finding.headline])
            elif finding.kernel_site and finding.at_ns and finding.at_ns < self.starts[-1]:
                name, launcher = self.owners[max(bisect.bisect(self.starts, finding.at_ns) - 1, 0)]
                if self.is_expected(finding, launcher):
                    seen.expected += 1
                else:
                    seen.strays.append(f"{name}, after it had ended: {self.describe(finding)}")
            elif self.is_expected(finding, item):
                seen.expected += 1
            else:
                failures.append(finding)
        self.raising_lines.clear()
        seen.failures = len(failures)
        return seen, failures

    def look_outside(self, when: str) -> None:
        seen, failures = self.look(when)
        seen.strays += [f"{when}: {self.describe(finding)}" for finding in failures]
        self.summary.outside.add(seen)

    @contextlib.contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """Tests must not pass for want of anyone looking."""
        try:
            yield
        except Error as error:
            pytest.exit(f"clwhy: {error}", pytest.ExitCode.INTERNAL_ERROR)

    def pytest_collection_finish(self) -> None:
        with self.stopping_on_error():
            self.look_outside("while the tests were collected")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        with phase(item.nodeid):
            yield

    # Outermost, so that xfail, -x, --pdb and other plugins see an ordinary failure.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item,
                                  call: pytest.CallInfo[None]) -> Iterator[None]:
        with self.stopping_on_error():
            seen, failures = self.look(item.nodeid, item)
        text = "\n\n".join(map(self.describe, failures))
        own = None
        if failures and call.excinfo is None:
            try:
                pytest.fail(f"clwhy: {text}", pytrace=False)
            except pytest.fail.Exception:
                own = call.excinfo = pytest.ExceptionInfo.from_current()
        outcome: Any = yield
        report = outcome.get_result()
        if failures and call.excinfo is not own:
            show_on_report(report, text)
        if failures and not report.failed:  # it was skipped, or is expected to fail
            seen.expected, seen.failures = seen.expected + seen.failures, 0
        report.clwhy = seen.as_plain()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        with contextlib.suppress(Error):  # which has stopped the run already
            self.look_outside("after the last test")
