"""early-host-access: host memory that a command owns."""

import sys
from pathlib import Path

import pytest

from check.test_check_kernels import checked
from support.harness import check_program, findings, source_line

CASES = check_program("host-cases")
LINES = (Path(__file__).parent / "host_cases.cpp").read_text().splitlines()
RULE = "early-host-access"


def marked_line(case):
    [line] = [number for number, text in enumerate(LINES, 1) if text.endswith(f"access {case}")]
    return f"host_cases.cpp:{line}"


def gaps_of(done):
    return " ".join(done.report["check"]["not_checked"])


def need_watchpoints(done):
    if "no watchpoints" in gaps_of(done):
        pytest.skip("this system grants no hardware watchpoints")


def assert_clean(clwhy, *arguments):
    done = checked(clwhy, CASES, *arguments)
    assert not findings(done.report, RULE), done.stderr
    assert done.returncode == 0 and done.stdout.endswith("done\n"), done.stderr
    return done


@pytest.mark.parametrize("case, cause, call", [
    ("read-on-stack", "pending-read", "clEnqueueReadBuffer"),
    ("copy-of-target", "pending-read", "clEnqueueReadBuffer"),
    ("never-waits", "pending-read", "clEnqueueReadBuffer"),
    ("wrong-event", "pending-read", "clEnqueueReadBuffer"),
    ("wrong-queue", "pending-read", "clEnqueueReadBuffer"),
    ("rectangle", "pending-read", "clEnqueueReadBufferRect"),
    ("own-handler", "pending-read", "clEnqueueReadBuffer"),
    ("early-map", "pending-map", "clEnqueueMapBuffer"),
    ("after-unmap", "unmapped", "clEnqueueUnmapMemObject"),
    ("svm-after-unmap", "unmapped", "clEnqueueSVMUnmap"),
])
def test_an_access_is_found_at_its_line_and_its_twin_is_clean(clwhy_each, case, cause, call):
    assert_clean(clwhy_each, case, "fixed")
    done = checked(clwhy_each, CASES, case)
    need_watchpoints(done)
    [finding] = findings(done.report, RULE)
    assert finding["evidence"]["access_site"].endswith(marked_line(case)), done.stderr
    assert finding["evidence"]["cause"] == cause and call in source_line(finding["site"])
    assert (done.returncode, done.stdout) == (1, "done\n")


def test_a_loop_that_refills_its_source_is_one_finding(clwhy_each):
    assert_clean(clwhy_each, "refill-source", "fixed")
    [finding] = findings(checked(clwhy_each, CASES, "refill-source").report, RULE)
    assert (finding["evidence"]["cause"], finding["count"]) == ("pending-write", 2)
    need_watchpoints(checked(clwhy_each, CASES, "read-on-stack", "fixed"))
    assert finding["evidence"]["access_site"].endswith(marked_line("refill-source"))


@pytest.mark.parametrize("case", ["read-file-into-source", "other-thread-changes-source"])
def test_a_change_that_no_watchpoint_sees_is_found_without_a_line(clwhy_each, case):
    done = checked(clwhy_each, CASES, case)
    [finding] = findings(done.report, RULE)
    assert finding["evidence"] == {"cause": "pending-write", "size_bytes": 16384}
    assert done.stdout == "done\n"
    assert_clean(clwhy_each, case, "fixed")


@pytest.mark.parametrize("case, output", [("every-way-to-wait", "21\n"),
                                          ("close-to-the-line", "9 9\n")])
def test_a_correct_program_is_clean_and_computes_the_same(clwhy_each, case, output):
    assert assert_clean(clwhy_each, case).stdout == output + "done\n"


def test_what_is_not_watched_is_listed(clwhy):
    assert assert_clean(clwhy, "only-writes").report["check"]["complete"]
    assert "no watchpoints" in gaps_of(assert_clean(clwhy, "own-watchpoint-signal"))
    assert "non-blocking reads" in gaps_of(assert_clean(clwhy, "read-on-stack", "fixed"))
    done = checked(clwhy, CASES, "refill-source", flags=["--only", "bounds"])
    assert not findings(done.report, RULE) and "host memory" in gaps_of(done)


def test_a_python_line_is_named(clwhy, tmp_path):
    (tmp_path / "early.py").write_text(
        "import numpy, pyopencl as cl\n"
        "queue = cl.CommandQueue(cl.create_some_context(False))\n"
        "out = numpy.zeros(4096)\n"
        "buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)\n"
        "event = cl.enqueue_copy(queue, out, buffer, is_blocking=False)\n"
        "total = out.sum()\n"
        "event.wait()\n")
    done = checked(clwhy, sys.executable, "early.py", flags=["--only", "host"])
    need_watchpoints(done)
    [finding] = findings(done.report, RULE)
    assert finding["evidence"]["access_site"].endswith("early.py:6")
