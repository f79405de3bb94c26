"""What `run` prints stays within bounded memory, and never costs the program its exit status."""

import os
import signal
import subprocess
import threading

from support.harness import TOOL
from support.recording import SCENES, SCRIPTED

FEW = {"CLWHY_SUMMARY_CALLS": "2001"}
CALLS = 1 + 2 * 10_003 + 103 + 1


def test_a_long_runs_summary_says_what_it_left_out(clwhy):
    done = clwhy.run(SCRIPTED, "flood", env=FEW)
    said = " ".join(done.stderr.split())
    assert "995 launches" in said
    assert f"only the first 2,001 of {CALLS:,} calls. Of the rest, 1 failed." in said
    assert "The program exited 0." in said
    assert sum(it["count"] for it in clwhy.report(done.trace)["calls"].values()) == CALLS


def test_a_run_within_the_bound_is_summarized_whole(clwhy):
    said = clwhy.run(SCRIPTED, "flood", env={"CLWHY_SUMMARY_CALLS": str(CALLS)}).stderr
    assert "exited 0" in said and "10,003 launches" in said and "only the first" not in said


def end_once_it_says(clwhy, words, *command):
    """Gives what it says after that."""
    run = subprocess.Popen([TOOL, "run", "--hang-after", "200ms", *command], cwd=clwhy.folder,
                           env={**clwhy.env, "CLWHY_SUMMARY_CALLS": "1"}, stderr=subprocess.PIPE,
                           text=True)
    limit = threading.Timer(120, run.terminate)
    limit.start()
    said = any(words in line for line in run.stderr)
    limit.cancel()
    run.terminate()
    rest = " ".join(run.stderr.read().split())
    assert said and run.wait() == 128 + signal.SIGTERM
    return rest


def test_a_stuck_call_is_named_however_long_the_run(clwhy):
    rest = end_once_it_says(clwhy, "still in clWaitForEvents", SCRIPTED, "flood", "endless_wait")
    assert "ends inside clWaitForEvents" in rest


def test_so_is_an_endless_poll(clwhy):
    assert "ends inside a loop" in end_once_it_says(clwhy, "still in a loop", SCENES, "polls")


def test_a_summary_that_is_killed_leaves_the_exit_status(clwhy):
    """The summary's process asks the drivers why no call was seen, and so loads this one."""
    source = clwhy.folder / "killer.c"
    source.write_text("#include <signal.h>\n#include <unistd.h>\n"
                      "__attribute__((constructor)) void f(void) { kill(getppid(), SIGKILL); }")
    clwhy.bare("cc", "-shared", "-fPIC", source, "-o", "killer.so", check=True)
    done = clwhy.run("sh", "-c", "exit 7", expect=7,
                     env={"OCL_ICD_VENDORS": os.fspath(clwhy.folder / "killer.so")})
    assert "no summary" in done.stderr and str(done.trace) in done.stderr
