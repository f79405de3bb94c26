"""clwhy top"""

import contextlib
import os
import pty
import re
import select
import signal
import subprocess
import termios

import pytest

from long_runs import eventually, serving
from support.harness import FIXTURES, TOOL

OWN_SCREEN, USUAL_SCREEN = "\033[?1049h", "\033[?1049l"


@contextlib.contextmanager
def top_in_terminal(clwhy, trace):
    ours, theirs = pty.openpty()
    top = subprocess.Popen([TOOL, "top", trace, "--interval", "250ms"], stdin=theirs, stdout=theirs,
                           env={**clwhy.env, "NO_COLOR": "1"})
    shown = bytearray()

    def has_shown(pattern):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 65536))
        return re.search(pattern, shown.decode(errors="replace"))

    top.wait_for = lambda pattern: eventually(lambda: has_shown(pattern))
    top.type = lambda keys: os.write(ours, keys)
    top.echoes = lambda: bool(termios.tcgetattr(theirs)[3] & termios.ECHO)
    try:
        yield top
    finally:
        top.kill()
        top.wait()
        os.close(ours)
        os.close(theirs)


def test_it_follows_a_run_to_its_end_while_the_trace_is_replaced(clwhy):
    with serving(clwhy, "--keep-last", "300ms") as run, top_in_terminal(clwhy, run.trace) as top:
        top.wait_for(r"steady · running for")
        top.wait_for(r"Last .*: [1-9][\d,]* calls/s, [1-9][\d,]* launches/s")
        top.wait_for(r"Memory: 4 bytes in 1 buffer")
        top.wait_for(r"add +[1-9]")
        top.wait_for(r"steady\.c:\d+")
        eventually(lambda: run.trace.read_bytes()[8] == 2)
        rounds = int(run.stop()[0])
        top.wait_for(re.escape(USUAL_SCREEN) + rf"[\s\S]*exited 0.* {rounds * 10:,} launches")
        assert top.wait(60) == 0 and top.echoes()


@pytest.mark.parametrize("ending", ["key", "signal"])
def test_it_gives_the_terminal_back_and_leaves_the_run_alone(clwhy, ending):
    with serving(clwhy) as run, top_in_terminal(clwhy, run.trace) as top:
        top.wait_for(re.escape(OWN_SCREEN))
        assert not top.echoes()
        top.type(b"q") if ending == "key" else top.terminate()
        top.wait_for(re.escape(USUAL_SCREEN))
        assert top.wait(60) == (0 if ending == "key" else -signal.SIGTERM)
        assert top.echoes() and run.poll() is None
        assert "\033" not in clwhy("top", run.trace, "--once", "--interval", "250ms").stdout


def test_a_finished_trace_gives_one_screen(clwhy):
    screen = clwhy("top", FIXTURES / "traces" / "version-1.clwhy").stdout
    assert "Whole run" in screen and "unset-argument" in screen and "twice" in screen
    assert "cannot open" in clwhy("top", "missing.clwhy", expect=2).stderr
