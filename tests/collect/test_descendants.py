"""Every process that the program starts is recorded, or the trace says that one was not."""

import os
import re
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest
from support.digest import EXITED, Digest
from support.harness import BUILD, check_program

FAMILY = check_program("family")
needs_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can become another user")


@pytest.fixture
def tool(clwhy):
    (clwhy.folder / "pools").mkdir()
    clwhy.env = {**clwhy.env, "CLWHY_POOL_DIR": str(clwhy.folder / "pools")}
    return clwhy


@pytest.fixture
def public(tool):
    """A folder that any user may read, with the program and the recorder."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        shutil.copy(FAMILY, folder)
        tool.env["CLWHY_RECORDER"] = shutil.copy(BUILD / "lib" / "libclwhy-recorder.so", folder)
        tool.env["CLWHY_POOL_DIR"] = folder
        yield Path(folder)


def outcome(tool, trace):
    report = tool.report(trace)
    return sum(call["count"] for call in report["calls"].values()), report["complete"]


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_collector(tool):
    wait_until(lambda: not list(Path(tool.env["CLWHY_POOL_DIR"]).glob("clwhy-pool-*")))


@pytest.mark.parametrize("way", "execve execv execvp execvpe execl execlp execle fexecve "
                         "posix_spawn posix_spawnp system popen".split())
def test_a_program_that_is_started_without_any_variable(tool, way):
    trace = tool.run(FAMILY, "close-all", "bare", way).trace
    wait_for_collector(tool)
    assert outcome(tool, trace) == (100, True)


def test_such_a_program_sees_only_what_it_was_given(tool):
    given = ["A=1", "LD_PRELOAD=libm.so.6"]
    assert tool.run("env", "-i", *given, "/usr/bin/env").stdout.split() == given
    assert outcome(tool, tool.run("env", "-i", *given, FAMILY, "call").trace) == (100, True)


@pytest.mark.parametrize("command", [[FAMILY, "daemon", "call"],
                                     ["sh", "-c", f"'{FAMILY}' close-all call &"]])
def test_a_child_that_outlives_the_program(tool, command):
    trace = tool.run(*command).trace
    wait_for_collector(tool)
    assert outcome(tool, trace) == (100, True)


def test_a_daemon_is_recorded_after_clwhy_has_returned(tool):
    done = tool.run(FAMILY, *"daemon await 1 call touch called await 2 exec call".split(),
                    flags=["--buffer", "64KiB"])
    assert "left processes running" in done.stderr
    assert outcome(tool, done.trace) == (0, True)
    (tool.folder / "1").touch()
    wait_until(lambda: outcome(tool, done.trace) == (100, False))
    (tool.folder / "2").touch()
    wait_for_collector(tool)
    assert outcome(tool, done.trace) == (200, True)
    assert Digest(done.trace).ends == [[EXITED, 0]]
    wait_until(lambda: Digest(done.trace).symbols)


def test_a_daemon_that_is_at_work_makes_the_trace_incomplete_until_it_ends(tool):
    script = f"'{FAMILY}' daemon call touch called await end; '{FAMILY}' await called"
    done = tool.run("sh", "-c", script)
    assert outcome(tool, done.trace) == (100, False)
    (tool.folder / "end").touch()
    wait_for_collector(tool)
    assert outcome(tool, done.trace) == (100, True)


def test_a_daemon_that_uses_no_opencl_costs_the_trace_nothing(tool):
    done = tool.run("sh", "-c", f"'{FAMILY}' call; '{FAMILY}' daemon await end")
    before = tool.report(done.trace)
    os.kill(int(re.search(r"`kill (\d+)`", done.stderr)[1]), signal.SIGTERM)
    (tool.folder / "end").touch()
    wait_until(lambda: tool("recover", done.trace) and not list((tool.folder / "pools").iterdir()))
    assert before["complete"] and tool.report(done.trace) == before


@needs_root
@pytest.mark.parametrize("steps", ["drop-root call", "close-all drop-root exec call",
                                   "drop-root bare execve", "drop-root daemon exec call"])
def test_a_program_that_drops_root(tool, public, steps):
    trace = tool.run(public / "family", *steps.split()).trace
    wait_for_collector(tool)
    assert outcome(tool, trace) == (100, True)


@needs_root
def test_another_user_gets_no_pool_without_the_key(tool, public):
    script = f'stat -c %a "$CLWHY_POOL"; CLWHY_POOL_KEY={"a" * 32} '\
             f"'{public}/family' drop-root exec call"
    done = tool.run("sh", "-c", script)
    assert done.stdout == "600\n"
    assert outcome(tool, done.trace) == (0, False)
    assert "cannot reach the trace buffer" in Digest(done.trace).losses[0][1]


@needs_root
def test_a_recorder_that_the_new_user_cannot_read_is_owned_up_to(tool, public):
    os.chmod(tool.env["CLWHY_RECORDER"], 0o700)
    trace = tool.run(public / "family", "call", "drop-root", "exec", "call").trace
    assert outcome(tool, trace) == (100, False)
    assert "may not read the recorder" in Digest(trace).losses[0][1]


@needs_root
def test_a_setuid_child_is_owned_up_to_and_a_static_one_is_not(tool, public):
    os.chown(public / "family", 65534, 65534)
    os.chmod(public / "family", 0o4755)
    assert "setuid" in Digest(tool.run("env", public / "family").trace).losses[0][1]
    assert Digest(tool.run("env", check_program("static_program")).trace).losses == []
