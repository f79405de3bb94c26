"""What the tests of long runs share. CLWHY_WINDOW makes a short run long."""

import contextlib
import json
import os
import signal
import subprocess
import time

from support.harness import TOOL, check_program, source_line

STEADY = check_program("steady")


def windows_of(records):
    return {"CLWHY_WINDOW": str(records)}


def report(clwhy, trace, *options, env=None):
    return json.loads(clwhy("report", trace, "--json", *options, env=env).stdout)


def failures(report):
    """By the comment on their line in steady.c."""
    return {source_line(it["site"]).split("/* ")[1].split()[0]: it for it in report["findings"]
            if it["severity"] == "error"}


def calls_in(report):
    return {name: it["count"] for name, it in report["calls"].items()}


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def serving(clwhy, *flags, arguments=(), records=600):
    """Records `steady 0` into live.clwhy. The result's `stop()` ends it, and gives its output."""
    trace = clwhy.folder / "live.clwhy"
    run = subprocess.Popen([TOOL, "run", "-o", trace, *flags, "--", STEADY, "0", *arguments],
                           cwd=clwhy.folder, env={**clwhy.env, **windows_of(records)}, text=True,
                           stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)

    def stop():
        (clwhy.folder / "stop").touch()
        return run.communicate(timeout=120)

    run.trace, run.stop = trace, stop
    try:
        eventually(lambda: trace.exists() and trace.stat().st_size > 10_000)
        yield run
    finally:
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
            run.communicate()
