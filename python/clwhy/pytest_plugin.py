"""pytest --clwhy and --clwhy-check: the options, and the start of the recording.

pytest loads this in every run, so the rest is imported only when it is asked for.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Iterator

import pytest

from ._recorder import is_recorded
from ._tool import Error, become, find_tool

# Tells the pytest that was started again where its trace is.
RESTARTED = "CLWHY_PYTEST_TRACES"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clwhy", "OpenCL errors (clwhy)")
    group.addoption("--clwhy", action="store_true",
                    help="Fail each test whose OpenCL calls had an error.")
    group.addoption("--clwhy-check", action="store_true",
                    help="The same, and check the kernels too, as `clwhy check` does.")
    group.addoption("--clwhy-fail-on", choices=["warning", "error"], default="error",
                    type=str.lower, help="The least severity that fails a test (default: error).")
    group.addoption("--clwhy-suppressions", metavar="FILE", action="append", default=[],
                    help="Use this file of suppressions, in place of .clwhy-suppressions.")
    group.addoption("--clwhy-traces", metavar="FOLDER",
                    help="Keep the traces here (default: in a temporary folder, if a test fails).")


class Settings:
    def __init__(self, config: pytest.Config) -> None:
        options = config.known_args_namespace
        here = config.invocation_params.dir
        self.check: bool = options.clwhy_check
        self.is_on: bool = (self.check or options.clwhy) and not (
            options.help or options.version or options.collectonly)
        self.suppressions = [word for path in options.clwhy_suppressions
                             for word in ("--suppressions", str(here / os.path.expanduser(path)))]
        self.keeps_traces = bool(options.clwhy_traces)
        self.folder = here / os.path.expanduser(options.clwhy_traces) if self.keeps_traces else None

    def make_folder(self) -> Path:
        import tempfile
        self.folder = self.folder or Path(tempfile.mkdtemp(prefix="clwhy-pytest-"))
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Error(f"cannot keep traces in {self.folder}: {error.strerror}") from None
        return self.folder

    def recording_options(self) -> list[str]:
        # It is the follower that reads the suppressions, and reports what is wrong with them.
        return ["--no-suppressions"] + ["--check"] * self.check

    def recording_command(self, *options: str) -> list[str]:
        return [find_tool(), "python-record", "-o", f"{self.make_folder()}{os.sep}",
                *self.recording_options(), *options, "--"]

    def record_this_process(self) -> None:
        from ._live import TooLate, attach
        try:
            if not is_recorded(self.check):
                attach(self.make_folder(), self.recording_options())
        except TooLate as error:
            raise Error(f"it is too late to record: {error}. Start Python with `clwhy "
                        f"{'check' if self.check else 'run'} -- python ...`") from None


SETTINGS = pytest.StashKey[Settings]() if hasattr(pytest, "StashKey") else None


def can_start_again(config: pytest.Config) -> bool:
    """Not if pytest is part of another program, or a debugger is attached to it."""
    words = getattr(sys, "orig_argv", [])
    arguments = list(config.invocation_params.args)
    program = words[-len(arguments) - 1] if len(words) > len(arguments) else ""
    return (os.path.basename(program).lower() in ("pytest", "-mpytest", "py.test", "pytest.exe",
                                                  "pytest-3")
            and words[len(words) - len(arguments):] == arguments
            and not config.invocation_params.plugins and "pydevd" not in sys.modules)


def start_recording(config: pytest.Config, settings: Settings) -> None:
    options = config.known_args_namespace
    if folder := os.environ.pop(RESTARTED, None):
        settings.folder = Path(folder)
    elif getattr(options, "numprocesses", None) or getattr(options, "tx", None):
        pass  # each of xdist's workers has a recording of its own
    elif not is_recorded(settings.check) and can_start_again(config):
        # That sees all: also a crash, and the calls of plugins that were loaded before this one.
        os.environ[RESTARTED] = str(settings.make_folder())
        become([*settings.recording_command(), sys.executable, *getattr(sys, "orig_argv")[1:]])
    else:
        settings.record_this_process()


# Before any conftest.py can load OpenCL, and before pytest takes over the standard streams.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Iterator[None]:
    settings = Settings(early_config)
    if settings.is_on and SETTINGS:
        early_config.stash[SETTINGS] = settings
        try:
            start_recording(early_config, settings)
        except Error as error:
            raise pytest.UsageError(f"clwhy: {error}") from None
    yield


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "clwhy_allow(*rules): findings of these rules, or of any, do not fail the test.")
    settings = Settings(config)
    if not settings.is_on:
        return
    if SETTINGS is None:
        raise pytest.UsageError("--clwhy needs pytest 7 or later")
    from ._pytest_summary import Summary
    from ._pytest_tests import Tests
    settings = config.stash.get(SETTINGS, settings)
    summary = Summary(config, settings)
    config.pluginmanager.register(summary, "clwhy-summary")
    has_workers = config.getoption("dist", "no") != "no" and config.getoption("tx", None)
    if hasattr(config, "workerinput") or not has_workers:
        try:
            settings.record_this_process()
            config.pluginmanager.register(Tests(config, settings, summary), "clwhy-tests")
        except Error as error:
            raise pytest.UsageError(f"clwhy: {error}") from None
