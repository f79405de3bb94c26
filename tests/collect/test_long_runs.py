"""What `run` prints stays within bounded memory, and never costs the program its exit status."""

import os
import signal
import subprocess
import threading

from support.harness import TOOL
from support.recording import SCRIPTED

CALLS = 1 + 2 * 10_003 + 103 + 1


def test_a_long_runs_summary_covers_its_last_call(clwhy):
    said = " ".join(clwhy.run(SCRIPTED, "flood", env={"CLWHY_WINDOW": "8000"}).stderr.split())
    assert "exited 0" in said and "10,003 launches" in said and f"Recorded {CALLS:,} calls" in said
    assert "clSetKernelArg" in said and "lazy_driver_user.c:42" in said


def end_once_it_says(clwhy, words, *command):
    """Gives what it says after that."""
    run = subprocess.Popen([TOOL, "run", "--hang-after", "200ms", *command], cwd=clwhy.folder,
                           env={**clwhy.env, "CLWHY_WINDOW": "8000"}, stderr=subprocess.PIPE,
                           text=True)
    limit = threading.Timer(120, run.terminate)
    limit.start()
    said = any(words in line for line in run.stderr)
    limit.cancel()
    run.terminate()
    rest = " ".join(run.stderr.read().split())
    assert said and run.wait() == 128 + signal.SIGTERM
    return rest


def test_a_stuck_call_is_explained_however_long_the_run(clwhy):
    rest = end_once_it_says(clwhy, "a call has not returned", SCRIPTED, "flood", "endless_wait")
    assert rest.count("clWaitForEvents") >= 2 and "10,003 launches" in rest


def test_a_summary_that_is_killed_leaves_the_exit_status(clwhy):
    """The summary's process asks the drivers why no call was seen, and so loads this one."""
    source = clwhy.folder / "killer.c"
    source.write_text("#include <signal.h>\n#include <unistd.h>\n"
                      "__attribute__((constructor)) void f(void) { kill(getppid(), SIGKILL); }")
    clwhy.bare("cc", "-shared", "-fPIC", source, "-o", "killer.so", check=True)
    done = clwhy.run("sh", "-c", "exit 7", expect=7,
                     env={"OCL_ICD_VENDORS": os.fspath(clwhy.folder / "killer.so")})
    assert "no summary" in done.stderr and str(done.trace) in done.stderr
