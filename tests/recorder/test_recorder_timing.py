"""Device stamps, sampling, and the evidence after slow calls."""

import os
import signal
import subprocess
import time
from itertools import accumulate

from support.harness import TOOL
from support.recording import SCENES, SCRIPTED, Recording, record

KILLED = 128 + signal.SIGKILL
LAUNCH = "clEnqueueNDRangeKernel"


def test_stamps_equal_the_programs_own_readings(clwhy_each):
    done = clwhy_each.run(SCENES, "own_readings", flags=["--timing=all"])
    it = Recording(done.trace)
    recorded = [list(accumulate(stamps.words[3:7]))
                for stamps in it.stamps_of(it.all(LAUNCH, "scene"))]
    assert recorded == [list(map(int, line.split())) for line in done.stdout.splitlines()]
    assert len(recorded) == 20


def test_every_kind_of_command_is_stamped_before_a_kill(clwhy_each):
    it = record(clwhy_each, "every_kind", expect=KILLED)
    commands = [call for call in it.records if call.range == "scene"]
    assert [stamps["status"] for stamps in it.stamps_of(commands)] == [0] * 7


def flood_stamps(clwhy, timing):
    it = Recording(clwhy.run(SCRIPTED, "flood", flags=["--timing", timing]).trace)
    launches = it.all("clEnqueueTask")
    stamps = it.stamps_of(launches)
    assert [bool(launch.result["ticket"]) for launch in launches] == list(map(bool, stamps))
    return stamps


def test_a_flood_is_sampled_and_a_long_launch_after_it_is_not(clwhy):
    stamps = flood_stamps(clwhy, "auto")
    assert len(stamps) == 10_003 and all(stamps[:200])
    assert 5 < sum(map(bool, stamps[200:10_000])) < 5000
    assert [it["to_end"] for it in stamps[10_000:]] == [2_000_000] * 3


def test_all_times_everything_and_off_nothing(clwhy):
    assert all(flood_stamps(clwhy, "all"))
    assert not any(flood_stamps(clwhy, "off"))


def test_a_slow_call_is_followed_by_its_counters(clwhy):
    wait, = Recording(clwhy.run(SCRIPTED, "slow_wait").trace).all("clWaitForEvents")
    assert wait.evidence["known"] & 1 and wait.evidence["voluntary"] > 0
    assert wait.evidence["span_ns"] > 0.9 * (wait.result.time - wait.time) > wait.evidence["cpu_ns"]


def test_stamps_are_read_at_exit(clwhy_each):
    it = record(clwhy_each, "never_waits")
    assert all(it.stamps_of(it.all(LAUNCH, "scene")))


def test_a_stuck_call_brings_the_state_of_its_commands(clwhy_each):
    trace = clwhy_each.folder / "t.clwhy"
    run = subprocess.Popen([TOOL, "run", "-o", trace, "--", SCENES, "stuck"], env=clwhy_each.env,
                           stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    program, deadline = int(run.stdout.readline()), time.monotonic() + 60
    try:
        while True:
            time.sleep(0.3)
            it = Recording(trace)
            launches = it.all(LAUNCH, "scene")
            reported = {status["ticket"] for status in it.all("command_status")}
            if it.all("clFinish", "scene") and it.stamps_of(launches)[0] and \
                    launches[1].result["ticket"] in reported:
                break
            assert time.monotonic() < deadline
    finally:
        os.kill(program, signal.SIGKILL)
        run.communicate()
    ended, blocked = launches
    assert [bool(stamps) for stamps in it.stamps_of([ended, blocked])] == [True, False]
    assert {status["status"] > 1 for status in it.all("command_status")
            if status["ticket"] == blocked.result["ticket"]} == {True}


def test_before_its_window_a_recording_keeps_only_objects(clwhy):
    counts = record(clwhy, "own_readings", flags=["--delay", "1000s"]).counts()
    assert counts["clCreateCommandQueue"] and counts["clBuildProgram"]
    assert not counts["clReleaseEvent"] and not counts[LAUNCH]
