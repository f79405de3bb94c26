"""Runs the built tool as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
BUILD = Path(os.environ.get("CLWHY_BUILD", ROOT / "build")).resolve()
TOOL = Path(os.environ.get("CLWHY_TOOL", BUILD / "bin" / "clwhy"))
SANITIZED = (BUILD / "checks" / "fuzz-trace").exists()

# scripts/setup installs the runtimes that Debian lacks below this folder.
EXTRA_RUNTIMES = Path(os.environ.get("CLWHY_RUNTIMES", Path.home() / ".cache/clwhy-runtimes"))
RUNTIMES = {
    "pocl": Path("/etc/OpenCL/vendors/pocl.icd"),
    "rusticl": Path("/etc/OpenCL/vendors/rusticl.icd"),
    "intel": EXTRA_RUNTIMES / "intel.icd",
    "oclgrind": Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so"),  # compiles the quickest
}


def runtime_environment(runtime, cache):
    """An environment in which `runtime` is the only platform."""
    if not RUNTIMES[runtime].exists():
        pytest.skip(f"{runtime} is not installed: scripts/setup test adds it")
    libraries = {"LD_LIBRARY_PATH": str(EXTRA_RUNTIMES / "intel-libs")}
    return {
        **os.environ,
        **(libraries if runtime == "intel" else {}),
        "OCL_ICD_VENDORS": str(RUNTIMES[runtime]),
        "RUSTICL_ENABLE": "llvmpipe",
        "POCL_CACHE_DIR": str(cache / "pocl"),
        "XDG_CACHE_HOME": str(cache),
    }


def example(name):
    return BUILD / "bin" / name


def check_program(name):
    return BUILD / "checks" / name


def findings(report, rule):
    return [finding for finding in report["findings"] if finding["rule"] == rule]


def source_line(site):
    """The text of the line that a finding's site names; paths from other checkouts work too."""
    parts = Path(site["file"].replace("\\", "/")).parts
    start = max(i for i, part in enumerate(parts[:-1]) if part in ("examples", "tests"))
    return ROOT.joinpath(*parts[start:]).read_text().splitlines()[site["line"] - 1]


class Clwhy:
    def __init__(self, folder, env):
        self.folder, self.env, self.traces = folder, env, 0

    def bare(self, *command, env=None, timeout=300, **options):
        """Runs any command in this folder and environment."""
        return subprocess.run(
            [str(word) for word in command], cwd=self.folder, env={**self.env, **(env or {})},
            capture_output=True, encoding="utf-8", errors="replace", timeout=timeout, **options)

    def __call__(self, *arguments, expect=0, **options):
        """Runs the tool, and checks its exit status unless `expect` is None."""
        done = self.bare(TOOL, *arguments, **options)
        assert expect in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
        return done

    def run(self, *command, flags=(), **options):
        """Records a program. The result's `trace` is the file."""
        self.traces += 1
        trace = self.folder / f"run-{self.traces}.clwhy"
        done = self("run", "-o", trace, *flags, "--", *command, **options)
        done.trace = trace
        return done

    def report(self, *traces):
        return json.loads(self("report", *traces, "--json").stdout)

    def diagnose(self, *command, **options):
        """Records a program, and gives its JSON report."""
        return self.report(self.run(*command, **options).trace)
